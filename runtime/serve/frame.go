package serve

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/runtime/display"
)

// A frame starts with its call's number and its header's length, in four bytes each, and its payload's length in eight,
// all little-endian. The header is a JSON object.
const prefixBytes = 16

// request is the header of a frame from the client, with its payload. Each operation reads a few of the fields.
type request struct {
	Op        string
	Directory []byte
	Release   []int64
	Region    *region // where the payload is, if not in the frame
	Progress  string  // "line", "card", or empty for none

	Handle   int64
	Text     string
	Path     string
	Args     map[string]value
	Value    *value // a start, a labeling to evaluate, or an answer
	Solver   string
	Settings settings
	Names    []string // the variables of a notebook
	Sweep    *experiment
	Training *training
	Plots    struct{ Anytime, Profile string }

	payload []byte
	err     error // why the call fails before it starts
}

// reply is the header of a frame to the client, with its payload.
type reply struct {
	Event       string `json:"event,omitempty"` // empty in the final frame
	Error       string `json:"error,omitempty"`
	Interrupted bool   `json:"interrupted,omitempty"`

	Name         string             `json:"name,omitempty"`
	Text         string             `json:"text,omitempty"`
	Instance     int                `json:"instance,omitempty"`
	Card         display.Bundle     `json:"card,omitempty"`
	Model        *modelReply        `json:"model,omitempty"`
	Result       *resultReply       `json:"result,omitempty"`
	Distribution *distributionReply `json:"distribution,omitempty"`
	Runs         *runsReply         `json:"runs,omitempty"`
	Fit          *fitReply          `json:"fit,omitempty"`
	payload      []byte
}

func readRequest(in io.Reader) (number uint32, r *request, err error) {
	var prefix [prefixBytes]byte
	if _, err := io.ReadFull(in, prefix[:]); err != nil {
		return 0, nil, err
	}
	// Text that someone types spells an absurd length.
	const maxPayload = 1 << 46
	headerBytes, payloadBytes := binary.LittleEndian.Uint32(prefix[4:]), binary.LittleEndian.Uint64(prefix[8:])
	if payloadBytes > maxPayload {
		return 0, nil, fmt.Errorf("the input is not from the Python package: it starts with %q", prefix)
	}
	header := make([]byte, headerBytes)
	if _, err := io.ReadFull(in, header); err != nil {
		return 0, nil, err
	}
	r = &request{payload: buffer.Bytes(make([]float64, (payloadBytes+7)/8))[:payloadBytes]} // aligned for numbers
	r.err = json.Unmarshal(header, r)
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](r.err); ok {
		r.err = fmt.Errorf("%s: the %s is out of range", strings.ToLower(strings.TrimPrefix(misfit.Field, "Settings.")), misfit.Value)
	}
	_, err = io.ReadFull(in, r.payload)
	return binary.LittleEndian.Uint32(prefix[:]), r, err
}

// send writes a frame. If the client has gone, the reader finds that out too.
func (s *server) send(number uint32, r reply) {
	header, _ := json.Marshal(r) // it holds only strings and integers
	var prefix [prefixBytes]byte
	binary.LittleEndian.PutUint32(prefix[:], number)
	binary.LittleEndian.PutUint32(prefix[4:], uint32(len(header)))
	binary.LittleEndian.PutUint64(prefix[8:], uint64(len(r.payload)))
	frame := slices.Concat(prefix[:], header, r.payload)
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = s.out.Write(frame)
}
