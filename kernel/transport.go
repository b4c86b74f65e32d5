package kernel

// zmq4 greets new peers one at a time, writes to subscribers one after another, and allocates whatever a frame's
// header promises. The transport here keeps one silent, stalled or garbled peer from stopping the kernel for the others.

import (
	"bufio"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/transport"
)

const (
	guardedPrefix = "quench+" // before tcp:// or ipc://
	greetingSize  = 64
	greetingTime  = 3 * time.Second
)

// zmq4 knows transports only by a name in a table of its own.
var registerTransports = sync.OnceValue(func() error {
	return errors.Join(
		zmq4.RegisterTransport(guardedPrefix+"tcp", guardedTransport{transport.New("tcp")}),
		zmq4.RegisterTransport(guardedPrefix+"ipc", guardedTransport{transport.New("unix")}))
})

type guardedTransport struct{ transport.Transport }

func (t guardedTransport) Listen(ctx context.Context, address string) (net.Listener, error) {
	inner, err := t.Transport.Listen(ctx, address)
	if err != nil {
		return nil, err
	}
	l := &listener{Listener: inner, ctx: ctx, speaking: make(chan *peer)}
	go l.admit()
	return l, nil
}

// listener hands zmq4 a peer only once it has begun to speak.
type listener struct {
	net.Listener
	ctx      context.Context
	speaking chan *peer
}

func (l *listener) admit() {
	for l.ctx.Err() == nil {
		conn, err := l.Listener.Accept()
		if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, or closing
			continue
		}
		go l.await(conn)
	}
}

func (l *listener) await(conn net.Conn) {
	in := bufio.NewReader(conn)
	_ = conn.SetReadDeadline(time.Now().Add(greetingTime))
	if first, err := in.Peek(1); err == nil && first[0] == 0xff {
		select {
		case l.speaking <- &peer{Conn: conn, in: in, unread: greetingSize, whole: greetingSize}:
			return
		case <-l.ctx.Done():
		}
	}
	conn.Close()
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case p := <-l.speaking:
		_ = p.SetReadDeadline(time.Now().Add(greetingTime))
		return p, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}
