package notebook

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/quench-mrf/quench/runtime"
	"github.com/quench-mrf/quench/runtime/display"
)

// recorder is the front end of one cell. It keeps the outputs, and prints their plain text as they come.
type recorder struct {
	stdout, stderr io.Writer

	mu      sync.Mutex
	outputs []*output
	ended   bool
}

type output struct {
	stream string
	text   strings.Builder
	data   display.Bundle
}

func (r *recorder) Stream(name, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if name == "stderr" {
		fmt.Fprint(r.stderr, text)
	} else {
		fmt.Fprint(r.stdout, text)
	}
	if r.ended {
		return
	}
	if n := len(r.outputs); n == 0 || r.outputs[n-1].stream != name {
		r.outputs = append(r.outputs, &output{stream: name})
	}
	r.outputs[len(r.outputs)-1].text.WriteString(text)
}

func (r *recorder) print(data display.Bundle) {
	if text := data.Text(); text != "" {
		fmt.Fprintln(r.stdout, text)
	}
}

// Display ignores an output with an id: that is live progress, which is gone when the cell ends.
func (r *recorder) Display(id string, data map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if id == "" {
		r.print(data)
		r.outputs = append(r.outputs, &output{data: data})
	}
}

func (r *recorder) Update(string, map[string]string) {}

func (r *recorder) Clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outputs = nil
}

func (r *recorder) Page(text string) { r.Stream("stdout", text+"\n") }

func (r *recorder) ReadLine() (string, error) { return "", io.EOF }

// finish returns the cell's outputs in nbformat, ending in its value or its error.
func (r *recorder) finish(count int, value display.Bundle, err error) []any {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	outputs := []any{}
	for _, o := range r.outputs {
		if o.stream != "" {
			outputs = append(outputs, object{"output_type": "stream", "name": o.stream, "text": split(o.text.String())})
		} else {
			outputs = append(outputs, object{"output_type": "display_data", "data": fromBundle(o.data), "metadata": object{}})
		}
	}
	if failure, ok := errors.AsType[*runtime.Error](err); ok {
		lines := strings.Split(strings.TrimRight(err.Error(), "\n"), "\n")
		return append(outputs, object{"output_type": "error", "ename": failure.Name(), "evalue": lines[0], "traceback": lines})
	}
	if value != nil {
		r.print(value)
		outputs = append(outputs, object{"output_type": "execute_result", "execution_count": count, "data": fromBundle(value), "metadata": object{}})
	}
	return outputs
}
