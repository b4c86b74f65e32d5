package data

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
)

// Nested JSON arrays of numbers. encoding/json would refuse the Infinity that Python writes, would box every number,
// and could not name the line of a ragged row.

// jsonReader keeps its first error.
type jsonReader struct {
	text []byte
	at   int
	err  error
}

func (r *jsonReader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = atLine(1+bytes.Count(r.text[:r.at], []byte{'\n'}), format, args...)
	}
}

// peek skips spaces, and returns 0 at the end.
func (r *jsonReader) peek() byte {
	for ; r.at < len(r.text); r.at++ {
		if r.text[r.at] > ' ' {
			return r.text[r.at]
		}
	}
	return 0
}

func (r *jsonReader) word() []byte {
	rest := r.text[r.at:]
	n := slices.IndexFunc(rest, func(c byte) bool { return c <= ' ' || c == ',' || c == ']' || c == '[' })
	if n < 0 {
		return rest
	}
	return rest[:max(n, 1)]
}

func (r *jsonReader) expected(what string) {
	switch r.peek() {
	case 0:
		r.fail("the file ends where %s should be: is it cut short?", what)
	case '{':
		r.fail("expected %s, but found an object: the file should hold only nested arrays of numbers", what)
	default:
		r.fail("expected %s, but found %.40q", what, r.word())
	}
}

// list calls item for each element of the array that comes next, and counts them.
func (r *jsonReader) list(item func()) (n int) {
	if r.peek() != '[' {
		r.expected("an array")
		return 0
	}
	for r.at++; r.err == nil && r.peek() != ']'; n++ {
		if item(); r.peek() == ',' {
			r.at++
		} else if r.peek() != ']' {
			r.expected(`"," or "]"`)
		}
	}
	if r.err == nil {
		r.at++
	}
	return n
}

// number also takes true, false, and a number in quotes.
func (r *jsonReader) number() float64 {
	r.peek()
	word := r.word()
	text := strings.Trim(string(word), `"`)
	value, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		var ok bool
		if value, ok = truthValue(text); !ok {
			r.expected("a number")
		}
	}
	r.at += len(word)
	return value
}

func (r *jsonReader) finish() error {
	if r.peek() != 0 {
		r.expected("the end of the file")
	}
	return r.err
}

func decodeJSON(text []byte) (array.Array, error) {
	r, a := &jsonReader{text: text}, array.Array{Shape: []int{}}
	for ; r.peek() == '['; r.at++ { // the first element shows how many axes there are
		a.Shape = append(a.Shape, -1)
	}
	if len(a.Shape) > maxAxes {
		r.fail("%d axes are over the limit of %d", len(a.Shape), maxAxes)
		return a, r.err
	}
	var read func(axis int)
	read = func(axis int) {
		if axis == len(a.Shape) {
			a.Data = append(a.Data, r.number())
			return
		}
		n := r.list(func() { read(axis + 1) })
		if a.Shape[axis] >= 0 && n != a.Shape[axis] {
			r.fail("this list has length %d, but those before it have length %d; only a sets param takes lists of different lengths", n, a.Shape[axis])
		}
		a.Shape[axis] = n
	}
	r.at = 0
	read(0)
	return a, r.finish()
}

func decodeJSONSets(text []byte) ([][]int, error) {
	r, sets := &jsonReader{text: text}, [][]int{}
	r.list(func() {
		set := []int{}
		r.list(func() {
			value := r.number()
			if set = append(set, int(value)); !isIndex(value) {
				r.fail("%v is not an index", value)
			}
		})
		sets = append(sets, set)
	})
	if err := r.finish(); err != nil {
		return nil, err
	}
	return sets, nil
}

// encodeJSON writes infinity as 1e999, which is valid JSON and which readers round to it.
func encodeJSON(w io.Writer, a array.Array) error {
	if slices.ContainsFunc(a.Data, math.IsNaN) {
		return errors.New("JSON cannot hold NaN: use .npy or .csv")
	}
	_, err := w.Write(append(appendJSON(nil, a.Shape, a.Data), '\n'))
	return err
}

func appendJSON(out []byte, shape []int, data []float64) []byte {
	switch {
	case len(shape) > 0:
	case math.IsInf(data[0], 1):
		return append(out, "1e999"...)
	case math.IsInf(data[0], -1):
		return append(out, "-1e999"...)
	default:
		return appendNumber(out, data[0])
	}
	out = append(out, '[')
	for i, size := 0, array.Size(shape[1:]); i < shape[0]; i++ {
		if i > 0 && len(shape) > 1 {
			out = append(out, ",\n"...)
		} else if i > 0 {
			out = append(out, ',')
		}
		out = appendJSON(out, shape[1:], data[i*size:])
	}
	return append(out, ']')
}
