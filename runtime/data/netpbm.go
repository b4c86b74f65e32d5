package data

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"strconv"

	"github.com/quench-mrf/quench/dsl/array"
)

// decodeNetpbm reads PGM and PPM, in text or binary, and stretches the file's own white to 255 or 65535.
// Its indexes are the samples as they are.
func decodeNetpbm(content []byte, part Part) (array.Array, error) {
	kind, r := content[1], netpbmReader{rest: content[2:]}
	width, height, white := r.number(), r.number(), r.number()
	if r.err != nil {
		return array.Array{}, r.err
	}
	if white < 1 || white > 0xffff || width == 0 || height == 0 {
		return array.Array{}, fmt.Errorf("a size of %d × %d with a white of %d is not valid", width, height, white)
	}
	if err := checkPixels(width, height); err != nil {
		return array.Array{}, err
	}
	l, full := layout{depth: 1, samples: 1}, 0xff
	if kind == '3' || kind == '6' {
		l.samples = 3
	}
	if white > full {
		l.depth, full = 2, 0xffff
	}
	stride := width * l.samples * l.depth
	if len(r.rest) <= stride*height {
		return array.Array{}, io.ErrUnexpectedEOF
	}
	var a array.Array
	if kind >= '5' {
		raster := r.rest[1:]
		if bytes.HasPrefix(r.rest, []byte("\r\n")) && len(raster) == stride*height+1 { // a header typed on Windows
			raster = raster[1:]
		}
		a = l.read(raster, stride, image.Rect(0, 0, width, height))
	} else {
		a = newImage(height, width, l.samples)
		for i := range a.Data {
			a.Data[i] = float64(r.number())
		}
	}
	switch {
	case part == Alpha:
		return filledLike(array.New(height, width), float64(full)), r.err
	case part == Indexes && l.samples > 1:
		return a, errNoPalette
	}
	for i, sample := range a.Data {
		if sample > float64(white) {
			return array.Array{}, fmt.Errorf("the sample %v is above the file's white of %d", sample, white)
		}
		if white != full && part != Indexes {
			a.Data[i] = math.Round(sample * float64(full) / float64(white))
		}
	}
	return a, r.err
}

// decodePBM reads a bitmap, in text or binary, whose 1 is black. Its indexes are those bits.
func decodePBM(content []byte, part Part) (array.Array, error) {
	r := netpbmReader{rest: content[2:]}
	width, height := r.number(), r.number()
	if err := cmp.Or(r.err, checkPixels(width, height)); err != nil {
		return array.Array{}, err
	}
	isText, stride := content[1] == '1', (width+7)/8
	raster := r.rest[min(1, len(r.rest)):]
	if isText {
		raster, stride = bytes.Join(bytes.Fields(raster), nil), width
	}
	if len(raster) < stride*height {
		return array.Array{}, io.ErrUnexpectedEOF
	}
	if isText && len(bytes.Trim(raster[:stride*height], "01")) > 0 {
		return array.Array{}, errors.New("it has text where 0 or 1 should be")
	}
	a := array.New(height, width)
	for y := range height {
		row, from := a.Data[y*width:][:width], raster[y*stride:]
		if !isText {
			unpackBits(row, from, 1)
		}
		for x := range row {
			if isText {
				row[x] = float64(from[x] - '0')
			}
			if part == Values {
				row[x] = 0xff * (1 - row[x])
			}
		}
	}
	if part == Alpha {
		return filledLike(a, 0xff), nil
	}
	return a, nil
}

// decodePFM reads floats, the bottom row first. The sign of the scale gives their byte order, and its size is only a unit.
func decodePFM(content []byte, part Part) (array.Array, error) {
	const floatBytes = 4
	if part != Values {
		return array.Array{}, fmt.Errorf("it has no %s", part)
	}
	channels, r := map[byte]int{'f': 1, 'F': 3}[content[1]], netpbmReader{rest: content[2:]}
	width, height := r.number(), r.number()
	if err := cmp.Or(r.err, checkPixels(width, height)); err != nil {
		return array.Array{}, err
	}
	line, body, _ := bytes.Cut(bytes.TrimLeft(r.rest, " \t\r\n"), []byte("\n"))
	scale, err := strconv.ParseFloat(string(bytes.TrimSpace(line)), 64)
	stride := width * channels
	switch {
	case err != nil || scale == 0:
		return array.Array{}, errors.New("its header has no scale")
	case len(body) < height*stride*floatBytes:
		return array.Array{}, io.ErrUnexpectedEOF
	case len(body) > height*stride*floatBytes+len("\r\n"):
		return array.Array{}, errors.New("it has more bytes than its size needs")
	}
	body = body[:height*stride*floatBytes]
	if scale > 0 {
		swapBytes(body, floatBytes)
	}
	a := newImage(height, width, channels)
	for y := range height {
		npyElements["f4"].convert(a.Data[y*stride:][:stride], body[(height-1-y)*stride*floatBytes:])
	}
	return a, nil
}

// netpbmReader keeps its first error.
type netpbmReader struct {
	rest []byte
	err  error
}

func (r *netpbmReader) number() (n int) {
	for comment := false; len(r.rest) > 0 && (comment || r.rest[0] <= ' ' || r.rest[0] == '#'); r.rest = r.rest[1:] {
		comment = r.rest[0] == '#' || comment && r.rest[0] != '\n' && r.rest[0] != '\r'
	}
	if r.err == nil && len(r.rest) == 0 {
		r.err = io.ErrUnexpectedEOF
	} else if r.err == nil && r.rest[0]-'0' > 9 {
		r.err = errors.New("it has text where a whole number should be")
	}
	for ; len(r.rest) > 0 && r.rest[0]-'0' <= 9; r.rest = r.rest[1:] {
		n = min(10*n+int(r.rest[0]-'0'), math.MaxInt32)
	}
	return n
}
