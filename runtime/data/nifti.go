package data

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/textfile"
)

// NIfTI volumes in one file, after nifti1.h and nifti2.h: a header, and voxels with the first axis running fastest.
// The axes keep the file's order, as in nibabel, so that voxel (i, j, k) is a[i, j, k].

const mostNIfTIAxes = 7

// nifti1 is the header of version 1, whose size is 348.
type nifti1 struct {
	Size                 int32
	_                    [35]byte
	DimInfo              uint8
	Dim                  [8]int16
	_                    [14]byte
	Type, Bits           int16
	_                    int16
	Spacing              [8]float32
	Offset, Slope, Inter float32
	_                    [3]byte
	Units                uint8
	_                    [128]byte
	QFormCode, SFormCode int16
	QForm                [6]float32
	SForm                [12]float32
	_                    [16]byte
	Magic                [4]byte
}

// nifti2 is the header of version 2, whose size is 540. It has the same fields, wider.
type nifti2 struct {
	Size                 int32
	Magic                [8]byte
	Type, Bits           int16
	Dim                  [8]int64
	_                    [24]byte
	Spacing              [8]float64
	Offset               int64
	Slope, Inter         float64
	_                    [152]byte
	QFormCode, SFormCode int32
	QForm                [6]float64
	SForm                [12]float64
	_                    int32
	Units                int32
	_                    [20]byte
	DimInfo              uint8
	_                    [15]byte
}

const (
	nifti1Bytes, nifti1Magic = 348, "n+1\x00"
	nifti2Bytes, nifti2Magic = 540, "n+2\x00\r\n\x1a\n"
	niftiExtensionFlag       = 4 // bytes between the header and the voxels
	niftiRGB, niftiRGBA      = 128, 2304
)

var niftiTypes = []struct {
	code int16
	kind string
}{{2, "u1"}, {4, "i2"}, {8, "i4"}, {16, "f4"}, {64, "f8"}, {256, "i1"}, {512, "u2"}, {768, "u4"}, {1024, "i8"}, {1280, "u8"}, {niftiRGB, "u1"}, {niftiRGBA, "u1"}}

func isNIfTI(content []byte) bool {
	return len(content) >= nifti1Bytes && (string(content[nifti1Bytes-4:nifti1Bytes]) == nifti1Magic || bytes.HasPrefix(content[4:], []byte(nifti2Magic)))
}

// Geometry is where the voxels of a NIfTI file lie in space.
type Geometry struct {
	header nifti2
	order  binary.ByteOrder
	shape  []int
}

func convertAll[To, From int16 | int64 | float32 | float64](to []To, from []From) {
	for i, x := range from {
		to[i] = To(x)
	}
}

func parseNIfTIHeader(content []byte) (*Geometry, error) {
	g := &Geometry{order: binary.LittleEndian}
	if size := g.order.Uint32(content); size != nifti1Bytes && size != nifti2Bytes {
		g.order = binary.BigEndian
	}
	h, size := &g.header, g.order.Uint32(content)
	var err error
	if size == nifti2Bytes {
		_, err = binary.Decode(content, g.order, h)
	} else {
		var old nifti1
		_, err = binary.Decode(content, g.order, &old)
		*h = nifti2{
			Size: old.Size, Type: old.Type, Offset: int64(old.Offset), Slope: float64(old.Slope), Inter: float64(old.Inter),
			QFormCode: int32(old.QFormCode), SFormCode: int32(old.SFormCode), Units: int32(old.Units), DimInfo: old.DimInfo,
		}
		convertAll(h.Dim[:], old.Dim[:])
		convertAll(h.Spacing[:], old.Spacing[:])
		convertAll(h.QForm[:], old.QForm[:])
		convertAll(h.SForm[:], old.SForm[:])
	}
	if err != nil || size != nifti1Bytes && size != nifti2Bytes || h.Dim[0] < 1 || h.Dim[0] > mostNIfTIAxes {
		return nil, errors.New("the NIfTI header is damaged or cut short")
	}
	for _, n := range h.Dim[1 : 1+h.Dim[0]] {
		g.shape = append(g.shape, int(n))
	}
	return g, checkSize(g.shape...)
}

