package kernel_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/quench-mrf/quench/e2e/jupyterclient"
	"github.com/quench-mrf/quench/kernel"
	"github.com/quench-mrf/quench/kernel/wire"
)

// parrot is an interpreter whose cells are single words. Any other cell is its own value.
type parrot struct{ blocked chan struct{} }

func (p parrot) Execute(ctx context.Context, _, code string, front kernel.Frontend) (map[string]string, error) {
	switch code {
	case "fail":
		return nil, errors.New("first line\nsecond line")
	case "panic":
		panic("oops")
	case "block", "flood":
		p.blocked <- struct{}{}
		for code == "flood" && ctx.Err() == nil {
			front.Stream("stdout", strings.Repeat("x", 1000))
		}
		<-ctx.Done()
		return nil, ctx.Err()
	case "finish": // as a cell does whose end crosses an interrupt
		p.blocked <- struct{}{}
		<-ctx.Done()
	case "ask":
		line, err := front.ReadLine()
		return map[string]string{"text/plain": line}, err
	case "count":
		for i := range 50_000 {
			front.Stream("stdout", fmt.Sprintln(i))
		}
		return nil, nil
	case "mix":
		front.Stream("stdout", "\xce")
		time.Sleep(100 * time.Millisecond) // so that a batch is due in the middle of the character
		front.Stream("stdout", "\xbb")
		front.Stream("stderr", "b")
		front.Display("id", map[string]string{"text/plain": "c"})
		front.Stream("stdout", "d")
		return nil, nil
	case "large":
		for range 20 {
			front.Display("", map[string]string{"text/plain": strings.Repeat("x", 1<<19)})
		}
		return nil, nil
	}
	return map[string]string{"text/plain": code}, nil
}

func (parrot) Complete(code string, cursor int) ([]string, int, int) {
	return []string{code[:cursor]}, strings.LastIndex(code[:cursor], " ") + 1, cursor
}
func (parrot) Inspect(code string, cursor int) (string, bool) { return code[cursor:], true }
func (parrot) IsComplete(string) (string, string)             { return "incomplete", "\t" }

type fixture struct {
	*testing.T
	*jupyterclient.Client
	parrot
	ctx        context.Context
	connection wire.Connection
	ended      chan error
}

func start(t *testing.T) fixture {
	f := listen(t)
	f.Client = f.dial()
	return f
}

func listen(t *testing.T) fixture {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	f := fixture{T: t, ctx: ctx, parrot: parrot{make(chan struct{}, 1)}, ended: make(chan error, 1)}
	var err error
	f.connection, err = jupyterclient.FreeConnection()
	f.must(err)
	go func() { f.ended <- kernel.Serve(ctx, f.connection, kernel.Info{Name: "parrot"}, f.parrot, io.Discard) }()
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) dial() *jupyterclient.Client {
	client, err := jupyterclient.Dial(f.ctx, f.connection)
	f.must(err)
	f.Cleanup(client.Close)
	return client
}

func (f fixture) send(socket zmq4.Socket, kind string, content wire.Object) {
	_, err := f.Send(socket, kind, content)
	f.must(err)
}

func (f fixture) await() (wire.Object, []jupyterclient.Reply) {
	f.Helper()
	reply, outputs, err := f.Await()
	f.must(err)
	return reply.Content, outputs
}

func (f fixture) ask(kind string, content wire.Object) (wire.Object, []jupyterclient.Reply) {
	f.send(f.Shell, kind, content)
	return f.await()
}

func (f fixture) run(code string) (wire.Object, []jupyterclient.Reply) {
	return f.ask("execute_request", wire.Object{"code": code})
}

func (f fixture) expect(got any, want string) {
	f.Helper()
	if fmt.Sprint(got) != want {
		f.Errorf("got %v, want %s", got, want)
	}
}

func types(outputs []jupyterclient.Reply) (names []string) {
	for _, m := range outputs {
		names = append(names, m.Type)
	}
	return names
}

