package display

// The layout is Fruchterman and Reingold's, "Graph drawing by force-directed placement", started from a circle so that
// it repeats. It costs O(n²) a round, which MaxGraph keeps to milliseconds.

import (
	"fmt"
	"image/color"
	"math"
	"math/cmplx"
	"strings"
)

const maxDrawnEdges = 2000

// drawGraph draws sites as discs in their labels' colours.
func drawGraph(labels []float64, edges [][2]int, colour func(float64) color.NRGBA) (string, error) {
	n := len(labels)
	for _, e := range edges {
		if min(e[0], e[1]) < 0 || max(e[0], e[1]) >= n {
			return "", fmt.Errorf("cannot draw the edge %v: the sites run 0..%d", e, n-1)
		}
	}
	if n > 8 && 3*len(edges) > n*(n-1) || len(edges) > maxDrawnEdges {
		edges = nil // so many lines would only fill the picture
	}
	side := min(120+25*math.Sqrt(float64(n))*1.5, 380)
	radius := min(10, side/4/math.Sqrt(float64(n)))
	xs, ys := layOut(labels, edges)
	for _, axis := range [][]float64{xs, ys} {
		low, high := extent(axis)
		for i, x := range axis {
			axis[i] = 12 + (side-24)*fraction(x, low, high)
		}
	}
	var b strings.Builder
	b.WriteString(svgOpen(side, side) + `<path stroke="` + ink + `" stroke-opacity="0.6" d="`)
	for _, e := range edges {
		fmt.Fprintf(&b, "M%.1f %.1fL%.1f %.1f", xs[e[0]], ys[e[0]], xs[e[1]], ys[e[1]])
	}
	b.WriteString(`"/>`)
	for i, label := range labels {
		fmt.Fprintf(&b, `<circle cx="%.1f" cy="%.1f" r="%.1f" fill="%s"/>`, xs[i], ys[i], radius, css(colour(label)))
		if radius >= 9 {
			fmt.Fprintf(&b, `<text x="%.1f" y="%.1f" font-size="10" fill="#fff" text-anchor="middle">%d</text>`, xs[i], ys[i]+3.5, i)
		}
	}
	return b.String() + "</svg>", nil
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
