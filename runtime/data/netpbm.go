package data

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"math"

	"github.com/quench-mrf/quench/dsl/array"
)

// decodeNetpbm reads PGM and PPM, in text or binary, and stretches the file's own white to 255 or 65535.
func decodeNetpbm(content []byte) (array.Array, error) {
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
	for i, sample := range a.Data {
		if sample > float64(white) {
			return array.Array{}, fmt.Errorf("the sample %v is above the file's white of %d", sample, white)
		}
		if white != full {
			a.Data[i] = math.Round(sample * float64(full) / float64(white))
		}
	}
	return a, r.err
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
