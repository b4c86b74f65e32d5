package serve

// The tests of the Python package cover each operation. These put the server's own concurrency before the race detector.

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/internal/buffer"
)

type client struct {
	*testing.T
	requests io.Writer
	replies  io.Reader
}

func connect(t *testing.T) client {
	in, requests := io.Pipe()
	replies, out := io.Pipe()
	ended := make(chan error)
	go func() { ended <- Serve(in, out, nil) }()
	t.Cleanup(func() {
		requests.Close()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return client{t, requests, replies}
}

func (c client) send(number int, header string, numbers ...float64) {
	prefix := binary.LittleEndian.AppendUint32(nil, uint32(number))
	prefix = binary.LittleEndian.AppendUint32(prefix, uint32(len(header)))
	prefix = binary.LittleEndian.AppendUint64(prefix, uint64(8*len(numbers)))
	if _, err := c.requests.Write(slices.Concat(prefix, []byte(header), buffer.Bytes(numbers))); err != nil {
		c.Fatal(err)
	}
}

func (c client) receive() (number int, r reply) {
	read := func(size int) []byte {
		data := make([]byte, size)
		if _, err := io.ReadFull(c.replies, data); err != nil {
			c.Fatal(err)
		}
		return data
	}
	prefix := read(prefixBytes)
	if err := json.Unmarshal(read(int(binary.LittleEndian.Uint32(prefix[4:]))), &r); err != nil {
		c.Fatal(err)
	}
	r.payload = read(int(binary.LittleEndian.Uint64(prefix[8:])))
	return int(binary.LittleEndian.Uint32(prefix)), r
}

func TestCallsRunSideBySide(t *testing.T) {
	const calls, waiting = 40, 1000
	c := connect(t)
	c.send(0, `{"op": "compile", "text": "model m { param a  var x in 100  unary: abs(x - a) }"}`)
	_, compiled := c.receive()
	c.send(waiting, `{"op": "cell", "text": "solve m", "names": ["m"]}`)
	if _, question := c.receive(); question.Event != "ask" || question.Name != "m" {
		t.Fatalf("the cell sends %+v", question)
	}
	for a := range calls {
		c.send(a, fmt.Sprintf(`{"op": "solve", "handle": %d, "args": {"a": {"kind": "array"}}}`, compiled.Model.Handle), float64(a))
	}
	for range calls {
		if a, r := c.receive(); r.Result == nil || int(r.payload[0]) != a {
			t.Errorf("call %d gives %+v", a, r)
		}
	}
	c.send(waiting, `{"op": "interrupt"}`)
	if number, r := c.receive(); number != waiting || r.Error == "" {
		t.Errorf("the interrupt gives %d, %+v", number, r)
	}
}

func TestABadRequestFailsOnlyItsCall(t *testing.T) {
	c := connect(t)
	for header, want := range map[string]string{
		`{"op": "fly"}`:                 "no operation",
		`{"op": "solve", "handle": 7}`:  "names nothing",
		`{"op": "solve", "region": {}}`: "no memory is shared",
		`{"settings": {"seed": 1e99}}`:  "seed: the number 1e99 is out of range",
		`{"op": "replay", "args": {"a": {"kind": "array", "shape": [2]}}}`: "outside the request",
	} {
		c.send(1, header)
		if _, r := c.receive(); !strings.Contains(r.Error, want) {
			t.Errorf("%s gives %q, want %q", header, r.Error, want)
		}
	}
}

func TestTypedInputIsRefused(t *testing.T) {
	err := Serve(strings.NewReader("hello, is anybody there?\n"), io.Discard, nil)
	if err == nil || !strings.Contains(err.Error(), "not from the Python package") {
		t.Errorf("the error is %v", err)
	}
}
