package display

// The layout is Fruchterman and Reingold's, "Graph drawing by force-directed placement", started from a circle so that
// it repeats. It costs O(n²) a round, which MaxGraph keeps to milliseconds.

import (
	"math"
	"math/cmplx"

	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

const maxDrawnEdges = 2000

// drawGraph draws the sites that exist as discs in their labels' colours, with their names where there is room.
func (l Labeling) drawGraph(s scale) *scene.Scene {
	const largestRadius, smallestNamed = 10.0, 9.0
	sites, labels, edges := l.unmaskedGraph()
	n := len(sites)
	if n > 8 && 3*len(edges) > n*(n-1) || len(edges) > maxDrawnEdges {
		edges = nil // so many lines would only fill the picture
	}
	side := min(120+38*math.Sqrt(float64(n)), 380)
	radius := min(largestRadius, side/4/math.Sqrt(float64(n)))
	font := scene.Font{Size: 10}
	named, beneath := radius >= smallestNamed, l.positionsWidth(0) > 2.2*largestRadius
	margin := scene.Point{X: largestRadius + 2, Y: largestRadius + 2}
	if named && beneath {
		margin = scene.Point{X: l.positionsWidth(0) / 2, Y: largestRadius + lineHeight}
	}
	drawn := &scene.Scene{Width: side + 2*margin.X, Height: side + 2*margin.Y}
	xs, ys := layOut(labels, edges)
	left, right := extent(xs)
	top, bottom := extent(ys)
	centres := make([]scene.Point, n)
	for i := range centres {
		centres[i] = scene.Point{X: margin.X + side*fraction(xs[i], left, right), Y: margin.Y + side*fraction(ys[i], top, bottom)}
	}
	lines := scene.Stroke{Colour: faded(screenInk, 0.6), Width: 1}
	for _, e := range edges {
		lines.Lines = append(lines.Lines, []scene.Point{centres[e[0]], centres[e[1]]})
	}
	drawn.Add(lines)
	for i, centre := range centres {
		colour := s.colour(labels[i])
		drawn.Add(scene.Dots{Centres: centres[i : i+1], Radius: radius, Colour: colour})
		name := scene.Text{At: centre, Text: l.axis(0).Name(sites[i]), Font: font, Anchor: scene.Middle}
		if beneath {
			name.At.Y += radius + font.Size + 1
		} else {
			name.At.Y, name.Colour = centre.Y+0.35*font.Size, legibleOn(colour)
		}
		if named {
			drawn.Add(name)
		}
	}
	return drawn
}

// unmaskedGraph returns the sites that exist, their labels, and the edges between them by their places in that list.
func (l Labeling) unmaskedGraph() (sites []int, labels []float64, edges [][2]int) {
	places := make([]int, len(l.Values.Data))
	for site, label := range l.Values.Data {
		if l.exists(site) {
			places[site], sites, labels = len(sites), append(sites, site), append(labels, label)
		}
	}
	for _, e := range l.Edges {
		if l.exists(e[0]) && l.exists(e[1]) {
			edges = append(edges, [2]int{places[e[0]], places[e[1]]})
		}
	}
	return sites, labels, edges
}

// layOut places sites so that neighbours lie close, and so do sites with one label.
func layOut(labels []float64, edges [][2]int) (xs, ys []float64) {
	const rounds = 150
	n := len(labels)
	ideal := 1 / math.Sqrt(float64(n))
	at := make([]complex128, n)
	for i := range at {
		at[i] = cmplx.Rect(1, 2*math.Pi*float64(i)/float64(n))
	}
	force := make([]complex128, n)
	pull := func(i, j int, strength float64) {
		f := (at[j] - at[i]) * complex(strength, 0)
		force[i], force[j] = force[i]+f, force[j]-f
	}
	for round := range rounds {
		for i := range at {
			force[i] = -at[i] // gravity keeps separate parts in view
			for j := range i {
				d := at[i] - at[j]
				strength := -ideal * ideal / (real(d)*real(d) + imag(d)*imag(d) + 1e-9)
				if edges == nil && labels[i] == labels[j] {
					strength += 10 / float64(n)
				}
				pull(i, j, strength)
			}
		}
		for _, e := range edges {
			pull(e[0], e[1], cmplx.Abs(at[e[0]]-at[e[1]])/ideal/2)
		}
		limit := 0.2 * float64(rounds-round) / rounds
		for i, f := range force {
			at[i] += f * complex(min(1, limit/(cmplx.Abs(f)+1e-12)), 0)
		}
	}
	for _, p := range at {
		xs, ys = append(xs, real(p)), append(ys, imag(p))
	}
	return xs, ys
}
