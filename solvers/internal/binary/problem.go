package binary

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// PollEvery is how many terms are built between looks at whether to stop.
const PollEvery = 1 << 14

// Pair is what is left of a pairwise term in normal form. See Term.
type Pair struct {
	U, V      int32
	One, Zero float64
}

// Problem is a binary energy in normal form. Pairs have finite costs, and so has one label of each variable.
type Problem struct {
	Unary    [][2]float64
	Attracts []Pair // submodular: they cost when their labels differ
	Repels   []Pair // they cost when their labels are the same
}

// Reset leaves n variables and no costs. It keeps the memory.
func (p *Problem) Reset(n int) {
	p.Unary = slices.Grow(p.Unary[:0], n)[:n]
	clear(p.Unary)
	p.Attracts, p.Repels = p.Attracts[:0], p.Repels[:0]
}

// AddUnary adds to the costs of v's labels.
func (p *Problem) AddUnary(v int32, zero, one float64) {
	costs := &p.Unary[v]
	costs[0] += zero
	costs[1] += one
}

// AddTerm adds a pairwise term.
func (p *Problem) AddTerm(u, v int32, t Term) {
	p.AddUnary(u, t.U[0], t.U[1])
	p.AddUnary(v, t.V[0], t.V[1])
	p.AddPair(u, v, &t)
}

// AddPair adds a pairwise term without its unary costs.
func (p *Problem) AddPair(u, v int32, t *Term) {
	switch {
	case t.Repels:
		p.Repels = append(p.Repels, Pair{u, v, t.One, t.Zero})
	case t.One > 0 || t.Zero > 0:
		p.Attracts = append(p.Attracts, Pair{u, v, t.One, t.Zero})
	}
}

// Load makes p the energy of a model that Accepts takes, without its constant and with the penalty for +Inf.
// It returns false if it is stopped.
func (p *Problem) Load(m *mrf.Model, penalty Penalty, stop func() bool) bool {
	p.Reset(m.NumVariables())
	for v := range int32(len(p.Unary)) {
		costs := m.Unary(v)
		p.Unary[v] = [2]float64{penalty.Soften(costs[0]), math.Inf(1)}
		if len(costs) == 2 {
			p.Unary[v][1] = penalty.Soften(costs[1])
		}
	}
	edges, tables := m.Edges(), m.Tables()
	p.Attracts = slices.Grow(p.Attracts, edges.Len())
	for e, u := range edges.U {
		if e%PollEvery == 0 && stop() {
			return false
		}
		t, weight := &tables[edges.Table[e]], edges.Weight[e]
		cost := func(row, col int32) float64 { return penalty.Soften(weight * t.At(row, col)) }
		row, col := t.Rows-1, t.Cols-1
		p.AddTerm(u, edges.V[e], Split(cost(0, 0), cost(0, col), cost(row, 0), cost(row, col)))
	}
	return true
}
