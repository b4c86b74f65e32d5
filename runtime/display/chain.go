package display

import (
	"slices"

	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

// drawChain plots each site's label against its position. Masked sites leave gaps.
func (l Labeling) drawChain(used []float64) *scene.Scene {
	const width, mostDots, mostNames = 520.0, 100, 40
	sites := len(l.Values.Data)
	first := float64(l.axis(0).First)
	x := newAxis([]float64{first - 0.5, first + float64(sites) - 0.5}, false)
	x.whole = true
	x.name = func(position float64) string {
		if position < first || position >= first+float64(sites) {
			return ""
		}
		return l.axis(0).Name(int(position - first))
	}
	if l.axis(0).Names != nil && sites <= mostNames {
		for site := range sites {
			x.marked = append(x.marked, first+float64(site))
		}
	}

	levels := used
	if set := l.set(); len(set) <= smallSet && len(set) > 0 {
		levels = slices.Sorted(slices.Values(set))
	}
	low, high := extent(levels)
	y := newAxis([]float64{low - 0.3, high + 0.3}, false)
	y.whole, y.name = true, l.label
	height := 250.0
	if len(levels) <= smallSet && high-low < 2*smallSet || l.Names != nil && len(levels) <= mostNames {
		y.marked, height = levels, 80+20*max(float64(len(levels)), min(high-low, mostNames))
	}

	c := newChart(x, y, chartText{x: "site", y: l.Name}, width, height)
	var lines [][]scene.Point
	var centres []scene.Point
	continues := false
	for site, value := range l.Values.Data {
		if !l.exists(site) || !finite(value) {
			continues = false
			continue
		}
		if !continues {
			lines, continues = append(lines, nil), true
		}
		position, line := first+float64(site), &lines[len(lines)-1]
		end := c.point(position+0.5, value)
		if n := len(*line); n > 0 && (*line)[n-1].Y == end.Y {
			(*line)[n-1] = end
		} else {
			*line = append(*line, c.point(position-0.5, value), end)
		}
		if sites <= mostDots {
			centres = append(centres, c.point(position, value))
		}
	}
	for i := range lines {
		lines[i] = thinned(lines[i])
	}
	c.Add(scene.Stroke{Lines: lines, Colour: distinct(0), Width: 1.5}, scene.Dots{Centres: centres, Radius: 2.5, Colour: distinct(0)})
	return c.Scene
}
