package data

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/lazy"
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
	if h.fortran {
		return h.element.gather(body, h.shape, columnMajor(h.shape)), nil
	}
	return h.element.decode(body, h.shape...), nil
}

// encodeNPY writes int64 if every element is whole, as labels are, and otherwise float64.
func encodeNPY(w io.Writer, a array.Array) error {
	kind, shape := narrowest(a.Data, "i8"), ""
	for _, n := range a.Shape {
		shape += strconv.Itoa(n) + ", "
	}
	header := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (%s), }", kind, shape)
	const alignment, before = 64, 10
	header += strings.Repeat(" ", alignment-1-(before+len(header))%alignment) + "\n"
	head := append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header...)
	return writeElements(w, head, a.Data, kind)
}
