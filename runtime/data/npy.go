package data

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/lazy"
	"github.com/quench-mrf/quench/internal/parallel"
)

// NumPy's format (NEP 1): a magic string, a version, a Python dictionary, and the elements.

const npyMagic = "\x93NUMPY"

var (
	npyType    = lazy.Regexp(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]*)['"]|\[)`)
	npyOrder   = lazy.Regexp(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = lazy.Regexp(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	errNPYHead = errors.New("the .npy header is damaged or cut short")
)

type npyHeader struct {
	element            npyElement
	bigEndian, fortran bool
	shape              []int
}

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

func (e npyElement) decode(body []byte, shape ...int) array.Array {
	const block = 1 << 16
	a := array.New(shape...)
	parallel.For(0, (len(a.Data)+block-1)/block, func(_, job int) {
		for i := job * block; i < min((job+1)*block, len(a.Data)); i++ {
			a.Data[i] = e.value(body[i*e.size:])
		}
	})
	return a
}

func swapBytes(body []byte, size int) {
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

// isExtended tells x86's long doubles, whose leading bit is written out, from the 128-bit floats that share their name.
func isExtended(body []byte) bool {
	used, padded := false, false
	for b := range slices.Chunk(body, 16) {
		exponent := binary.LittleEndian.Uint16(b[8:]) & 0x7fff
		if (exponent != 0) != (b[7] >= 0x80) {
			return false
		}
		used, padded = used || exponent != 0, padded || b[15] != 0
	}
	return used || !padded
}

func parseNPYHeader(content []byte) (h npyHeader, body []byte, err error) {
	const versionAt, lengthAt = 6, 8
	if len(content) < lengthAt+4 {
		return h, nil, errNPYHead
	}
	start, length := lengthAt+2, int(binary.LittleEndian.Uint16(content[lengthAt:]))
	if content[versionAt] >= 2 {
		start, length = lengthAt+4, int(binary.LittleEndian.Uint32(content[lengthAt:]))
	}
	if start+length > len(content) {
		return h, nil, errNPYHead
	}
	text := string(content[start : start+length])
	descr, order, shape := npyType().FindStringSubmatch(text), npyOrder().FindStringSubmatch(text), npyShape().FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return h, nil, errNPYHead
	}
	var ok bool
	if h.element, ok = npyElements[descr[2]]; !ok {
		return h, nil, fmt.Errorf("the array holds %s, not real numbers", describeNPYType(descr[2]))
	}
	h.bigEndian, h.fortran, h.shape = descr[1] == ">", order[1] == "True", []int{}
	for _, word := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		n, err := strconv.Atoi(word)
		if err != nil || n > maxElements {
			return h, nil, fmt.Errorf("an axis of %.30s is over the limit of %d", word, maxElements)
		}
		h.shape = append(h.shape, n)
	}
	if len(h.shape) > maxAxes {
		return h, nil, fmt.Errorf("%d axes are over the limit of %d", len(h.shape), maxAxes)
	}
	return h, content[start+length:], nil
}

func describeNPYType(name string) string {
	if name == "" {
		return "records"
	}
	kinds := map[byte]string{'c': "complex numbers", 'O': "Python objects", 'U': "text", 'S': "text", 'M': "dates", 'm': "durations"}
	return cmp.Or(kinds[name[0]], fmt.Sprintf("the type %.20q", name))
}

// decodeNPY may change content.
func decodeNPY(content []byte) (array.Array, error) {
	h, body, err := parseNPYHeader(content)
	if err != nil {
		return array.Array{}, err
	}
	size, needed := h.element.size, float64(h.element.size)
	for _, n := range h.shape {
		needed *= float64(n)
	}
	if needed != float64(len(body)) {
		return array.Array{}, fmt.Errorf("the shape %s needs %.0f bytes, but the file has %d: it is cut short, or holds more than one array",
			array.FormatShape(h.shape), needed, len(body))
	}
	if h.bigEndian {
		swapBytes(body, size)
	}
	if size == 16 && !isExtended(body) {
		return array.Array{}, errors.New("these long doubles are not x86's, and the file does not say whose: save the array as float64")
	}
	a := h.element.decode(body, h.shape...)
	if !h.fortran {
		return a, nil
	}
	strides := make([]int, len(a.Shape))
	for axis := range strides {
		strides[axis] = array.Size(a.Shape[:axis])
	}
	return gather(a.Data, 0, a.Shape, strides), nil
}

// gather returns the array whose element at an index is data[offset + Σ index·strides].
func gather(data []float64, offset int, shape, strides []int) array.Array {
	a := array.New(shape...)
	index := make([]int, len(shape))
	for i := range a.Data {
		a.Data[i] = data[offset]
		for axis := len(shape) - 1; axis >= 0; axis-- {
			offset += strides[axis]
			if index[axis]++; index[axis] < shape[axis] {
				break
			}
			offset -= index[axis] * strides[axis]
			index[axis] = 0
		}
	}
	return a
}

// decodeNPZ reads a member of an archive. One that has a single member needs no name.
func decodeNPZ(content []byte, member string) (array.Array, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return array.Array{}, fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	var names []string
	for _, file := range archive.File {
		name := strings.TrimSuffix(file.Name, ".npy")
		if name == member || file.Name == member || member == "" && len(archive.File) == 1 {
			return decodeMember(file)
		}
		names = append(names, name)
	}
	switch {
	case len(names) == 0:
		return array.Array{}, errors.New("the archive is empty")
	case member == "":
		return array.Array{}, fmt.Errorf("the archive holds %s: choose one by adding :%s to the path", strings.Join(names, ", "), names[0])
	}
	return array.Array{}, fmt.Errorf("the archive has no array %s, only %s", member, strings.Join(names, ", "))
}

func decodeMember(file *zip.File) (array.Array, error) {
	var content bytes.Buffer
	reader, err := file.Open()
	if err == nil {
		defer reader.Close()
		content.Grow(int(min(file.UncompressedSize64, 1<<27)) + bytes.MinRead) // the size is only a claim
		_, err = io.Copy(&content, reader)
	}
	if err != nil {
		return array.Array{}, fmt.Errorf("the archive is damaged: %w", err)
	}
	if !bytes.HasPrefix(content.Bytes(), []byte(npyMagic)) {
		return array.Array{}, fmt.Errorf("%s in the archive is not a NumPy array", file.Name)
	}
	return decodeNPY(content.Bytes())
}

// encodeNPY writes int64 if every element is whole, as labels are, and otherwise float64.
func encodeNPY(w io.Writer, a array.Array) error {
	descr, bits := "<f8", math.Float64bits
	if allWhole(a.Data) {
		descr, bits = "<i8", func(x float64) uint64 { return uint64(int64(x)) }
	}
	shape := ""
	for _, n := range a.Shape {
		shape += strconv.Itoa(n) + ", "
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, shape)
	const alignment, before = 64, 10
	header += strings.Repeat(" ", alignment-1-(before+len(header))%alignment) + "\n"
	buffer := append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header...)
	if _, err := w.Write(buffer); err != nil {
		return err
	}
	for block := range slices.Chunk(a.Data, 1<<13) {
		buffer = buffer[:0]
		for _, x := range block {
			buffer = binary.LittleEndian.AppendUint64(buffer, bits(x))
		}
		if _, err := w.Write(buffer); err != nil {
			return err
		}
	}
	return nil
}

func allWhole(data []float64) bool {
	return !slices.ContainsFunc(data, func(x float64) bool { return !isWhole(x) })
}
