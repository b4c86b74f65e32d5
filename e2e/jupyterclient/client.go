// Package jupyterclient is the small Jupyter front end with which tests and benchmarks drive a kernel.
package jupyterclient

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/quench-mrf/quench/kernel/wire"
)

// FreeConnection returns a connection with a new key, on loopback ports that are free now.
func FreeConnection() (wire.Connection, error) {
	c := wire.Connection{Transport: "tcp", IP: "127.0.0.1", Key: rand.Text(), SignatureScheme: "hmac-sha256"}
	for _, port := range []*int{&c.Shell, &c.Control, &c.IOPub, &c.Stdin, &c.Heartbeat} {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return c, err
		}
		defer l.Close()
		*port = l.Addr().(*net.TCPAddr).Port
	}
	return c, nil
}

// Client is one front end.
type Client struct {
	Session                      *wire.Session
	Shell, Control, Stdin, IOPub zmq4.Socket
	Process                      *exec.Cmd // if Start made the client
}

// Dial connects to a kernel, and waits for it to listen. The client fails once ctx ends.
func Dial(ctx context.Context, c wire.Connection) (*Client, error) {
	session, err := wire.NewSession(c)
	if err != nil {
		return nil, err
	}
	options := []zmq4.Option{zmq4.WithID([]byte(rand.Text())), zmq4.WithDialerRetry(2 * time.Millisecond), zmq4.WithDialerMaxRetries(-1)}
	client := &Client{Session: session, IOPub: zmq4.NewSub(ctx, options...),
		Shell: zmq4.NewDealer(ctx, options...), Control: zmq4.NewDealer(ctx, options...), Stdin: zmq4.NewDealer(ctx, options...)}
	if err := client.IOPub.SetOption(zmq4.OptionSubscribe, ""); err != nil {
		return nil, err
	}
	for i, socket := range client.sockets() {
		if err := socket.Dial(c.Endpoint([]int{c.IOPub, c.Stdin, c.Control, c.Shell}[i])); err != nil {
			client.Close()
			return nil, err
		}
	}
	return client, nil
}

// Start runs a kernel's command in dir, with the path of a connection file as its last argument, and connects to it.
func Start(ctx context.Context, dir string, command ...string) (*Client, error) {
	c, err := FreeConnection()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fmt.Sprintf("kernel-%d.json", c.Shell))
	text, _ := json.Marshal(c)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	process := exec.CommandContext(ctx, command[0], append(command[1:], path)...)
	process.Dir = dir
	if err := process.Start(); err != nil {
		return nil, err
	}
	client, err := Dial(ctx, c)
	if err != nil {
		_ = process.Process.Kill()
		return nil, fmt.Errorf("%w (%w)", err, process.Wait())
	}
	client.Process = process
	return client, nil
}

func (c *Client) sockets() []zmq4.Socket { return []zmq4.Socket{c.IOPub, c.Stdin, c.Control, c.Shell} }

// Close disconnects, and ends the kernel if Start ran it.
func (c *Client) Close() {
	for _, socket := range c.sockets() {
		socket.Close()
	}
	if c.Process != nil {
		_ = c.Process.Process.Kill()
		_ = c.Process.Wait()
	}
}

// Send sends a request, and returns its id.
func (c *Client) Send(socket zmq4.Socket, kind string, content wire.Object) (string, error) {
	frames, id := c.Session.Encode(nil, kind, nil, content)
	return id, socket.SendMulti(zmq4.NewMsgFrom(frames...))
}

// Reply is a message from the kernel.
type Reply struct {
	Type, Parent string
	Content      wire.Object
}

// Receive returns the next message on a socket.
func (c *Client) Receive(socket zmq4.Socket) (Reply, error) {
	raw, err := socket.Recv()
	if err != nil {
		return Reply{}, err
	}
	m, err := c.Session.Decode(raw.Frames)
	if err != nil {
		return Reply{}, err
	}
	reply := Reply{Type: m.Header.Type, Parent: m.Parent.ID}
	return reply, json.Unmarshal(m.Content, &reply.Content)
}

// Await returns the shell's next reply, and what was published for it between busy and idle.
func (c *Client) Await() (reply Reply, outputs []Reply, err error) {
	reply, err = c.Receive(c.Shell)
	for err == nil {
		var m Reply
		if m, err = c.Receive(c.IOPub); err != nil || m.Parent != reply.Parent {
			continue
		}
		if m.Content["execution_state"] == "idle" {
			break
		}
		if m.Type != "status" {
			outputs = append(outputs, m)
		}
	}
	return reply, outputs, err
}

// Ask sends a request on the shell, and awaits its reply.
func (c *Client) Ask(kind string, content wire.Object) (reply Reply, outputs []Reply, err error) {
	if _, err := c.Send(c.Shell, kind, content); err != nil {
		return Reply{}, nil, err
	}
	return c.Await()
}
