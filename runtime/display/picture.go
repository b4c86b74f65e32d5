package display

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"

	"golang.org/x/image/draw"

	"github.com/quench-mrf/quench/dsl/array"
)

const (
	smallSide = 256  // a picture is enlarged by a whole factor, to at least this many pixels
	largeSide = 1024 // and reduced to this many
	maxSlices = 5
	fewValues = 64 // an array this small is printed in full
)

// Picture shows an array. [H, W, 3] is a colour photograph, in 0..255, 0..1 or 0..65535. [H, W] is drawn with a colour
// scale, or in grey if its values are whole numbers that span much of 0..255. Other arrays of three axes show as slices, and
// the rest as numbers.
type Picture struct {
	Array array.Array
}

// Display implements Displayer.
func (p Picture) Display() (Bundle, error) {
	a := p.Array
	if err := a.Check(); err != nil {
		return nil, fmt.Errorf("cannot show the array: %w", err)
	}
	text := describe(a)
	switch {
	case len(a.Data) == 0 || len(a.Shape) < 2 || len(a.Shape) > 3:
		return Bundle{MIMEText: text}, nil
	case isColour(a) || isGrey(a):
		return pictureBundle(photograph(a), text, "")
	}
	s := rampScale(extent(a.Data))
	b, err := pictureBundle(paint(a, s.colour), text, s.legend+sliceNote(a))
	if err == nil && len(a.Shape) == 2 && len(a.Data) <= fewValues {
		b[MIMEHTML] = sideBySide(b[MIMEHTML], matrix(a).HTML())
	}
	return b, err
}

func isColour(a array.Array) bool {
	if len(a.Shape) != 3 || a.Shape[2] != 3 {
		return false
	}
	low, high := extent(a.Data)
	return low > -high/2 && high <= 65535 || high == 0 && low == 0 // noise may push a photograph below zero
}

func isGrey(a array.Array) bool {
	low, high := extent(a.Data)
	return len(a.Shape) == 2 && len(a.Data) > fewValues && low >= 0 && high >= 128 && high <= 255 &&
		!slices.ContainsFunc(a.Data, func(x float64) bool { return x != math.Floor(x) })
}

