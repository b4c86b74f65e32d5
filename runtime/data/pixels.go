package data

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"github.com/quench-mrf/quench/dsl/array"
)

// FromImage returns an image's pixels without alpha: [H, W] if it is grey, else [H, W, 3].
// They run 0..255, or 0..65535 in a 16-bit image. It refuses an image that would lose its picture with its alpha.
func FromImage(img image.Image) (array.Array, error) {
	a := colours(img)
	if opaque, ok := img.(interface{ Opaque() bool }); ok && opaque.Opaque() {
		return a, nil
	}
	return a, checkAlpha(a.Data, alphas(img).Data)
}

func colours(img image.Image) array.Array {
	bounds := img.Bounds()
	switch img := img.(type) {
	case *image.Gray:
		return layout{depth: 1, samples: 1}.read(img.Pix, img.Stride, bounds)
	case *image.Gray16:
		return layout{depth: 2, samples: 1}.read(img.Pix, img.Stride, bounds)
	case *image.Alpha:
		return layout{depth: 1, samples: 1}.read(img.Pix, img.Stride, bounds)
	case *image.Alpha16:
		return layout{depth: 2, samples: 1}.read(img.Pix, img.Stride, bounds)
	case *image.NRGBA:
		return layout{depth: 1, samples: 4}.read(img.Pix, img.Stride, bounds)
	case *image.NRGBA64:
		return layout{depth: 2, samples: 4}.read(img.Pix, img.Stride, bounds)
	case *image.RGBA:
		return layout{depth: 1, samples: 4, premultiplied: true}.read(img.Pix, img.Stride, bounds)
	case *image.RGBA64:
		return layout{depth: 2, samples: 4, premultiplied: true}.read(img.Pix, img.Stride, bounds)
	case *image.Paletted:
		return fromPalette(img)
	}
	var known draw.Image
	switch img.ColorModel() {
	case color.YCbCrModel, color.CMYKModel: // opaque, and draw has a fast path to RGBA
		known = image.NewRGBA(bounds)
	case color.GrayModel:
		known = image.NewGray(bounds)
	case color.Gray16Model:
		known = image.NewGray16(bounds)
	case color.RGBA64Model, color.NRGBA64Model:
		known = image.NewNRGBA64(bounds)
	default:
		known = image.NewNRGBA(bounds)
	}
	draw.Draw(known, bounds, img, bounds.Min, draw.Src)
	return colours(known)
}

// layout is how the samples of a row lie in memory.
type layout struct {
	depth         int // bytes in a sample, the high one first
	samples       int // in a pixel: grey; red, green and blue; or those and alpha
	premultiplied bool
}

func (l layout) read(pix []byte, stride int, bounds image.Rectangle) array.Array {
	height, width, channels := bounds.Dy(), bounds.Dx(), min(l.samples, 3)
	a := newImage(height, width, channels)
	sample := func(b []byte, i int) float64 {
		if l.depth == 1 {
			return float64(b[i])
		}
		return float64(uint16(b[2*i])<<8 | uint16(b[2*i+1]))
	}
	opaque := float64(int(1)<<(8*l.depth) - 1)
	for y := 0; y < height && width > 0; y++ {
		from, to := pix[y*stride:], a.Data[y*width*channels:][:width*channels]
		if l.samples < 4 {
			for i := range to {
				to[i] = sample(from, i)
			}
			continue
		}
		for x := range width {
			pixel := to[3*x : 3*x+3]
			pixel[0], pixel[1], pixel[2] = sample(from, 4*x), sample(from, 4*x+1), sample(from, 4*x+2)
			if alpha := sample(from, 4*x+3); l.premultiplied && alpha != opaque && alpha != 0 {
				for c := range pixel {
					pixel[c] = min(math.Round(pixel[c]*opaque/alpha), opaque)
				}
			}
		}
	}
	return a
}

func newImage(height, width, channels int) array.Array {
	return array.New(newShape(height, width, channels)...)
}

func newShape(height, width, channels int) []int {
	if channels == 1 {
		return []int{height, width}
	}
	return []int{height, width, channels}
}

// fromPalette gives colours, not indexes. An image is grey if its whole palette is.
func fromPalette(img *image.Paletted) array.Array {
	var palette [256][3]float64
	channels := 1
	for i, entry := range img.Palette[:min(len(img.Palette), len(palette))] {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		palette[i] = [3]float64{float64(c.R), float64(c.G), float64(c.B)}
		if c.R != c.G || c.R != c.B {
			channels = 3
		}
	}
	height, width := img.Rect.Dy(), img.Rect.Dx()
	a := newImage(height, width, channels)
	for y := 0; y < height && width > 0; y++ {
		for x, index := range img.Pix[y*img.Stride:][:width] {
			for c := range channels {
				a.Data[(y*width+x)*channels+c] = palette[index][c]
			}
		}
	}
	return a
}