// decodeNIfTI may change content.
func decodeNIfTI(content []byte, part Part) (array.Array, error) {
	g, err := parseNIfTIHeader(content)
	if err != nil {
		return array.Array{}, err
	}
	if part == Spacing {
		return g.spacing()
	}
	h := g.header
	var element npyElement
	for _, t := range niftiTypes {
		if t.code == h.Type {
			element = npyElements[t.kind]
		}
	}
	if element.size == 0 {
		return array.Array{}, fmt.Errorf("the voxels, of type %d, are complex, or of a width that cannot be read: save them as float32", h.Type)
	}
	channels := max(1, map[int16]int{niftiRGB: 3, niftiRGBA: 4}[h.Type])
	start, needed := max(h.Offset, int64(h.Size)+niftiExtensionFlag), array.Size(g.shape)*channels*element.size
	if start > int64(len(content)-needed) {
		return array.Array{}, fmt.Errorf("the shape %s needs %d bytes, but the file has %d: it is cut short", array.FormatShape(g.shape), needed, max(0, int64(len(content))-start))
	}
	body := content[start:][:needed]
	if g.order == binary.BigEndian {
		swapBytes(body, element.size)
	}
	if channels > 1 {
		strides := columnMajor(append([]int{channels}, g.shape...))
		return element.gather(body, append(g.shape, channels), append(strides[1:], 1)), nil
	}
	a := element.gather(body, g.shape, columnMajor(g.shape))
	isScaled := h.Slope != 0 && !math.IsNaN(h.Slope) && !math.IsInf(h.Slope, 0) && (h.Slope != 1 || h.Inter != 0)
	if isScaled {
		for i, x := range a.Data {
			a.Data[i] = float64(x*h.Slope) + h.Inter // not fused, so that every machine agrees
		}
	}
	return a, nil
}

func (g *Geometry) spacing() (array.Array, error) {
	a := array.New(len(g.shape))
	for axis := range a.Data {
		a.Data[axis] = math.Abs(g.header.Spacing[1+axis])
		if axis < spaceAxes && !(a.Data[axis] > 0) {
			return a, fmt.Errorf("the file gives no spacing along axis %d", axis+1)
		}
	}
	return a, nil
}

const spaceAxes = 3

// FindGeometry returns the geometry for an array that was computed from these files: that of the first NIfTI file with the same
// axes of space, passing over those that only have the identity. It is nil where there is none.
func FindGeometry(shape []int, files []string) (*Geometry, error) {
	inSpace := func(shape []int) []int { return append(slices.Clone(shape), 1, 1, 1)[:spaceAxes] }
	var found *Geometry
	for _, file := range files {
		if extension(file) != ".nii" {
			continue
		}
		content, err := textfile.Bytes(file)
		if err != nil {
			return nil, err
		}
		if !isNIfTI(content) {
			continue
		}
		g, err := parseNIfTIHeader(content)
		if err != nil {
			return nil, inFile(file, err)
		}
		if slices.Equal(inSpace(g.shape), inSpace(shape)) && (found == nil || found.isIdentity()) {
			found = g
		}
	}
	return found, nil
}

func (g *Geometry) isIdentity() bool {
	h := g.header
	if h.SFormCode > 0 {
		return h.SForm == [12]float64{0: 1, 5: 1, 10: 1}
	}
	return h.QForm == [6]float64{} && slices.Equal(h.Spacing[1:1+spaceAxes], []float64{1, 1, 1})
}

// encodeNIfTI writes version 1, unless the geometry came from version 2 or an axis is too long. A nil geometry is the identity.
func (g *Geometry) encodeNIfTI(w io.Writer, a array.Array) error {
	const aligned = 2
	h := nifti2{Spacing: [8]float64{1, 1, 1, 1, 1, 1, 1, 1}, SFormCode: aligned, SForm: [12]float64{0: 1, 5: 1, 10: 1}}
	if g != nil {
		h = g.header
	}
	kind := narrowest(a.Data, "u1", "i2", "i4", "f4")
	for _, t := range slices.Backward(niftiTypes) {
		if t.kind == kind {
			h.Type = t.code
		}
	}
	h.Bits, h.Slope, h.Inter, h.Dim = int16(8*npyElements[kind].size), 1, 0, [8]int64{int64(len(a.Shape)), 1, 1, 1, 1, 1, 1, 1}
	for axis, n := range a.Shape {
		h.Dim[1+axis] = int64(n)
	}
	var header any = &h
	if h.Size == nifti2Bytes || slices.Max(a.Shape) > math.MaxInt16 {
		h.Size, h.Magic, h.Offset = nifti2Bytes, [8]byte([]byte(nifti2Magic)), nifti2Bytes+niftiExtensionFlag
	} else {
		header = h.narrowed()
	}
	head, err := binary.Append(nil, binary.LittleEndian, header)
	if err != nil {
		return err
	}
	return writeElements(w, append(head, make([]byte, niftiExtensionFlag)...), transposed(a).Data, kind)
}

func (h *nifti2) narrowed() *nifti1 {
	old := &nifti1{
		Size: nifti1Bytes, Magic: [4]byte([]byte(nifti1Magic)), Offset: nifti1Bytes + niftiExtensionFlag, Type: h.Type, Bits: h.Bits, Slope: 1,
		QFormCode: int16(h.QFormCode), SFormCode: int16(h.SFormCode), Units: uint8(h.Units), DimInfo: h.DimInfo,
	}
	convertAll(old.Dim[:], h.Dim[:])
	convertAll(old.Spacing[:], h.Spacing[:])
	convertAll(old.QForm[:], h.QForm[:])
	convertAll(old.SForm[:], h.SForm[:])
	return old
}
