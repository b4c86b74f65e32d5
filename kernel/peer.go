package kernel

// The frames here are those of ZMTP 3.1, https://rfc.zeromq.org/spec/37/: a byte of flags, a size of one byte or eight,
// and the body.

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"net"
	"sync"
	"time"
)

const (
	drainTime  = time.Second
	maxFrame   = 1 << 28
	maxBacklog = 1 << 28 // bytes that a peer may leave unread before it is dropped
)

// The flags of a frame.
const (
	moreFlag    = 1 // another frame of the same message follows
	longFlag    = 2 // the size takes eight bytes
	commandFlag = 4 // the frame is for ZeroMQ itself
)

// A PING holds its name, two bytes of time to live, and a context that the PONG repeats.
const (
	pingName = "\x04PING"
	pongName = "\x04PONG"
	ttlSize  = 2
)

func headerSize(flags byte) int {
	if flags&longFlag != 0 {
		return 9
	}
	return 2
}

func bodySize(header []byte) uint64 {
	if header[0]&longFlag != 0 {
		return binary.BigEndian.Uint64(header[1:])
	}
	return uint64(header[1])
}

// peer is a connection whose writes never block, and whose frames have a sane size. It answers ZeroMQ's own heartbeats,
// which zmq4's sockets do not.
type peer struct {
	net.Conn
	in     *bufio.Reader
	unread int // bytes up to the next frame's header
	frames int // headers seen; the first frame ends the handshake

	mu      sync.Mutex
	message []byte        // what zmq4 has written so far of one message; a PONG may not land inside it
	whole   int           // where the next frame's header starts in message
	more    bool          // whether the message has such a frame
	backlog []byte        // whole messages
	sending chan struct{} // nil when no goroutine is sending, and closed when it ends
}

func (p *peer) Read(b []byte) (n int, err error) {
	for p.unread == 0 && err == nil {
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

// startFrame looks at the next frame. It answers and skips a PING, and leaves any other to be read.
func (p *peer) startFrame() error {
	p.frames++
	if p.frames == 2 {
		_ = p.SetReadDeadline(time.Time{})
	}
	flags, err := p.in.Peek(1)
	if err != nil {
		return err
	}
	header, err := p.in.Peek(headerSize(flags[0]))
	if err != nil {
		return err
	}
	if bodySize(header) > maxFrame {
		return errors.New("frame too large")
	}
	p.unread = len(header) + int(bodySize(header))
	if header[0] != commandFlag {
		return nil
	}
	frame, err := p.in.Peek(p.unread)
	if err != nil {
		return err
	}
	if body, isPing := bytes.CutPrefix(frame[len(header):], []byte(pingName)); isPing && len(body) >= ttlSize {
		p.pong(body[ttlSize:])
		_, err = p.in.Discard(p.unread)
		p.unread = 0
	}
	return err
}

func (p *peer) pong(context []byte) {
	frame := append([]byte{commandFlag, byte(len(pongName) + len(context))}, pongName...)
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.queue(append(frame, context...)) // if the peer is dropped, the next read says so
}

// Write takes a message in the pieces in which zmq4 writes it, and queues it once it is whole.
func (p *peer) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.message = append(p.message, b...)
	for p.whole <= len(p.message) {
		if p.whole > 0 && !p.more {
			if err := p.queue(p.message[:p.whole]); err != nil {
				return 0, err
			}
			p.message, p.whole = p.message[p.whole:], 0
		}
		header := p.message[p.whole:]
		if len(header) == 0 || len(header) < headerSize(header[0]) {
			break
		}
		p.whole += headerSize(header[0]) + int(bodySize(header))
		p.more = header[0]&moreFlag != 0
	}
	return len(b), nil
}

// queue needs the lock.
func (p *peer) queue(message []byte) error {
	if len(p.backlog) > maxBacklog {
		p.Conn.Close()
		return net.ErrClosed
	}
	p.backlog = append(p.backlog, message...)
	if p.sending == nil {
		p.sending = make(chan struct{})
		go p.send()
	}
	return nil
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
