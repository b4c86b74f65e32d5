package display

import (
	"fmt"
	"image"
	"image/color"
	"math"
)

var (
	// screenInk has a contrast above 4 on both white and near black, so one picture serves light and dark themes.
	screenInk = color.NRGBA{0x7a, 0x7a, 0x7a, 255}
	paperInk  = color.NRGBA{A: 255}
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

func css(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

func mix(a, b color.NRGBA, t float64) color.NRGBA {
	channel := func(x, y uint8) uint8 { return uint8(float64(x)*(1-t) + float64(y)*t + 0.5) }
	return color.NRGBA{channel(a.R, b.R), channel(a.G, b.G), channel(a.B, b.B), 255}
}

// legibleOn returns black or white, for text on a colour.
func legibleOn(c color.NRGBA) color.NRGBA {
	if luma := 0.299*float64(c.R) + 0.587*float64(c.G) + 0.114*float64(c.B); luma > 140 {
		return rgb(0x000000)
	}
	return rgb(0xffffff)
}

// In CIELAB, any two of the first twelve are over 30 apart, and any two of all over 24.
var distinctColours = [...]uint32{
	0x3b82d6, 0xee8a1d, 0x2fa66a, 0xdc4c4c, 0x8b4fd8, 0x1fb0c0, 0xe377c2, 0xb5b522, 0x8c564b, 0x25357f, 0xf5dfa0, 0x1d5c4a,
	0xdebede, 0x7e7e3e, 0x7e1e5e, 0x5efe9e, 0xfe9e9e, 0x5e5e7e, 0x9edebe, 0xbe9efe, 0x5e9e1e, 0x9e5e1e, 0xbe1e5e, 0x3ebefe,
	0x1e5e1e, 0x9ede7e, 0xbe9e7e, 0x7e1e1e, 0xfebe5e, 0x7e9ebe, 0x1edebe, 0x9e5e7e,
}

// distinct returns the i-th of an endless list of colours, of which the first are easy to tell apart.
func distinct(i int) color.NRGBA {
	if i >= 0 && i < len(distinctColours) {
		return rgb(distinctColours[i])
	}
	hash := uint32(i) * 2654435761
	hash = (hash ^ hash>>15) * 2246822519
	return mix(rgb(hash>>8), rgb(0xa0a0a0), 0.25)
}

// A ramp gives a colour to each number from 0 to 1.
type ramp func(t float64) color.NRGBA

// viridis runs from dark violet through green to yellow, growing steadily lighter.
func viridis(t float64) color.NRGBA {
	stops := [...]uint32{0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725}
	t = min(max(t, 0), 1) * float64(len(stops)-1)
	i := min(int(t), len(stops)-2)
	return mix(rgb(stops[i]), rgb(stops[i+1]), t-float64(i))
}

func greys(t float64) color.NRGBA { return mix(rgb(0x000000), rgb(0xffffff), min(max(t, 0), 1)) }

// hatching is the pixel of a place that has no colour, such as a masked site: thin lines, with the page between them.
func hatching(x, y int) color.NRGBA {
	const period = 6
	if (x+y)%period == 0 {
		return faded(screenInk, 0.6)
	}
	return color.NRGBA{}
}

// scale gives values their colours, and explains them.
type scale struct {
	colour func(value float64) color.NRGBA
	legend []phrase
}

const swatchSide = 12

// framed paints a sample of colour. Its frame shows even white and black on any page.
func framed(width, height int, pixel func(x, y int) color.NRGBA) image.Image {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			if image.Pt(x, y).In(img.Rect.Inset(1)) {
				img.SetNRGBA(x, y, pixel(x, y))
			} else {
				img.SetNRGBA(x, y, screenInk)
			}
		}
	}
	return img
}

func legendEntry(c color.NRGBA, text string) phrase {
	return phrase{text: text, swatch: framed(swatchSide, swatchSide, func(int, int) color.NRGBA { return c })}
}

const notFinite = 0xe02020

// rampScale spreads a ramp from low to high. What is not finite is red.
func rampScale(r ramp, low, high float64) scale {
	const barWidth, digits = 96, 4
	bar := framed(barWidth, swatchSide, func(x, _ int) color.NRGBA { return r(float64(x) / (barWidth - 1)) })
	lowText, highText := rounded(low, digits), rounded(high, digits)
	if lowText == highText || low == math.Floor(low) && high == math.Floor(high) {
		lowText, highText = Number(low), Number(high)
	}
	return scale{
		colour: func(value float64) color.NRGBA {
			if !finite(value) {
				return rgb(notFinite)
			}
			return r(fraction(value, low, high))
		},
		legend: []phrase{{text: lowText}, {swatch: bar, text: highText}},
	}
}

// fraction says how far value lies from low to high. Halves keep the differences from overflowing.
func fraction(value, low, high float64) float64 {
	if high/2 <= low/2 {
		return 0
	}
	return (value/2 - low/2) / (high/2 - low/2)
}

// extent returns the least and greatest finite value, or zeros if there is none.
func extent(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, x := range values {
		if finite(x) {
			low, high = min(low, x), max(high, x)
		}
	}
	if low > high {
		return 0, 0
	}
	return low, high
}
