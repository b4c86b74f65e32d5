package conformance

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// addConstraints adds rows of every sense and pairs that must differ. Most hold at one labeling, so most models are feasible.
func (g *generator) addConstraints() {
	planted := make([]int32, len(g.counts))
	for v, labels := range g.counts {
		planted[v] = g.rng.Int32N(labels)
	}
	for range 1 + g.rng.IntN(1+g.rng.IntN(g.Rows)) {
		g.addRow(planted)
	}
	const pairsPerConflict = 25
	for u := range int32(len(g.counts)) {
		for v := range u {
			if g.Density < 0 && planted[u] != planted[v] && g.rng.IntN(pairsPerConflict) == 0 {
				g.b.AddEdge(u, v, g.b.AddPotts(g.counts[u], g.counts[v], math.Inf(1), 0), 1)
			}
		}
	}
}

func (g *generator) addRow(planted []int32) {
	const counted, whole, signed, fractional = 0, 1, 2, 3
	style, activity := g.rng.IntN(4), 0.0
	var literals []mrf.Literal
	for v, own := range planted {
		for label := range g.counts[v] {
			if g.rng.Int32N(g.counts[v]+1) > 0 || style == counted && label != 1 {
				continue
			}
			amounts := [...]float64{counted: 1, whole: float64(1 + g.rng.IntN(30)), signed: float64(g.rng.IntN(21) - 10), fractional: g.rng.Float64()}
			literals = append(literals, mrf.Literal{Variable: int32(v), Label: label, Amount: amounts[style]})
			if label == own {
				activity += amounts[style]
			}
		}
	}
	if g.rng.IntN(4) == 0 {
		activity += 3 // which may leave nothing feasible
	}
	allowed := mrf.Span{Low: activity, High: activity}
	if style == fractional {
		allowed = mrf.Span{Low: activity - 0.01, High: activity + 0.01}
	}
	switch g.rng.IntN(4) {
	case 0:
		allowed.Low = math.Inf(-1)
	case 1:
		allowed.High = math.Inf(1)
	case 2:
		allowed.Low -= 2
	}
	g.b.AddConstraint("row", literals, allowed)
}
