package display

import (
	"fmt"
	"image"
	"image/color"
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
	// Low and High, if they differ, are the ends of the colour scale, so that several pictures can share one.
	Low, High float64
}

// Display implements Displayer.
func (p Picture) Display() (Bundle, error) { return show(p) }

func (p Picture) view() (view, error) {
	a := p.Array
	if err := a.Check(); err != nil {
		return view{}, fmt.Errorf("cannot show the array: %w", err)
	}
	if !finite(p.Low) || !finite(p.High) || p.Low > p.High {
		return view{}, fmt.Errorf("cannot show the array on a scale from %v to %v", p.Low, p.High)
	}
	text := describe(a)
	if len(a.Data) == 0 || len(a.Shape) < 2 || len(a.Shape) > 3 {
		return view{text: text}, nil
	}
	low, high := p.Low, p.High
	if low == high {
		if isColour(a) || isGrey(a) {
			return view{text, newBitmap(text, somePhotograph, func() image.Image { return resized(photograph(a)) })}, nil
		}
		low, high = extent(a.Data)
	}
	s := rampScale(viridis, low, high)
	if p.Low == p.High && !slices.ContainsFunc(a.Data, func(x float64) bool { return low < x && x < high }) {
		s.legend = nil // two values need no scale between them
		for _, value := range slices.Compact([]float64{low, high}) {
			s.legend = append(s.legend, legendEntry(s.colour(value), Number(value)))
		}
	}
	if slices.ContainsFunc(a.Data, func(x float64) bool { return !finite(x) }) {
		s.legend = append(s.legend, legendEntry(rgb(notFinite), "not finite"))
	}
	if len(a.Shape) == 3 {
		s.legend = append(s.legend, sliceNote(a.Shape, array.Axis{}))
	}
	picture := explained{newBitmap(text, someDrawing, func() image.Image {
		return paint(a.Shape, func(site int) color.NRGBA { return s.colour(a.Data[site]) })
	}), s.legend}
	if len(a.Shape) == 2 && len(a.Data) <= fewValues {
		return view{text, flow{picture, matrix(a)}}, nil
	}
	return view{text, picture}, nil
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
func shownSlices(shape []int) []int {
	if len(shape) == 2 {
		return []int{0}
	}
	positions := make([]int, min(shape[0], maxSlices))
	for i := range positions {
		positions[i] = (2*i + 1) * shape[0] / (2 * len(positions))
	}
	return positions
}

func sliceNote(shape []int, axis array.Axis) phrase {
	var names []string
	for _, position := range shownSlices(shape) {
		names = append(names, axis.Name(position))
	}
	return phrase{text: fmt.Sprintf("slices %s of %d", strings.Join(names, ", "), shape[0])}
}

// paint draws two axes, or slices of three from left to right. A site that has no colour is hatched. It skips sites where
// there are more than a picture has pixels, so its cost does not grow with the array.
func paint(shape []int, colour func(site int) color.NRGBA) *image.NRGBA {
	positions := shownSlices(shape)
	h, w := shape[len(shape)-2], shape[len(shape)-1]
	rows, columns := fit(h, w, min(smallSide, 800/len(positions)), largeSide/len(positions))
	const gap = 6
	img := image.NewNRGBA(image.Rect(0, 0, len(positions)*(columns+gap)-gap, rows))
	line := make([]color.NRGBA, columns)
	for k, z := range positions {
		for y := range rows {
			startsRow := y == 0 || y*h/rows != (y-1)*h/rows
			for x := range line {
				if startsRow {
					line[x] = colour((z*h+y*h/rows)*w + x*w/columns)
				}
				pixel := line[x]
				if pixel.A == 0 {
					pixel = hatching(x, y)
				}
				img.SetNRGBA(k*(columns+gap)+x, y, pixel)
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