func matrix(a array.Array) Table {
	var t Table
	for values := range slices.Chunk(a.Data, a.Shape[len(a.Shape)-1]) {
		row := make([]any, len(values))
		for i, x := range values {
			row[i] = rounded(x, 6)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// describe is an array's plain-text form: its numbers if they are few, and otherwise their range.
func describe(a array.Array) string {
	head := "array " + array.FormatShape(a.Shape)
	switch {
	case len(a.Data) == 0:
		return head
	case len(a.Shape) == 0:
		return Number(a.Data[0])
	case len(a.Data) <= fewValues:
		return head + "\n" + strings.TrimSuffix(matrix(a).Text(), "\n")
	}
	low, high := extent(a.Data)
	return fmt.Sprintf("%s, from %s to %s", head, rounded(low, 6), rounded(high, 6))
}

// photograph draws [H, W] in grey and [H, W, 3] in colour.
func photograph(a array.Array) *image.NRGBA {
	gain := 1.0
	if _, high := extent(a.Data); high <= 2 {
		gain = 255
	} else if high > 1024 {
		gain = 255 / max(high, 65535)
	}
	img := image.NewNRGBA(image.Rect(0, 0, a.Shape[1], a.Shape[0]))
	channels := array.Size(a.Shape[2:])
	for i := range a.Shape[0] * a.Shape[1] {
		for c := range 3 {
			if x := a.Data[i*channels+c%channels] * gain; x > 0 {
				img.Pix[4*i+c] = uint8(min(x, 255) + 0.5)
			}
		}
		img.Pix[4*i+3] = 255
	}
	return img
}

// shownSlices returns the positions along the first of three axes that are drawn.
func shownSlices(a array.Array) []int {
	if len(a.Shape) == 2 {
		return []int{0}
	}
	positions := make([]int, min(a.Shape[0], maxSlices))
	for i := range positions {
		positions[i] = (2*i + 1) * a.Shape[0] / (2 * len(positions))
	}
	return positions
}

func sliceNote(a array.Array) string {
	if len(a.Shape) == 2 {
		return ""
	}
	return fmt.Sprintf("&emsp;slices %s of %d", strings.Trim(array.FormatShape(shownSlices(a)), "[]"), a.Shape[0])
}

// paint draws an array of two axes, or slices of one of three from left to right. It skips sites where there are more
// than a picture has pixels, so its cost does not grow with the array.
func paint(a array.Array, colour func(float64) color.NRGBA) *image.NRGBA {
	positions := shownSlices(a)
	h, w := a.Shape[len(a.Shape)-2], a.Shape[len(a.Shape)-1]
	rows, columns := fit(h, w, min(smallSide, 800/len(positions)), largeSide/len(positions))
	const gap = 6
	img := image.NewNRGBA(image.Rect(0, 0, len(positions)*(columns+gap)-gap, rows))
	for k, z := range positions {
		for y := range rows {
			row := a.Data[(z*h+y*h/rows)*w:]
			for x := range columns {
				img.SetNRGBA(k*(columns+gap)+x, y, colour(row[x*w/columns]))
			}
		}
	}
	return img
}

// fit returns the size at which h by w sites are drawn.
func fit(h, w, small, large int) (rows, columns int) {
	side := max(h, w)
	if side > large {
		return max(h*large/side, 1), max(w*large/side, 1)
	}
	zoom := min((small+side-1)/side, large/side)
	return h * zoom, w * zoom
}

func resized(img image.Image) image.Image {
	size := img.Bounds().Size()
	rows, columns := fit(size.Y, size.X, smallSide, largeSide)
	if rows == size.Y && columns == size.X {
		return img
	}
	scaler := draw.NearestNeighbor
	if columns < size.X || rows < size.Y {
		scaler = draw.ApproxBiLinear
	}
	out := image.NewNRGBA(image.Rect(0, 0, columns, rows))
	scaler.Scale(out, out.Rect, img, img.Bounds(), draw.Src, nil)
	return out
}

// pictureBundle encodes a picture. The legend, if any, is HTML.
func pictureBundle(img image.Image, text, legend string) (Bundle, error) {
	if img.Bounds().Empty() {
		return Bundle{MIMEText: text}, nil
	}
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	if err := encoder.Encode(&file, paletted(resized(img))); err != nil {
		return nil, fmt.Errorf("cannot show the picture: %w", err)
	}
	b := Bundle{MIMEText: text, MIMEPNG: base64.StdEncoding.EncodeToString(file.Bytes())}
	if legend != "" {
		b[MIMEHTML] = imageTag(MIMEPNG, b[MIMEPNG], text) + small(legend)
	}
	return b, nil
}

// paletted indexes a picture that has few colours, as a labeling does: it then encodes several times faster and smaller.
func paletted(img image.Image) image.Image {
	source, ok := img.(*image.NRGBA)
	if !ok {
		return img
	}
	out := image.NewPaletted(source.Rect, nil)
	indexes := map[color.NRGBA]uint8{}
	var last color.NRGBA
	var index uint8
	for y := source.Rect.Min.Y; y < source.Rect.Max.Y; y++ {
		for x := source.Rect.Min.X; x < source.Rect.Max.X; x++ {
			if c := source.NRGBAAt(x, y); c != last || len(indexes) == 0 {
				if index, ok = indexes[c]; !ok {
					if len(indexes) == 256 {
						return img
					}
					index = uint8(len(indexes))
					indexes[c], out.Palette = index, append(out.Palette, c)
				}
				last = c
			}
			out.SetColorIndex(x, y, index)
		}
	}
	return out
}
