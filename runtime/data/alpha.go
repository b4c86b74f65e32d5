package data

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
)

// What an image holds beside its colours.

var errNoPalette = errors.New("it holds colours, and no palette, so it has no indexes")

// alphas returns the opacity of each pixel, on the scale of the image's colours.
func alphas(img image.Image) array.Array {
	bounds := img.Bounds()
	switch img := img.(type) {
	case *image.NRGBA:
		return everyFourth(img.Pix, img.Stride, bounds)
	case *image.RGBA:
		return everyFourth(img.Pix, img.Stride, bounds)
	}
	var mask draw.Image = image.NewAlpha(bounds)
	switch img.ColorModel().(type) {
	case color.Palette: // which cannot be compared
	default:
		if slices.Contains([]color.Model{color.Gray16Model, color.Alpha16Model, color.RGBA64Model, color.NRGBA64Model}, img.ColorModel()) {
			mask = image.NewAlpha16(bounds)
		}
	}
	draw.Draw(mask, bounds, img, bounds.Min, draw.Src)
	return colours(mask)
}

func everyFourth(pix []byte, stride int, bounds image.Rectangle) array.Array {
	a := array.New(bounds.Dy(), bounds.Dx())
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			a.Data[y*bounds.Dx()+x] = float64(pix[y*stride+4*x+3])
		}
	}
	return a
}

// indexes returns the position of each pixel's colour in the palette, or its grey.
func indexes(img image.Image) (array.Array, error) {
	if paletted, ok := img.(*image.Paletted); ok {
		return layout{depth: 1, samples: 1}.read(paletted.Pix, paletted.Stride, paletted.Rect), nil
	}
	if a := colours(img); len(a.Shape) == 2 {
		return a, nil
	}
	return array.Array{}, errNoPalette
}

// checkAlpha refuses to drop an alpha channel that holds the picture. That is so where all pixels have one colour, and in a
// drawing on a clear layer where strokes have the very colour that the clear pixels hide. A photograph that is cut out passes.
func checkAlpha(values, alpha []float64) error {
	const mostColoursOfDrawing = 16
	if len(alpha) == 0 || slices.Min(alpha) == slices.Max(alpha) {
		return nil
	}
	channels, opaque := len(values)/len(alpha), slices.Max(alpha)
	var shown, hidden [][]float64
	isUniform := true
	for pixel, opacity := range alpha {
		colour := values[pixel*channels:][:channels]
		isUniform = isUniform && slices.Equal(colour, values[:channels])
		switch opacity {
		case opaque:
			shown = withColour(shown, colour)
		case 0:
			hidden = withColour(hidden, colour)
		}
		if len(shown) > mostColoursOfDrawing || len(hidden) > 1 {
			return nil
		}
	}
	if isUniform || len(hidden) == 1 && hasColour(shown, hidden[0]) {
		return errors.New(`its picture lies in its alpha channel, since clear and opaque pixels have the same colour: read alpha("FILE") in place of the file, or save it on a background`)
	}
	return nil
}

func hasColour(list [][]float64, colour []float64) bool {
	return slices.ContainsFunc(list, func(other []float64) bool { return slices.Equal(other, colour) })
}

func withColour(list [][]float64, colour []float64) [][]float64 {
	if hasColour(list, colour) {
		return list
	}
	return append(list, colour)
}
