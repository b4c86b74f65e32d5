package display

import (
	"math"

	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

var chartFont = scene.Font{Size: smallFontSize}

// slack widens the room for a text, since a browser without our font or its like draws it wider.
const slack = 1.15

// chart is a scene with axes, a grid and their names, on which values can be placed.
type chart struct {
	*scene.Scene
	x, y axis
}

type chartText struct{ title, x, y string }

func newChart(x, y axis, text chartText, width, height float64) chart {
	const (
		nameRoom = 22.0 // beside or under the ticks, for the name of an axis
		tickGap  = 6.0
	)
	x.from, x.to, y.from, y.to = nameRoom, width-16, height-lineHeight-nameRoom, 8
	if text.title != "" {
		y.to = 28
	}
	for _, tick := range y.ticks() {
		x.from = max(x.from, nameRoom+slack*chartFont.Width(y.label(tick))+tickGap)
	}
	x.from = min(x.from, width/2)
	c := chart{&scene.Scene{Width: width, Height: height}, x, y}
	write := func(x, y float64, anchor scene.Anchor, text string) {
		c.Add(scene.Text{At: scene.Point{X: x, Y: y}, Text: text, Font: chartFont, Anchor: anchor})
	}
	grid := scene.Stroke{Colour: faded(screenInk, 0.22), Width: 1}
	free := 0.0 // where the next label may start
	for _, tick := range x.ticks() {
		at, label := x.pixel(tick), x.label(tick)
		grid.Lines = append(grid.Lines, []scene.Point{{X: at, Y: y.from}, {X: at, Y: y.to}})
		if half := slack * chartFont.Width(label) / 2; at-half >= free && at+half <= width {
			write(at, y.from+16, scene.Middle, label)
			free = at + half + tickGap
		}
	}
	for _, tick := range y.ticks() {
		at := y.pixel(tick)
		grid.Lines = append(grid.Lines, []scene.Point{{X: x.from, Y: at}, {X: x.to, Y: at}})
		write(x.from-tickGap, at+4, scene.End, y.label(tick))
	}
	middle := scene.Point{X: (x.from + x.to) / 2, Y: (y.from + y.to) / 2}
	write(middle.X, height-5, scene.Middle, text.x)
	c.Add(grid,
		scene.Stroke{Lines: [][]scene.Point{{{X: x.from, Y: y.to}, {X: x.from, Y: y.from}, {X: x.to, Y: y.from}}}, Width: 1},
		scene.Text{At: scene.Point{X: middle.X, Y: 16}, Text: text.title, Font: scene.Font{Size: 14, Bold: true}, Anchor: scene.Middle},
		scene.Text{At: scene.Point{X: 12, Y: middle.Y}, Text: text.y, Font: chartFont, Anchor: scene.Middle, Upward: true})
	return c
}

// point places values, to a quarter of a pixel.
func (c chart) point(x, y float64) scene.Point {
	return scene.Point{X: math.Round(4*c.x.pixel(x)) / 4, Y: math.Round(4*c.y.pixel(y)) / 4}
}

// thinned keeps four points of each longer run in one column of pixels, which draw the same line as all of them.
func thinned(points []scene.Point) []scene.Point {
	var kept []scene.Point
	for len(points) > 0 {
		low, high, n := points[0], points[0], 0
		for ; n < len(points) && math.Floor(points[n].X) == math.Floor(low.X); n++ {
			low.Y, high.Y = min(low.Y, points[n].Y), max(high.Y, points[n].Y)
		}
		if n <= 4 {
			kept = append(kept, points[:n]...)
		} else {
			kept = append(kept, points[0], low, high, points[n-1])
		}
		points = points[n:]
	}
	return kept
}
