package display

import (
	"fmt"
	"image/color"
	"math"
	"strings"
)

// ink has a contrast above 4 on both white and near black, so one picture serves light and dark themes.
const ink = "#7a7a7a"

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

func css(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func mix(a, b color.NRGBA, t float64) color.NRGBA {
	channel := func(x, y uint8) uint8 { return uint8(float64(x)*(1-t) + float64(y)*t + 0.5) }
	return color.NRGBA{channel(a.R, b.R), channel(a.G, b.G), channel(a.B, b.B), 255}
}

// distinct returns the i-th of an endless list of colours that are easy to tell apart.
func distinct(i int) color.NRGBA {
	first := [...]uint32{0x3b82d6, 0xee8a1d, 0x2fa66a, 0xdc4c4c, 0x9a6bd0, 0x1fb0c0, 0xd76ab4, 0xa8a82a}
	if i >= 0 && i < len(first) {
		return rgb(first[i])
	}
	hash := uint32(i) * 2654435761
	hash = (hash ^ hash>>15) * 2246822519
	return mix(rgb(hash>>8), rgb(0xa0a0a0), 0.25)
}

// ramp runs from dark violet at 0 through green to yellow at 1, growing steadily lighter.
func ramp(t float64) color.NRGBA {
	stops := [...]uint32{0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725}
	t = min(max(t, 0), 1) * float64(len(stops)-1)
	i := min(int(t), len(stops)-2)
	return mix(rgb(stops[i]), rgb(stops[i+1]), t-float64(i))
}

// scale gives values their colours, and explains them.
type scale struct {
	colour func(value float64) color.NRGBA
	legend string // HTML
}

func swatch(c color.NRGBA, width int) string {
	return fmt.Sprintf(`<span style="display:inline-block;width:%dpx;height:10px;background-color:%s"></span>`, width, css(c))
}

// rampScale spreads the ramp from low to high. What is not finite is red.
func rampScale(low, high float64) scale {
	var bar strings.Builder
	for i := range 12 {
		bar.WriteString(swatch(ramp(float64(i)/11), 6))
	}
	return scale{
		colour: func(value float64) color.NRGBA {
			if !finite(value) {
				return rgb(0xe02020)
			}
			return ramp(fraction(value, low, high))
		},
		legend: rounded(low, 4) + " " + bar.String() + " " + rounded(high, 4),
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
