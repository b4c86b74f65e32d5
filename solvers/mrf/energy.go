package mrf

import (
	"fmt"
	"math"
)

// Sum adds numbers and carries the rounding errors along (Knuth's two-sum), so that 1e18 does not swallow 1e-3.
// The zero value is 0.
type Sum struct{ total, lost float64 }

// Add adds x.
func (s *Sum) Add(x float64) { *s = s.plus(x) }

func (s Sum) plus(x float64) Sum {
	total := s.total + x
	added := total - s.total
	return Sum{total, s.lost + ((s.total - (total - added)) + (x - added))}
}

// Value returns the sum so far.
func (s *Sum) Value() float64 {
	if math.IsInf(s.total, 0) {
		return s.total
	}
	return s.total + s.lost
}

// Energy returns the energy of a labeling that CheckLabels accepts.
func (m *Model) Energy(labels []int32) float64 {
	energy, _ := m.Score(labels)
	return energy
}

// Score returns the energy, and the sum of the absolute costs that labels decide, which sets the scale of rounding errors.
func (m *Model) Score(labels []int32) (energy, magnitude float64) {
	total := tally{Sum: Sum{total: m.constant}}
	total = m.tallyCliques(m.tallyEdges(m.tallyUnaries(total, labels), labels), labels)
	return total.Value(), total.magnitude
}

// Parts is the energy of a labeling by kind of term, without the constant.
type Parts struct{ Unary, Pairwise, Clique float64 }

// Parts returns the energy of a labeling by kind of term.
func (m *Model) Parts(labels []int32) Parts {
	unary, pairwise, clique := m.tallyUnaries(tally{}, labels), m.tallyEdges(tally{}, labels), m.tallyCliques(tally{}, labels)
	return Parts{unary.Value(), pairwise.Value(), clique.Value()}
}

// tally is passed by value, which keeps it in registers.
type tally struct {
	Sum
	magnitude float64
}

func (t tally) plus(cost float64) tally { return tally{t.Sum.plus(cost), t.magnitude + math.Abs(cost)} }

func (m *Model) tallyUnaries(t tally, labels []int32) tally {
	for v, at := range m.unaryAt {
		t = t.plus(m.unary[at+int(labels[v])])
	}
	return t
}

func (m *Model) tallyEdges(t tally, labels []int32) tally {
	us := m.edges.U
	vs, tables, weights := m.edges.V[:len(us)], m.edges.Table[:len(us)], m.edges.Weight[:len(us)]
	for e, u := range us {
		t = t.plus(weights[e] * m.tables[tables[e]].At(labels[u], labels[vs[e]]))
	}
	return t
}

func (m *Model) tallyCliques(t tally, labels []int32) tally {
	var scratch CliqueScratch
	for c := range int32(m.NumCliques()) {
		t = t.plus(m.CliqueCost(c, labels, &scratch))
	}
	return t
}

// CheckLabels reports whether labels gives every variable one of its labels.
func (m *Model) CheckLabels(labels []int32) error {
	if len(labels) != len(m.counts) {
		return fmt.Errorf("the labeling has %d labels, but the model has %d variables", len(labels), len(m.counts))
	}
	for v, label := range labels {
		if label < 0 || label >= m.counts[v] {
			return fmt.Errorf("label %d of %s is outside 0..%d", label, m.VariableName(int32(v)), m.counts[v]-1)
		}
	}
	return nil
}

// CheapestLabels returns the labeling that the unary costs alone prefer. Ties go to the first label.
func (m *Model) CheapestLabels() []int32 {
	labels := make([]int32, len(m.counts))
	for v := range int32(len(labels)) {
		if !m.HasUnary(v) {
			continue
		}
		costs := m.Unary(v)
		best, least := 0, costs[0]
		for label, cost := range costs {
			if cost < least {
				best, least = label, cost
			}
		}
		labels[v] = int32(best)
	}
	return labels
}
