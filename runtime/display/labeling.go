package display

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

// MaxGraph is the most sites that a labeling may have and be drawn as a graph.
const MaxGraph = 200

// Labeling shows one variable of a result. Two axes make a picture, or a board with its labels written in if it is small,
// and three make slices. One axis is a plot if it is a chain, and a drawing if it is a small graph. The rest is a table.
// Only Values is needed.
type Labeling struct {
	Name   string
	Values array.Array  // the value of each site's label
	Labels []float64    // the values that a site may take; 0, 1, ... if there are only Names
	Names  []string     // the name of each of those
	Mask   []bool       // which sites exist
	Axes   []array.Axis // what each axis calls its positions
	Chain  bool         // one axis, whose terms join sites that lie close on it
	Edges  [][2]int     // for one axis of at most MaxGraph sites: the pairs of sites that a term joins
	// Vectors, where labels are vectors, has the components of each. Those are then the last axis of Values.
	Vectors [][]float64

	shared []float64 // the labels that this and the other variables of its set use
}

// Display implements Displayer.
func (l Labeling) Display() (Bundle, error) { return show(l) }

func (l Labeling) check() error {
	sites := len(l.Values.Data)
	if l.Mask != nil && len(l.Mask) != sites {
		return fmt.Errorf("its mask has %d sites, and its values %d", len(l.Mask), sites)
	}
	for _, e := range l.Edges {
		if min(e[0], e[1]) < 0 || max(e[0], e[1]) >= sites {
			return fmt.Errorf("it has the edge %v, but its sites run 0..%d", e, sites-1)
		}
	}
	return l.Values.Check()
}

func (l Labeling) view() (view, error) {
	if l.Vectors != nil {
		return l.vectorView()
	}
	if err := l.check(); err != nil {
		return view{}, fmt.Errorf("cannot show the labeling %s: %w", l.Name, err)
	}
	a, used := l.Values, l.used()
	text := l.text(used)
	switch rank := len(a.Shape); {
	case len(a.Data) == 0 || rank == 0:
		return view{text: text}, nil
	case rank == 2 && l.fitsBoard(used):
		s := l.scale(used, false)
		return view{text, l.explain(newDrawing(text, func() *scene.Scene { return l.drawBoard(used, s) }), nil)}, nil
	case rank == 2 || rank == 3:
		s := l.scale(used, false)
		picture := newBitmap(text, someDrawing, func() image.Image { return paint(a.Shape, l.siteColour(s)) })
		return view{text, l.explain(picture, append(s.legend, l.axesNote()...))}, nil
	case rank == 1 && l.Chain:
		return view{text, newDrawing(text, func() *scene.Scene { return l.drawChain(used) })}, nil
	case rank == 1 && len(a.Data) <= MaxGraph && len(l.Edges) > 0:
		s := l.scale(used, true)
		return view{text, l.explain(newDrawing(text, func() *scene.Scene { return l.drawGraph(s) }), s.legend)}, nil
	}
	return view{text, l.table()}, nil
}

// explain puts the variable's name and a legend under its picture.
func (l Labeling) explain(picture part, legend []phrase) part {
	if l.Name != "" {
		legend = append([]phrase{{text: l.Name, bold: true}}, legend...)
	}
	if len(l.Values.Shape) > 1 && slices.Contains(l.Mask, false) {
		legend = append(legend, phrase{text: "masked", swatch: framed(swatchSide, swatchSide, hatching)})
	}
	return explained{picture, legend}
}

// axesNote says which slices a picture shows, and how its axes run if they do not count from 0.
func (l Labeling) axesNote() (phrases []phrase) {
	shape := l.Values.Shape
	if len(shape) == 3 {
		phrases = append(phrases, sliceNote(shape, l.axis(0)))
	}
	for i, noun := range []string{"rows", "columns"} {
		if k := len(shape) - 2 + i; !l.axis(k).Plain() {
			phrases = append(phrases, phrase{text: noun + " " + l.axisRange(k)})
		}
	}
	return phrases
}

// siteColour gives a masked site no colour.
func (l Labeling) siteColour(s scale) func(site int) color.NRGBA {
	return func(site int) color.NRGBA {
		if !l.exists(site) {
			return color.NRGBA{}
		}
		return s.colour(l.Values.Data[site])
	}
}

func (l Labeling) exists(site int) bool { return l.Mask == nil || l.Mask[site] }

func (l Labeling) axis(k int) array.Axis {
	if k < len(l.Axes) {
		return l.Axes[k]
	}
	return array.Axis{}
}

// set returns the values that a site may take, or nil if they are not known.
func (l Labeling) set() []float64 {
	set := l.Labels
	if set == nil {
		for position := range l.Names {
			set = append(set, float64(position))
		}
	}
	return set
}

// used returns the labels of the sites that exist, in order.
func (l Labeling) used() []float64 { return distinctValues(l.Values.Data, l.Mask) }

// distinctValues returns the finite values that an optional mask keeps, once each and in order.
func distinctValues(values []float64, mask []bool) []float64 {
	seen := map[float64]bool{}
	var found []float64
	last := math.NaN()
	for i, x := range values {
		if x == last || mask != nil && !mask[i] || !finite(x) {
			continue
		}
		last = x
		if !seen[x] {
			seen[x], found = true, append(found, x)
		}
	}
	slices.Sort(found)
	return found
}

// label returns a value as the model writes it.
func (l Labeling) label(value float64) string {
	if l.Names == nil {
		return Number(value)
	}
	position := int(value)
	if l.Labels != nil && (position < 0 || position >= len(l.Labels) || l.Labels[position] != value) {
		position = slices.Index(l.Labels, value)
	}
	if position < 0 || position >= len(l.Names) {
		return Number(value)
	}
	return l.Names[position]
}