func TestExecuteCountsOnlyStoredCells(t *testing.T) {
	f := start(t)
	reply, outputs := f.run("one")
	f.expect(reply, "map[execution_count:1 payload:[] status:ok user_expressions:map[]]")
	f.expect(types(outputs), "[execute_input execute_result]")
	reply, outputs = f.ask("execute_request", wire.Object{"code": "mix", "silent": true, "user_expressions": wire.Object{"a": "two", "b": "fail"}})
	f.expect(len(outputs), "0")
	f.expect(reply["execution_count"], "1")
	f.expect(reply["user_expressions"], "map[a:map[data:map[text/plain:two] metadata:map[] status:ok] "+
		"b:map[ename:Error evalue:first line status:error traceback:[first line second line]]]")
	f.run("three")
	f.run("three")
	reply, _ = f.ask("history_request", wire.Object{"hist_access_type": "search", "pattern": "*e", "unique": true, "output": true})
	f.expect(reply["history"], "[[1 1 [one one]] [1 3 [three three]]]")
	reply, _ = f.ask("history_request", wire.Object{"hist_access_type": "range", "start": 2, "stop": 3})
	f.expect(reply["history"], "[[1 2 three]]")
}

func TestOutputKeepsItsOrderAndItsCharacters(t *testing.T) {
	f := start(t)
	_, outputs := f.run("mix")
	f.expect(types(outputs), "[execute_input stream stream display_data stream]")
	f.expect(outputs[1].Content["text"], "λ")

	_, outputs = f.run("count")
	var got, want strings.Builder
	for _, m := range outputs[1:] {
		got.WriteString(m.Content["text"].(string))
	}
	for i := range 50_000 {
		fmt.Fprintln(&want, i)
	}
	if got.String() != want.String() || len(outputs) > 1000 {
		t.Errorf("%d bytes in %d messages, want %d bytes in batches", got.Len(), len(outputs), want.Len())
	}
}

func TestInterruptStopsTheCellAndItsQueue(t *testing.T) {
	f := start(t)
	for _, test := range []struct {
		code string
		stop bool
		next string
	}{{"block", true, "aborted"}, {"flood", false, "ok"}} {
		f.send(f.Shell, "execute_request", wire.Object{"code": test.code, "stop_on_error": test.stop})
		f.send(f.Shell, "execute_request", wire.Object{"code": "queued"})
		<-f.blocked
		f.send(f.Control, "interrupt_request", wire.Object{})
		for _, want := range []string{"error", test.next} {
			reply, _ := f.await()
			f.expect(reply["status"], want)
		}
		reply, _ := f.run("later")
		f.expect(reply["status"], "ok")
	}
}

func TestAnInterruptThatNoCellFailsOnStillDropsTheQueue(t *testing.T) {
	f := start(t)
	f.send(f.Shell, "execute_request", wire.Object{"code": "finish"})
	f.send(f.Shell, "execute_request", wire.Object{"code": "queued"})
	<-f.blocked
	time.Sleep(200 * time.Millisecond) // the sockets keep no order between them
	f.send(f.Control, "interrupt_request", wire.Object{})
	for _, want := range []string{"ok", "aborted"} {
		reply, _ := f.await()
		f.expect(reply["status"], want)
	}
	reply, _ := f.run("later")
	f.expect(reply["status"], "ok")
}

func TestFaultsAreReplies(t *testing.T) {
	f := start(t)
	reply, _ := f.run("panic")
	f.expect(reply["evalue"], "internal error: oops")
	reply, _ = f.ask("execute_request", wire.Object{"code": 7})
	f.expect(reply["status"], "error")
	reply, _ = f.ask("unheard_of_request", wire.Object{})
	f.expect(reply["status"], "error")
	reply, _ = f.run("ask")
	f.expect(reply["evalue"], "EOF")
}

func TestCursorsCountCodePoints(t *testing.T) {
	f := start(t)
	reply, _ := f.ask("complete_request", wire.Object{"code": "𝒜λ ab cd", "cursor_pos": 5})
	f.expect(reply, "map[cursor_end:5 cursor_start:3 matches:[𝒜λ ab] metadata:map[] status:ok]")
	reply, _ = f.ask("inspect_request", wire.Object{"code": "λx", "cursor_pos": 99})
	f.expect(reply["data"], "map[text/plain:]")
}

