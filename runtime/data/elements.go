package data

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/parallel"
)

// Numbers as binary files hold them. Their types go by NumPy's names: a kind, and a size in bytes.

// npyElement converts little-endian elements of one type.
type npyElement struct {
	size  int
	value func([]byte) float64
}

var npyElements = map[string]npyElement{
	"b1":  {1, func(b []byte) float64 { return float64(min(b[0], 1)) }},
	"u1":  {1, func(b []byte) float64 { return float64(b[0]) }},
	"i1":  {1, func(b []byte) float64 { return float64(int8(b[0])) }},
	"u2":  {2, func(b []byte) float64 { return float64(binary.LittleEndian.Uint16(b)) }},
	"i2":  {2, func(b []byte) float64 { return float64(int16(binary.LittleEndian.Uint16(b))) }},
	"u4":  {4, func(b []byte) float64 { return float64(binary.LittleEndian.Uint32(b)) }},
	"i4":  {4, func(b []byte) float64 { return float64(int32(binary.LittleEndian.Uint32(b))) }},
	"u8":  {8, func(b []byte) float64 { return float64(binary.LittleEndian.Uint64(b)) }},
	"i8":  {8, func(b []byte) float64 { return float64(int64(binary.LittleEndian.Uint64(b))) }},
	"f2":  {2, halfFloat},
	"f4":  {4, singleFloat},
	"f8":  {8, doubleFloat},
	"f16": {16, extendedFloat},
}

// convert fills values from the first elements of body.
func (e npyElement) convert(values []float64, body []byte) {
	for i := range values {
		values[i] = e.value(body[i*e.size:])
	}
}

// elementsInJob is enough work for a thread to be worth its start.
const elementsInJob = 1 << 16

func (e npyElement) decode(body []byte, shape ...int) array.Array {
	a := array.New(shape...)
	parallel.For(0, (len(a.Data)+elementsInJob-1)/elementsInJob, func(_, job int) {
		from := job * elementsInJob
		e.convert(a.Data[from:min(from+elementsInJob, len(a.Data))], body[from*e.size:])
	})
	return a
}

// gather is the function gather, for elements that are still bytes.
func (e npyElement) gather(body []byte, shape, strides []int) array.Array {
	return gatherRuns(0, shape, strides, func(run []float64, offset, stride int) {
		for i := range run {
			run[i] = e.value(body[(offset+i*stride)*e.size:])
		}
	})
}

func swapBytes(body []byte, size int) {
	if size == 1 {
		return
	}
	for element := range slices.Chunk(body, size) {
		slices.Reverse(element)
	}
}

func singleFloat(b []byte) float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
}
func doubleFloat(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }

func halfFloat(b []byte) float64 {
	bits := binary.LittleEndian.Uint16(b)
	sign, magnitude := uint32(bits>>15)<<31, uint32(bits&0x7fff)<<13
	if bits&0x7c00 == 0x7c00 {
		return float64(math.Float32frombits(sign | 0x7f800000 | magnitude))
	}
	return float64(math.Float32frombits(sign|magnitude)) * 0x1p112 // the difference of the exponents' biases
}

// extendedFloat reads the 80-bit long double of x86, which is padded to 16 bytes.
func extendedFloat(b []byte) float64 {
	mantissa, top := binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint16(b[8:])
	if top&0x7fff == 0x7fff && mantissa<<1 != 0 {
		return math.NaN()
	}
	return math.Copysign(math.Ldexp(float64(mantissa), int(top&0x7fff)-16383-63), float64(int16(top)))
}

// narrowest returns the first of these types that holds every value exactly, or else f8.
func narrowest(values []float64, kinds ...string) string {
	low, high, whole, single := 0.0, 0.0, true, true
	for _, x := range values {
		low, high = min(low, x), max(high, x)
		whole, single = whole && isWhole(x), single && (float64(float32(x)) == x || math.IsNaN(x))
	}
	for _, kind := range kinds {
		span := math.Ldexp(1, 8*npyElements[kind].size)
		switch {
		case kind[0] == 'u' && whole && low >= 0 && high < span, kind[0] == 'i' && whole && low >= -span/2 && high < span/2, kind == "f4" && single:
			return kind
		}
	}
	return "f8"
}

// writeElements writes a head, and then the values in a little-endian type that holds them.
func writeElements(w io.Writer, head []byte, values []float64, kind string) error {
	if _, err := w.Write(head); err != nil {
		return err
	}
	const block, widest = 1 << 13, 8
	size, buffer := npyElements[kind].size, make([]byte, widest*(min(block, len(values))+1))
	for chunk := range slices.Chunk(values, block) {
		for i, x := range chunk {
			bits := uint64(int64(x))
			if kind[0] == 'f' && size == 4 {
				bits = uint64(math.Float32bits(float32(x)))
			} else if kind[0] == 'f' {
				bits = math.Float64bits(x)
			}
			binary.LittleEndian.PutUint64(buffer[i*size:], bits) // the next element overwrites what is too much
		}
		if _, err := w.Write(buffer[:len(chunk)*size]); err != nil {
			return err
		}
	}
	return nil
}
