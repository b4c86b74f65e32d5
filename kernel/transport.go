package kernel

// zmq4 greets new peers one at a time, writes to subscribers one after another, and allocates whatever a frame's
// header promises. The transport here keeps one silent, stalled or garbled peer from stopping the kernel for the others.

import (
	"bufio"
	"context"
	"encoding/binary"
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
	drainTime     = time.Second
	maxFrame      = 1 << 28
	maxBacklog    = 1 << 28 // bytes that a peer may leave unread before it is dropped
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
		case l.speaking <- &peer{Conn: conn, in: in, unread: greetingSize}:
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

// peer is a connection whose writes never block, and whose frames have a sane size.
type peer struct {
	net.Conn
	in     *bufio.Reader
	unread int // bytes up to the next frame's header
	frames int // headers seen; the first frame ends the handshake

	mu      sync.Mutex
	backlog []byte
	sending chan struct{} // nil when no goroutine is sending, and closed when it ends
}

func (p *peer) Read(b []byte) (n int, err error) {
	if p.unread == 0 {
		err = p.startFrame()
	}
	if err == nil {
		n, err = p.in.Read(b[:min(len(b), p.unread)])
		p.unread -= n
	}
	if err != nil {
		p.Conn.Close()
		return n, &net.OpError{Op: "read", Err: net.ErrClosed} // zmq4 forgets a peer only after an error of this kind
	}
	return n, nil
}

func (p *peer) startFrame() error {
	const longFlag = 2
	if p.frames++; p.frames == 2 {
		_ = p.SetReadDeadline(time.Time{})
	}
	header, err := p.in.Peek(2)
	if err != nil {
		return err
	}
	size := uint64(header[1])
	if header[0]&longFlag != 0 {
		if header, err = p.in.Peek(9); err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(header[1:])
	}
	if size > maxFrame {
		return errors.New("frame too large")
	}
	p.unread = len(header) + int(size)
	return nil
}

func (p *peer) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.backlog) > maxBacklog {
		p.Conn.Close()
		return 0, net.ErrClosed
	}
	p.backlog = append(p.backlog, b...)
	if p.sending == nil {
		p.sending = make(chan struct{})
		go p.send()
	}
	return len(b), nil
}

func (p *peer) send() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.backlog) > 0 {
		batch := p.backlog
		p.backlog = nil
		p.mu.Unlock()
		if _, err := p.Conn.Write(batch); err != nil {
			p.Conn.Close()
		}
		p.mu.Lock()
	}
	close(p.sending)
	p.sending = nil
}

// Close lets the backlog drain first.
func (p *peer) Close() error {
	p.mu.Lock()
	sending := p.sending
	p.mu.Unlock()
	if sending != nil {
		_ = p.SetWriteDeadline(time.Now().Add(drainTime))
		<-sending
	}
	return p.Conn.Close()
}