func TestStdinAsksTheClientThatRanTheCell(t *testing.T) {
	f := start(t)
	f.dial()
	f.send(f.Shell, "execute_request", wire.Object{"code": "ask", "allow_stdin": true})
	request, err := f.Receive(f.Stdin)
	f.must(err)
	f.expect(request.Type, "input_request")
	f.send(f.Stdin, "input_reply", wire.Object{"value": "typed"})
	_, outputs := f.await()
	f.expect(outputs[1].Content["data"], "map[text/plain:typed]")
}

func TestUnsignedAndReplayedMessagesAreDropped(t *testing.T) {
	f := start(t)
	signed, _ := f.Session.Encode(nil, "execute_request", nil, wire.Object{"code": "once"})
	unsigned, _ := f.Session.Encode(nil, "execute_request", nil, wire.Object{"code": "never"})
	unsigned[1] = nil
	for _, frames := range [][][]byte{signed, signed, unsigned, signed[:3], {[]byte("noise")}} {
		f.must(f.Shell.Send(zmq4.NewMsgFrom(frames...)))
	}
	f.await()
	reply, _ := f.ask("history_request", wire.Object{"hist_access_type": "tail", "n": 9})
	f.expect(reply["history"], "[[1 1 once]]")
}

func TestBrokenPeersDoNotStopTheOthers(t *testing.T) {
	f := start(t)
	connect := func(port int) net.Conn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(f.connection.Endpoint(port), "tcp://"))
		f.must(err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	connect(f.connection.Shell) // never greets

	garbled := connect(f.connection.Shell)
	greeting := make([]byte, 64)
	copy(greeting, "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL")
	_, err := garbled.Write(append(greeting, "\x06\x7f\xff\xff\xff\xff\xff\xff\xff"...)) // a frame of 2^63 bytes
	f.must(err)
	_, _ = io.Copy(io.Discard, garbled) // until the kernel hangs up

	second := f.dial() // subscribes, and does not read
	_, outputs := f.run("large")
	f.expect(len(outputs), "21")
	_, outputs = f.run("large")
	f.expect(len(outputs), "21")
	reply, _, err := second.Ask("kernel_info_request", wire.Object{})
	f.must(err)
	f.expect(reply.Content["implementation"], "parrot")
}

func TestALateSubscriberMissesNothing(t *testing.T) {
	f := listen(t)
	session, err := wire.NewSession(f.connection)
	f.must(err)
	f.Client = &jupyterclient.Client{Session: session, Shell: zmq4.NewDealer(f.ctx, zmq4.WithDialerRetry(time.Millisecond), zmq4.WithDialerMaxRetries(-1)), IOPub: zmq4.NewSub(f.ctx)}
	defer f.Shell.Close()
	defer f.IOPub.Close()
	f.must(f.Shell.Dial(f.connection.Endpoint(f.connection.Shell)))
	f.send(f.Shell, "execute_request", wire.Object{"code": "block"})
	<-f.blocked
	f.must(f.IOPub.SetOption(zmq4.OptionSubscribe, ""))
	f.must(f.IOPub.Dial(f.connection.Endpoint(f.connection.IOPub)))
	for _, want := range []string{"starting", "busy"} {
		m, err := f.Receive(f.IOPub)
		f.must(err)
		f.expect(m.Content["execution_state"], want)
	}
}

func TestHeartbeatAndShutdownWorkBesideACell(t *testing.T) {
	f := start(t)
	f.send(f.Shell, "execute_request", wire.Object{"code": "block"})
	<-f.blocked
	heart := zmq4.NewReq(f.ctx)
	defer heart.Close()
	f.must(heart.Dial(f.connection.Endpoint(f.connection.Heartbeat)))
	f.must(heart.Send(zmq4.NewMsgString("ping")))
	pong, err := heart.Recv()
	f.must(err)
	f.expect(string(pong.Bytes()), "ping")

	f.send(f.Control, "shutdown_request", wire.Object{"restart": true})
	reply, err := f.Receive(f.Control)
	f.must(err)
	f.expect(reply.Content, "map[restart:true status:ok]")
	f.await() // the cell's last idle still arrives
	f.must(<-f.ended)
}
