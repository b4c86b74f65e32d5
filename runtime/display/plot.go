package display

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"strings"

	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

// Style says how a series is drawn.
type Style int

// The styles.
const (
	Line    Style = iota // points joined by straight lines
	Step                 // each value held until the next
	Scatter              // points alone
)

// Series is one curve or cloud of a plot. Points that the axes cannot hold, such as NaN, are left out.
type Series struct {
	Name   string
	X, Y   []float64 // a nil X counts 0, 1, ...
	Style  Style
	Dashed bool
	Spread []float64 // optional: each point gets a bar from Y - Spread to Y + Spread
}

// Plot draws series on shared axes.
type Plot struct {
	Title, XLabel, YLabel string
	LogX, LogY            bool
	Series                []Series
	Width, Height         int // in pixels, 96 to the inch, without the legend; 0 gives the usual size
}

// Display implements Displayer.
func (p Plot) Display() (Bundle, error) { return show(p) }

func (p Plot) view() (view, error) {
	const largest = 10_000
	if max(p.Width, p.Height) > largest {
		return view{}, fmt.Errorf("cannot plot %d by %d pixels: the limit is %d a side", p.Width, p.Height, largest)
	}
	series := make([]Series, len(p.Series))
	lines := []string{"plot: " + cmp.Or(p.Title, cmp.Or(p.YLabel, "y")+" against "+cmp.Or(p.XLabel, "x"))}
	for i, s := range p.Series {
		name := cmp.Or(s.Name, fmt.Sprint("series ", i+1))
		if s.X != nil && len(s.X) != len(s.Y) {
			return view{}, fmt.Errorf("cannot plot %s: it has %d values of x but %d of y", name, len(s.X), len(s.Y))
		}
		if s.Spread != nil && len(s.Spread) != len(s.Y) {
			return view{}, fmt.Errorf("cannot plot %s: it has %d spreads but %d values of y", name, len(s.Spread), len(s.Y))
		}
		series[i] = p.visible(s)
		low, high := extent(series[i].Y)
		lines = append(lines, fmt.Sprintf("  %s: %s, from %s to %s", name, plural(len(series[i].Y), "point"), rounded(low, 6), rounded(high, 6)))
	}
	p.Series = series
	text := strings.Join(lines, "\n")
	return view{text, newDrawing(text, p.draw)}, nil
}

// visible keeps the points that the axes can hold.
func (p Plot) visible(s Series) Series {
	kept := s
	kept.X, kept.Y, kept.Spread = nil, nil, nil
	for i, y := range s.Y {
		x := float64(i)
		if s.X != nil {
			x = s.X[i]
		}
		if drawable(x, p.LogX) && drawable(y, p.LogY) {
			kept.X, kept.Y = append(kept.X, x), append(kept.Y, y)
			if s.Spread != nil {
				kept.Spread = append(kept.Spread, s.Spread[i])
			}
		}
	}
	return kept
}

// bar returns the ends of a point's spread. An end that the axis cannot hold is left at the point.
func (s Series) bar(i int, log bool) (ends [2]float64) {
	for side, end := range [2]float64{s.Y[i] - s.Spread[i], s.Y[i] + s.Spread[i]} {
		ends[side] = s.Y[i]
		if drawable(end, log) {
			ends[side] = end
		}
	}
	return ends
}

func (p Plot) draw() *scene.Scene {
	var xs, ys []float64
	for _, s := range p.Series {
		xs, ys = append(xs, s.X...), append(ys, s.Y...)
		for i := range s.Spread {
			ends := s.bar(i, p.LogY)
			ys = append(ys, ends[:]...)
		}
	}
	width, height := float64(max(cmp.Or(p.Width, 520), 200)), float64(max(cmp.Or(p.Height, 300), 120))
	c := newChart(newAxis(xs, p.LogX), newAxis(ys, p.LogY), chartText{p.Title, p.XLabel, p.YLabel}, width, height)
	for i, s := range p.Series {
		points := make([]scene.Point, len(s.X))
		for k := range points {
			points[k] = c.point(s.X[k], s.Y[k])
		}
		c.Add(c.bars(s, distinct(i)), s.mark(points, distinct(i)))
	}
	c.legend(p.Series)
	return c.Scene
}

func (c chart) bars(s Series, colour color.NRGBA) scene.Stroke {
	const halfCap = 3
	bars := scene.Stroke{Colour: colour, Width: 1}
	for i := range s.Spread {
		ends := s.bar(i, c.y.log)
		low, high := c.point(s.X[i], ends[0]), c.point(s.X[i], ends[1])
		if low == high {
			continue
		}
		bars.Lines = append(bars.Lines, []scene.Point{low, high})
		for _, end := range []scene.Point{low, high} {
			bars.Lines = append(bars.Lines, []scene.Point{{X: end.X - halfCap, Y: end.Y}, {X: end.X + halfCap, Y: end.Y}})
		}
	}
	return bars
}

// legend names the series under the plot, which grows to hold it.
func (c chart) legend(series []Series) {
	const sampleWidth, gap = 20.0, 5.0
	left := math.Inf(1)
	for i, s := range series {
		if s.Name == "" {
			continue
		}
		size := sampleWidth + gap + slack*chartFont.Width(s.Name)
		if left+size > c.Width {
			left, c.Height = c.x.from, c.Height+lineHeight
		}
		sample := []scene.Point{{X: left, Y: c.Height - 8}, {X: left + sampleWidth, Y: c.Height - 8}}
		if s.Style == Scatter || len(s.Y) == 1 {
			sample = []scene.Point{{X: left + sampleWidth/2, Y: c.Height - 8}}
		}
		c.Add(s.mark(sample, distinct(i)), scene.Text{At: scene.Point{X: left + sampleWidth + gap, Y: c.Height - 4}, Text: s.Name, Font: chartFont})
		c.Width = max(c.Width, left+size)
		left += size + gutter
	}
}

// mark draws points in the style of the series. Its size is bounded by the pixels that it covers.
func (s Series) mark(points []scene.Point, colour color.NRGBA) scene.Mark {
	if s.Style == Scatter || len(points) == 1 {
		dots, drawn := scene.Dots{Radius: 3, Colour: faded(colour, 0.8)}, map[scene.Point]bool{}
		for _, p := range points {
			if spot := (scene.Point{X: math.Round(p.X / 2), Y: math.Round(p.Y / 2)}); !drawn[spot] {
				drawn[spot], dots.Centres = true, append(dots.Centres, p)
			}
		}
		return dots
	}
	var line []scene.Point
	for i, p := range thinned(points) {
		if s.Style == Step && i > 0 {
			line = append(line, scene.Point{X: p.X, Y: line[len(line)-1].Y})
		}
		line = append(line, p)
	}
	return scene.Stroke{Lines: [][]scene.Point{line}, Colour: colour, Width: 2, Dashed: s.Dashed}
}
