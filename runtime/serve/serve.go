// Package serve offers the API to the process that started this one, which is how the Python package works.
//
// Both directions of a pair of pipes carry frames. The client begins a call with a frame that has a new call number and a
// request. Calls run side by side. The server answers with any number of events, such as progress, and then one final
// frame. Meanwhile the client may interrupt the call, or answer its question, by further frames with the same number.
//
// Numbers travel in a frame's payload, as the machine stores them. A request may instead name a region of a file that both
// processes map, which the client leaves alone until the call's final frame. The compiler reads such arrays in place.
//
// Models, results and sweeps stay here, and the client knows them by handles, which it releases with a later request.
// The client is shipped with this program, so the protocol is private, and changes freely.
package serve

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// server is the state that calls share.
type server struct {
	in     *bufio.Reader
	turn   chan struct{} // wakes an idle worker to read
	ended  chan error
	shared *sharedMemory
	rest   rest

	writing sync.Mutex
	out     io.Writer

	calls      sync.Map // those under way, by number
	objects    sync.Map // by handle
	lastHandle atomic.Int64
}

// Serve answers requests until the client closes its end. The shared file may be nil.
func Serve(in io.Reader, out io.Writer, shared *os.File) error {
	s := &server{in: bufio.NewReader(in), out: out, turn: make(chan struct{}), ended: make(chan error, 1), shared: &sharedMemory{file: shared}}
	go s.work()
	err := <-s.ended
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// work takes turns with other workers at reading the next call, which it then runs. It hands on the reading rather than
// the call, since waking a thread takes as long as a small solve. Workers stay, and so do their grown stacks.
func (s *server) work() {
	for {
		c, err := s.nextCall()
		if err != nil {
			close(s.turn)
			s.ended <- err
			return
		}
		select {
		case s.turn <- struct{}{}:
		default:
			go s.work()
		}
		c.run()
		if _, open := <-s.turn; !open {
			return
		}
	}
}

func (s *server) nextCall() (*call, error) {
	for {
		number, r, err := readRequest(s.in)
		if err != nil {
			return nil, err
		}
		for _, handle := range r.Release {
			s.objects.Delete(handle)
		}
		switch r.Op {
		case "interrupt", "answer":
			s.forward(number, r)
		case "release": // which has no answer
			s.rest.begin()
			s.rest.end()
		default:
			return s.begin(number, r), nil
		}
	}
}

// forward passes a frame to its call, unless that has ended meanwhile.
func (s *server) forward(number uint32, r *request) {
	found, running := s.calls.Load(number)
	if !running {
		return
	}
	c := found.(*call)
	if r.Op == "interrupt" {
		c.interrupt()
		return
	}
	select {
	case c.answers <- r:
	default: // nobody asked
	}
}

func (s *server) begin(number uint32, r *request) *call {
	c := &call{server: s, request: r, number: number, answers: make(chan *request, 1)}
	c.ctx, c.interrupt = context.WithCancel(context.Background())
	s.calls.Store(number, c)
	return c
}

// keep stores an object until the client releases the handle.
func (s *server) keep(object any) (handle int64) {
	handle = s.lastHandle.Add(1)
	s.objects.Store(handle, object)
	return handle
}

func kept[T any](s *server, handle int64) (T, error) {
	found, _ := s.objects.Load(handle)
	object, ok := found.(T)
	if !ok {
		return object, fmt.Errorf("the handle %d names nothing that suits this call", handle)
	}
	return object, nil
}
