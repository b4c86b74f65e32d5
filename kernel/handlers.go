package kernel

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-zeromq/zmq4"

	"github.com/quench-mrf/quench/kernel/wire"
)

// A handler returns the content of the reply, whose status is "ok" unless it says otherwise.
type handler func(s *server, request *wire.Message) (wire.Object, error)

// controlHandler serves the requests that need no interpreter, and so may run beside a cell.
func controlHandler(kind string) handler {
	switch kind {
	case "kernel_info_request":
		return (*server).kernelInfo
	case "interrupt_request":
		return (*server).interrupt
	case "shutdown_request":
		return with(func(_ *server, request struct{ Restart bool }) wire.Object {
			return wire.Object{"restart": request.Restart}
		})
	}
	return func(*server, *wire.Message) (wire.Object, error) {
		return nil, fmt.Errorf("this kernel does not serve %s", kind)
	}
}

func shellHandler(kind string) handler {
	switch kind {
	case "complete_request":
		return with((*server).complete)
	case "inspect_request":
		return with((*server).inspect)
	case "is_complete_request":
		return with((*server).isComplete)
	case "history_request":
		return with((*server).recall)
	case "comm_info_request":
		return with(func(*server, struct{}) wire.Object { return wire.Object{"comms": wire.Object{}} })
	case "comm_open":
		return (*server).refuseComm
	}
	return controlHandler(kind)
}

// with makes a handler that decodes the request's content first.
func with[T any](handle func(*server, T) wire.Object) handler {
	return func(s *server, m *wire.Message) (wire.Object, error) {
		var request T
		if err := json.Unmarshal(m.Content, &request); err != nil {
			return nil, fmt.Errorf("malformed %s: %w", m.Header.Type, err)
		}
		return handle(s, request), nil
	}
}

// dispatch is the one place that sends busy, a reply, and idle.
func (s *server) dispatch(socket zmq4.Socket, m *wire.Message, handle handler) {
	s.starting.Do(func() { s.publish("status", nil, wire.Object{"execution_state": "starting"}) })
	s.publish("status", m, wire.Object{"execution_state": "busy"})
	reply, err := guarded(func() (wire.Object, error) { return handle(s, m) })
	if err != nil {
		reply = errorContent(err)
	}
	if kind, ok := strings.CutSuffix(m.Header.Type, "_request"); ok {
		if reply["status"] == nil {
			reply["status"] = "ok"
		}
		s.send(socket, kind+"_reply", m, reply)
	}
	s.publish("status", m, wire.Object{"execution_state": "idle"})
	if m.Header.Type == "shutdown_request" && err == nil {
		s.stop()
	}
}

// guarded turns a panic into an error, so that a fault in the interpreter does not cost the notebook's state.
func guarded[T any](f func() (T, error)) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return f()
}

func errorContent(err error) wire.Object {
	name := "Error"
	if named := interface{ Name() string }(nil); errors.As(err, &named) {
		name = named.Name()
	}
	lines := strings.Split(strings.TrimRight(err.Error(), "\n"), "\n")
	return wire.Object{"status": "error", "ename": name, "evalue": lines[0], "traceback": lines}
}

func (s *server) kernelInfo(*wire.Message) (wire.Object, error) {
	return wire.Object{
		"protocol_version": wire.Version, "implementation": s.info.Name, "implementation_version": s.info.Version,
		"language_info": s.info.Language, "banner": s.info.Banner, "help_links": []any{}, "debugger": false,
	}, nil
}

func (s *server) interrupt(*wire.Message) (wire.Object, error) {
	s.cancelRunning()
	return wire.Object{}, nil
}

// refuseComm closes a comm at once, as the protocol asks of a kernel that does not know its target.
func (s *server) refuseComm(m *wire.Message) (wire.Object, error) {
	var comm struct {
		ID string `json:"comm_id"`
	}
	if err := json.Unmarshal(m.Content, &comm); err != nil {
		return nil, err
	}
	s.publish("comm_close", m, wire.Object{"comm_id": comm.ID, "data": wire.Object{}})
	return wire.Object{}, nil
}

type codeRequest struct {
	Code   string
	Cursor *int `json:"cursor_pos"`
}

// offset turns the cursor, which the protocol counts in code points, into bytes.
func (r codeRequest) offset() int {
	count := 0
	for offset := range r.Code {
		if r.Cursor != nil && count >= *r.Cursor {
			return offset
		}
		count++
	}
	return len(r.Code)
}

func (s *server) complete(r codeRequest) wire.Object {
	matches, start, end := s.interpreter.Complete(r.Code, r.offset())
	return wire.Object{
		"matches": append([]string{}, matches...), "metadata": wire.Object{},
		"cursor_start": utf8.RuneCountInString(r.Code[:start]), "cursor_end": utf8.RuneCountInString(r.Code[:end]),
	}
}

func (s *server) inspect(r codeRequest) wire.Object {
	data := wire.Object{}
	text, found := s.interpreter.Inspect(r.Code, r.offset())
	if found {
		data["text/plain"] = text
	}
	return wire.Object{"found": found, "data": data, "metadata": wire.Object{}}
}

func (s *server) isComplete(r codeRequest) wire.Object {
	status, indent := s.interpreter.IsComplete(r.Code)
	if status == "incomplete" {
		return wire.Object{"status": status, "indent": indent}
	}
	return wire.Object{"status": status}
}
