// Package kernel speaks Jupyter's wire protocol for an Interpreter, and registers a kernel with Jupyter.
// It knows nothing about what the cells mean.
package kernel

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/quench-mrf/quench/internal/frontend"
	"github.com/quench-mrf/quench/kernel/wire"
)

// Interpreter runs cells. The kernel calls one of its methods at a time. Cursors are byte offsets.
type Interpreter interface {
	// Execute runs a cell until it ends or ctx is cancelled. It returns the cell's value by MIME type, or nil.
	// An error is shown under the name that its method Name() string gives, if it has one.
	Execute(ctx context.Context, cellName, code string, front Frontend) (map[string]string, error)
	// Complete lists what could replace code[start:end].
	Complete(code string, cursor int) (matches []string, start, end int)
	Inspect(code string, cursor int) (text string, found bool)
	// IsComplete returns "complete", "incomplete" or "invalid", and the indent of the next line.
	IsComplete(code string) (status, indent string)
}

// Frontend is a cell's way to its user.
type Frontend = frontend.Frontend

// Info is what the kernel says about itself.
type Info struct {
	Name, Version, Banner string
	Language              Language
}

// Language is the language_info of the protocol and of notebook files.
type Language = map[string]string

type server struct {
	interpreter Interpreter
	info        Info
	session     *wire.Session
	log         *log.Logger
	ctx         context.Context
	stop        context.CancelFunc

	shell, control, stdin zmq4.Socket
	iopub                 publisher
	requests              chan queued
	inputs                chan *wire.Message
	starting              sync.Once
	out                   output

	// Only the goroutine that serves the shell uses these.
	count   int
	history []historyEntry
	doomed  int   // queued requests that arrived before a cell failed
	excused int64 // interrupts up to this one drop no request, since the cell that they ended asked for that

	mu         sync.Mutex
	cancelCell context.CancelFunc
	interrupts atomic.Int64
}

// queued is a request on the shell, with the number of interrupts that came before it.
type queued struct {
	*wire.Message
	interrupts int64
}

// Serve answers Jupyter until it asks for a shutdown, it dies, or ctx ends. SIGINT interrupts the running cell.
// Dropped messages are reported to diagnostics.
func Serve(ctx context.Context, c wire.Connection, info Info, interpreter Interpreter, diagnostics io.Writer) error {
	session, err := wire.NewSession(c)
	if err != nil {
		return err
	}
	if err := registerTransports(); err != nil {
		return err
	}
	s := &server{interpreter: interpreter, info: info, session: session, log: log.New(diagnostics, info.Name+": ", 0),
		requests: make(chan queued, 1<<14), inputs: make(chan *wire.Message, 16), cancelCell: func() {}}
	s.ctx, s.stop = context.WithCancel(ctx)
	defer s.stop()
	s.out.publish = s.publish
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	lasting, option := context.WithoutCancel(ctx), zmq4.WithLogger(s.log) // the sockets outlive ctx, to send the last replies
	heartbeat := zmq4.NewRouter(lasting, option)
	s.shell, s.control, s.stdin = zmq4.NewRouter(lasting, option), zmq4.NewRouter(lasting, option), zmq4.NewRouter(lasting, option)
	s.iopub.Socket = zmq4.NewPub(lasting, option)
	for socket, port := range map[zmq4.Socket]int{s.shell: c.Shell, s.control: c.Control, s.stdin: c.Stdin, s.iopub.Socket: c.IOPub, heartbeat: c.Heartbeat} {
		defer socket.Close()
		if err := socket.Listen(guardedPrefix + c.Endpoint(port)); err != nil {
			return fmt.Errorf("cannot listen on %s: %w", c.Endpoint(port), err)
		}
	}
	go echo(heartbeat)
	go s.receive(s.shell, func(m *wire.Message) { s.requests <- queued{m, s.interrupts.Load()} })
	go s.receive(s.control, func(m *wire.Message) { s.dispatch(s.control, m, controlHandler(m.Header.Type)) })
	go s.receive(s.stdin, s.takeInput)
	shellDone := make(chan struct{})
	go func() {
		defer close(shellDone)
		s.serveShell()
	}()
	s.watch(interrupts)
	select {
	case <-shellDone:
	case <-time.After(drainTime): // a cell that ignores its interrupt does not hold up a restart
	}
	time.Sleep(20 * time.Millisecond) // zmq4 cannot say when its queue for iopub is empty
	return nil
}

// watch passes on interrupts until the kernel is to stop.
func (s *server) watch(interrupts <-chan os.Signal) {
	parent, owned := os.Getppid(), os.Getenv("JPY_PARENT_PID") != ""
	for tick := time.Tick(time.Second); ; {
		select {
		case <-interrupts:
			s.cancelRunning()
		case <-tick:
			if owned && os.Getppid() != parent {
				s.stop() // Jupyter was killed, and nobody else would end this process
			}
		case <-s.ctx.Done():
			return
		}
	}
}

// cancelRunning interrupts the running cell, and so drops the cells that wait, even if it comes between two of them.
func (s *server) cancelRunning() {
	s.interrupts.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancelCell()
}

func echo(socket zmq4.Socket) {
	for m, err := socket.Recv(); err == nil; m, err = socket.Recv() {
		_ = socket.Send(m) // the peer may have gone
	}
}

func (s *server) receive(socket zmq4.Socket, handle func(*wire.Message)) {
	for raw, err := socket.Recv(); err == nil; raw, err = socket.Recv() {
		if m, err := s.session.Decode(raw.Frames); err != nil {
			s.log.Printf("dropped a message: %v", err)
		} else {
			handle(m)
		}
	}
}

func (s *server) serveShell() {
	for s.ctx.Err() == nil {
		select {
		case request := <-s.requests:
			s.serve(request)
		case <-s.ctx.Done():
		}
	}
}

func (s *server) serve(request queued) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	s.mu.Lock()
	s.cancelCell = cancel
	s.mu.Unlock()

	dropped := s.doomed > 0 || max(request.interrupts, s.excused) < s.interrupts.Load()
	s.doomed = max(s.doomed-1, 0)
	handle := shellHandler(request.Header.Type)
	if request.Header.Type == "execute_request" {
		handle = func(s *server, m *wire.Message) (wire.Object, error) { return s.execute(ctx, m) }
		if dropped {
			handle = (*server).abort
		}
	}
	s.dispatch(s.shell, request.Message, handle)
}

// send answers the peer that sent parent.
func (s *server) send(socket zmq4.Socket, kind string, parent *wire.Message, content wire.Object) string {
	frames, id := s.session.Encode(parent.Route, kind, parent, content)
	_ = socket.Send(zmq4.NewMsgFrom(frames...)) // the peer may have gone
	return id
}

func (s *server) publish(kind string, parent *wire.Message, content wire.Object) {
	frames, _ := s.session.Encode([][]byte{[]byte(kind)}, kind, parent, content)
	s.iopub.publish(zmq4.NewMsgFrom(frames...))
}
