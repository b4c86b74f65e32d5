package kernel

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quench-mrf/quench/kernel/wire"
)

// queueSettleTime is how long a failed cell waits for the rest of a "run all", which may still be on its way.
const queueSettleTime = 30 * time.Millisecond

type executeRequest struct {
	Code         string
	Silent       bool
	StoreHistory bool              `json:"store_history"`
	AllowStdin   bool              `json:"allow_stdin"`
	StopOnError  bool              `json:"stop_on_error"`
	Expressions  map[string]string `json:"user_expressions"`
}

func (s *server) execute(ctx context.Context, m *wire.Message) (wire.Object, error) {
	request := executeRequest{StoreHistory: true, StopOnError: true}
	if err := json.Unmarshal(m.Content, &request); err != nil {
		return nil, fmt.Errorf("malformed execute_request: %w", err)
	}
	stored := request.StoreHistory && !request.Silent
	if stored {
		s.count++
	}
	front := &cell{server: s, ctx: ctx, request: m, silent: request.Silent, allowStdin: request.AllowStdin, payload: []wire.Object{}}
	s.out.forgive()
	front.emit("execute_input", wire.Object{"code": request.Code, "execution_count": s.count})
	value, err := front.run(fmt.Sprintf("In[%d]", s.count), request.Code)
	if stored {
		s.remember(historyEntry{s.count, request.Code, value["text/plain"]})
	}
	if err != nil {
		reply := errorContent(err)
		shown := maps.Clone(reply)
		delete(shown, "status")
		front.emit("error", shown)
		if request.StopOnError && !request.Silent {
			s.doomQueue()
		} else {
			s.excused = s.interrupts.Load()
		}
		reply["execution_count"] = s.count
		return reply, nil
	}
	if value != nil {
		front.emit("execute_result", wire.Object{"execution_count": s.count, "data": value, "metadata": wire.Object{}})
	}
	front.mu.Lock()
	payload := front.payload
	front.mu.Unlock()
	return wire.Object{"execution_count": s.count, "payload": payload, "user_expressions": s.evaluate(ctx, m, request.Expressions)}, nil
}

func (s *server) evaluate(ctx context.Context, m *wire.Message, expressions map[string]string) wire.Object {
	values := wire.Object{}
	for name, code := range expressions {
		value, err := (&cell{server: s, ctx: ctx, request: m, silent: true}).run(name, code)
		if err != nil {
			values[name] = errorContent(err)
			continue
		}
		if value == nil {
			value = map[string]string{}
		}
		values[name] = wire.Object{"status": "ok", "data": value, "metadata": wire.Object{}}
	}
	return values
}

// doomQueue marks the requests that were sent before their sender could know of the failure.
func (s *server) doomQueue() {
	for range 20 {
		s.doomed = len(s.requests)
		if time.Sleep(queueSettleTime); s.doomed == len(s.requests) {
			return
		}
	}
}

func (s *server) abort(*wire.Message) (wire.Object, error) {
	return wire.Object{"status": "aborted"}, nil // what front ends expect, though the specification prefers "error"
}

// cell is the Frontend of one execute_request.
type cell struct {
	server             *server
	ctx                context.Context
	request            *wire.Message
	silent, allowStdin bool
	ended              atomic.Bool

	mu      sync.Mutex
	payload []wire.Object
}

func (c *cell) run(name, code string) (map[string]string, error) {
	defer c.server.out.flush()
	defer c.ended.Store(true)
	return guarded(func() (map[string]string, error) { return c.server.interpreter.Execute(c.ctx, name, code, c) })
}

func (c *cell) emit(kind string, content wire.Object) {
	if !c.silent {
		c.server.out.emit(kind, c.request, content)
	}
}

// pause holds back a cell that writes faster than a browser reads. It returns false if the cell is interrupted instead.
func (c *cell) pause() bool {
	debt := c.server.out.debt()
	if debt <= 0 {
		return true
	}
	interrupted := c.ctx.Done()
	if c.ended.Load() {
		interrupted = nil
	}
	select {
	case <-time.After(debt):
		return true
	case <-interrupted:
		return false
	}
}

func (c *cell) Stream(name, text string) {
	for more := !c.silent; more; {
		n := min(len(text), maxBatch)
		c.server.out.write(c.request, name, text[:n])
		text = text[n:]
		more = c.pause() && text != ""
	}
}

func (c *cell) show(kind, id string, data map[string]string) {
	transient := wire.Object{}
	if id != "" {
		transient["display_id"] = c.request.Header.ID + "/" + id
	}
	c.emit(kind, wire.Object{"data": data, "metadata": wire.Object{}, "transient": transient})
	c.pause()
}

func (c *cell) Display(id string, data map[string]string) { c.show("display_data", id, data) }

func (c *cell) Update(id string, data map[string]string) { c.show("update_display_data", id, data) }

func (c *cell) Clear() {
	c.emit("clear_output", wire.Object{"wait": false})
	c.pause()
}

func (c *cell) Page(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.payload = append(c.payload, wire.Object{"source": "page", "data": wire.Object{"text/plain": text}, "start": 0})
}

// Exit leaves it to the console to shut the kernel down. Notebooks ignore the request, and so lose nothing.
func (c *cell) Exit() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.payload = append(c.payload, wire.Object{"source": "ask_exit", "keepkernel": false})
}

func (c *cell) ReadLine() (string, error) {
	const endOfFile = "\x04" // what a console sends for Ctrl-D
	s := c.server
	if !c.allowStdin || c.ctx.Err() != nil {
		return "", io.EOF
	}
	for len(s.inputs) > 0 {
		select {
		case <-s.inputs: // an answer to a cell that was interrupted
		default:
		}
	}
	s.out.flush()
	asked := s.send(s.stdin, "input_request", c.request, wire.Object{"prompt": "", "password": false})
	for {
		select {
		case m := <-s.inputs:
			var reply struct{ Value string }
			if m.Parent.ID != "" && m.Parent.ID != asked && m.Parent.ID != c.request.Header.ID {
				continue
			}
			if json.Unmarshal(m.Content, &reply) != nil || reply.Value == endOfFile {
				return "", io.EOF
			}
			return reply.Value, nil
		case <-c.ctx.Done():
			return "", c.ctx.Err()
		}
	}
}

func (s *server) takeInput(m *wire.Message) {
	if m.Header.Type == "input_reply" {
		select {
		case s.inputs <- m:
		default: // nobody asked
		}
	}
}
