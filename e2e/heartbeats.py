"""Talks to the kernel with ZeroMQ's own heartbeats on, and counts the sockets that libzmq gives up."""

import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

# Large outputs, so that pings also arrive while a message is being written.
CELL = 'for range 30 { quench.Show(strings.Repeat("x", 19000)); time.Sleep(100 * time.Millisecond) }'


def main() -> None:
    manager = KernelManager(kernel_name="quench")
    manager.start_kernel()
    context = zmq.Context()
    context.setsockopt(zmq.HEARTBEAT_IVL, 20)
    context.setsockopt(zmq.HEARTBEAT_TIMEOUT, 2000)
    client = BlockingKernelClient(context=context)
    client.load_connection_info(manager.get_connection_info())
    try:
        client.start_channels(hb=False)
        client.wait_for_ready(timeout=60)
        channels = (client.shell_channel, client.iopub_channel, client.control_channel, client.stdin_channel)
        monitors = [channel.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) for channel in channels]
        kinds: list[str] = []
        client.execute_interactive(CELL, timeout=30, output_hook=lambda message: kinds.append(message["msg_type"]))
        assert kinds.count("display_data") == 30, kinds
        print(sum(bool(monitor.poll(0)) for monitor in monitors), "sockets were dropped")
    finally:
        manager.shutdown_kernel(now=True)
        context.destroy(linger=0)


if __name__ == "__main__":
    main()
