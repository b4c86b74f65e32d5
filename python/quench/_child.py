"""The child process, and the frames on its pipes. The Go package runtime/serve describes the protocol.

There is no thread of our own, since waking one takes as long as a small solve. Of the threads that wait for a frame, one
reads the pipe and puts each frame in the inbox of its call.

An exception in the middle of a frame, as from a signal handler, leaves the pipe at an unknown place. The child is then
ended, and the next call starts another.
"""

from __future__ import annotations

import atexit
import contextlib
import errno
import itertools
import json
import os
import struct
import subprocess
import threading
from collections import deque
from collections.abc import Sequence
from io import FileIO
from typing import Any, NamedTuple, cast

from . import _memory
from ._errors import Error
from ._program import program

Header = dict[str, Any]

# The call's number, the length of the header, and that of the payload.
PREFIX = struct.Struct("<IIQ")
READ_SIZE = 1 << 16
BROKEN_PIPE = (errno.EPIPE, errno.EINVAL)  # the second is that of Windows

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False, ensure_ascii=False).encode


class Frame(NamedTuple):
    """A message from the child."""

    header: Header
    payload: memoryview


def _frame_start(number: int, header: Header, payload_size: int) -> bytes:
    try:
        text = _to_json(header).encode()
    except UnicodeEncodeError as error:  # as in a file's name from another encoding, which Go would silently change
        opening, closing = error.object.rfind('"', 0, error.start), error.object.find('"', error.end)
        raise Error(f"{error.object[opening + 1 : closing][-200:]!r} is not valid UTF-8") from None
    return PREFIX.pack(number, len(text), payload_size) + text


class ChildEndedError(Exception):
    """The child ended during a call."""


class Child:
    """A running `quench serve`."""

    def __init__(self) -> None:
        self.memory = _memory.share()
        command = [program(), "serve"]
        inherited = []
        if self.memory is not None:
            inherited.append(self.memory.file.fileno())
            command.append(f"--shared={inherited[0]}")
        try:
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, pass_fds=inherited)
        except OSError as error:
            raise Error(f"cannot start {command[0]}: {error.strerror}") from None
        self._requests = cast(FileIO, self.process.stdin)
        self._replies = cast(FileIO, self.process.stdout)

        self.ended = False
        self.ended_by_us = False
        # Handles whose objects are gone. They go with the next call.
        self.released: deque[int] = deque()

        self._numbers = itertools.count()
        self._writing = threading.Lock()
        self._arrival = threading.Condition(threading.Lock())
        self._reader: int | None = None  # the call whose thread is reading
        self._inboxes: dict[int, deque[Frame]] = {}
        self._unread = b""

    def open_call(self) -> int:
        """Return the number of a new call."""
        number = next(self._numbers) % (1 << 32)
        self._inboxes[number] = deque()
        return number

    def close_call(self, number: int) -> None:
        """Drop whatever else arrives for a call."""
        self._inboxes.pop(number, None)

    def try_to_release(self, handle: int) -> bool:
        """Release a handle now, unless that means waiting. A finaliser may run while its own thread holds the pipe."""
        if self.ended or not self._writing.acquire(blocking=False):
            return False
        try:
            with contextlib.suppress(BrokenPipeError):  # so short a frame is written whole or not at all
                self._requests.write(_frame_start(0, {"op": "release", "release": [handle]}, 0))
        finally:
            self._writing.release()
        return True

    def send(self, number: int, header: Header, payload: Sequence[memoryview] = ()) -> None:
        """Write a frame. If the child has ended, `receive` says so."""
        parts: Sequence[bytes | memoryview] = [_frame_start(number, header, sum(map(len, payload))), *payload]
        if sum(map(len, payload)) <= READ_SIZE:
            parts = [b"".join(parts)]  # the child then wakes once
        with self._writing:
            try:
                for part in parts:
                    rest = memoryview(part)
                    while rest:
                        rest = rest[self._requests.write(rest) :]
            except BaseException as error:
                # A signal handler may raise TimeoutError, which is an OSError too.
                if getattr(error, "errno", None) not in BROKEN_PIPE:
                    self.kill()
                    raise

    def receive(self, number: int) -> Frame:
        """Wait for the next frame of a call."""
        inbox = self._inboxes[number]
        try:
            with self._arrival:
                while self._reader is not None and not inbox:
                    self._arrival.wait()
                if not inbox:
                    self._reader = number
            while not inbox:
                self._deliver(number)
        except BaseException:
            if self._reader == number:
                self.kill()
            raise
        finally:
            with self._arrival:
                if self._reader == number:
                    self._reader = None
                    self._arrival.notify_all()
        return inbox.popleft()

    def _deliver(self, reader: int) -> None:
        number, header_size, payload_size = PREFIX.unpack(self._read(PREFIX.size))
        body = self._read(header_size + payload_size)
        inbox = self._inboxes.get(number)
        if inbox is not None:
            inbox.append(Frame(json.loads(str(body[:header_size], "utf-8")), body[header_size:]))
        if number != reader:
            with self._arrival:
                self._arrival.notify_all()

    def _read(self, size: int) -> memoryview:
        if not self._unread and not self.ended:
            self._unread = self._replies.read(READ_SIZE)
        start, self._unread = self._unread[:size], self._unread[size:]
        if len(start) == size and not self.ended:
            return memoryview(start)
        whole = memoryview(bytearray(size))
        whole[: len(start)] = start
        rest = whole[len(start) :]
        while rest and not self.ended:
            count = self._replies.readinto(rest)
            self.ended = self.ended or not count
            rest = rest[count:]
        if self.ended:
            raise ChildEndedError
        return whole

    def kill(self) -> None:
        """End the child at once. The calls of other threads are made again."""
        if not self.ended:
            self.ended_by_us = self.ended = True
        self.process.kill()
        self.process.wait()

    def close(self) -> None:
        """Close this process's ends of the pipes. The child exits when nobody has them open."""
        self.ended = True
        self._requests.close()
        self._replies.close()
        if self.memory is not None:
            self.memory.file.close()

    def __del__(self) -> None:
        if hasattr(self, "_replies"):
            self.close()


_child: Child | None = None
_starting = threading.RLock()


def current() -> Child:
    """Return the child, which is started if there is none."""
    global _child
    with _starting:
        if _child is None or _child.ended:
            _child = Child()
        return _child


def _disown() -> None:
    """Leave the child to the process that forked this one. Its locks may be held by threads that are not here."""
    global _child, _starting
    _starting = threading.RLock()
    if _child is not None:
        _child.process.returncode = 0  # so that nothing here signals it or waits for it
        _child.close()
        _child = None


@atexit.register
def _stop() -> None:
    if _child is not None:
        _child.kill()


if hasattr(os, "register_at_fork"):
    # A fork while the child is starting would copy pipes that nothing knows of yet, and so keep the child alive.
    os.register_at_fork(
        before=lambda: _starting.acquire(), after_in_parent=lambda: _starting.release(), after_in_child=_disown
    )
