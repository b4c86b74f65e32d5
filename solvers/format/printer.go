package format

import (
	"errors"
	"io"
	"math"
	"strconv"
)

// printer writes words with a space after each, but for the last on a line. It keeps its first error.
type printer struct {
	w      io.Writer
	buffer []byte
	err    error
}

func newPrinter(w io.Writer) *printer { return &printer{w: w} }

// room empties a full buffer, before a word, so that line can still take back the last space.
func (p *printer) room() []byte {
	if len(p.buffer) >= 1<<16 {
		_ = p.flush() // kept for the last flush
	}
	return p.buffer
}

func (p *printer) flush() error {
	if p.err == nil {
		_, p.err = p.w.Write(p.buffer)
	}
	p.buffer = p.buffer[:0]
	return p.err
}

// text adds no space.
func (p *printer) text(s string) *printer {
	p.buffer = append(p.room(), s...)
	return p
}

func (p *printer) integers(values ...int) *printer {
	for _, n := range values {
		p.buffer = append(strconv.AppendInt(p.room(), int64(n), 10), ' ')
	}
	return p
}

func (p *printer) list(values []int32) *printer {
	for _, n := range values {
		p.integers(int(n))
	}
	return p
}

// number writes the fewest digits that read back as x, and a whole number with no exponent.
func (p *printer) number(x float64) *printer {
	switch {
	case p.err == nil && (math.IsNaN(x) || math.IsInf(x, 1)): // from a Go function, or an overflow
		p.err = errors.New("a cost is NaN or -inf")
	case math.IsInf(x, -1): // toulbar2 cannot read -inf; this is -inf as a float64, and forbidden there too
		return p.text("-1e1000 ")
	case x == math.Trunc(x) && math.Abs(x) < 1<<53:
		return p.integers(int(x))
	}
	p.buffer = append(strconv.AppendFloat(p.room(), x, 'g', -1, 64), ' ')
	return p
}

func (p *printer) line() *printer {
	if n := len(p.buffer); n > 0 && p.buffer[n-1] == ' ' {
		p.buffer = p.buffer[:n-1]
	}
	p.buffer = append(p.buffer, '\n')
	return p
}
