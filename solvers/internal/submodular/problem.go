// Package submodular holds a binary submodular model as a sum of submodular set functions, together with a base of each.
//
// The set S holds the variables with label 1. Every term f is 0 on the empty set, and has a base y: y(S) ≤ f(S) for
// every S, with equality on the whole. The problem is kept in residual form,
//
//	energy(S) = Constant + X(S) + Σ_edges residual cut(S) + Σ_terms (f(S) - y(S)),
//
// so whoever changes a base changes X alike. Since only X can be negative, Constant + Σ min(X, 0) is always a lower
// bound, and it is the minimum for the best bases (Edmonds, "Submodular functions, matroids, and certain polyhedra").
package submodular

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Edge costs Out when U is in the set and V is not, and In when V is and U is not.
type Edge struct {
	U, V    int32
	Out, In float64
}

// Kind says how a term's costs are given.
type Kind uint8

// The kinds of term.
const (
	Count    Kind = iota // Scale × Values[From + the number of members in the set], which is concave
	Table                // Scale × Values[From + the set], with bit i for member i
	Weighted             // Sums[From]
	Function             // Oracles[From]
)

// Term is a submodular function of Size distinct variables, listed in Members from At on.
type Term struct {
	Scale          float64
	At, Size, From int32
	Kind           Kind
}

// Sum is a concave function of the sum of the positive weights of the members in the set.
type Sum struct {
	Weights []float64
	Total   float64
	Cost    func(sum float64) float64
}

// Problem is a sum of submodular functions in residual form.
type Problem struct {
	Constant float64
	X        []float64
	Edges    []Edge
	Terms    []Term
	Members  []int32
	Y        []float64 // the bases of the terms, laid out as Members
	Values   []float64
	Sums     []Sum
	Oracles  []*Oracle
	// Unbooked, unless it is nil, is a part of X that comes from valid changes of the bases which Edges and Y do not show.
	Unbooked []float64

	cleared int // how much of the memory of Y holds zeros
}

// Reset leaves n variables with unspecified X, and nothing else. It keeps the memory.
func (p *Problem) Reset(n int) {
	*p = Problem{
		X: buffer.ResizedDense(p.X, n), Edges: p.Edges[:0], Terms: p.Terms[:0], Members: p.Members[:0], Y: p.Y[:0],
		Values: p.Values[:0], Sums: p.Sums[:0], Oracles: p.Oracles[:0],
	}
}

// Fork makes p the problem of other with bases of its own, and with only the terms that keep accepts. The others
// remain as their bases in X, so p is nowhere above other. The two share memory: p must not be Reset.
func (p *Problem) Fork(other *Problem, keep func(*Term) bool) {
	x, y, edges, terms := p.X[:0], p.Y[:0], p.Edges[:0], p.Terms[:0]
	*p = *other
	p.X, p.Y, p.Edges, p.Terms = append(x, other.X...), append(y, other.Y...), append(edges, other.Edges...), terms
	for i := range other.Terms {
		if keep(&other.Terms[i]) {
			p.Terms = append(p.Terms, other.Terms[i])
		}
	}
}

// Size counts the numbers that a pass over the problem reads.
func (p *Problem) Size() int { return len(p.X) + len(p.Edges) + len(p.Members) }

// Of returns the members of a term and its base.
func (p *Problem) Of(t *Term) (members []int32, y []float64) {
	return p.Members[t.At : t.At+t.Size], p.Y[t.At : t.At+t.Size]
}

// Costs returns the unscaled values of a Count or a Table.
func (p *Problem) Costs(t *Term) []float64 {
	if t.Kind == Table {
		return p.Values[t.From:][:1<<t.Size]
	}
	return p.Values[t.From:][:t.Size+1]
}

// Height returns how far a Count or a Weighted term rises, halfway, above the line between its ends.
func (p *Problem) Height(t *Term) float64 {
	if t.Kind == Weighted {
		s := &p.Sums[t.From]
		return s.Cost(s.Total/2) - s.Cost(s.Total)/2
	}
	costs := p.Costs(t)
	return t.Scale * (costs[t.Size/2] - costs[t.Size]*float64(t.Size/2)/float64(t.Size))
}

// Bound returns the lower bound that the bases prove.
func (p *Problem) Bound() float64 { return p.Constant + NegativePart(p.X) }

// NegativePart returns Σ min(x, 0).
func NegativePart(x []float64) float64 {
	var sum mrf.Sum
	for chunk := range slices.Chunk(x, 64) {
		twice := 0.0
		for _, value := range chunk {
			twice += value - math.Abs(value)
		}
		sum.Add(twice / 2)
	}
	return sum.Value()
}

// reserve makes room for terms. It clears fresh memory too: a page that is read before it is written faults twice,
// and the second fault interrupts every other thread.
func (p *Problem) reserve(terms, members, threads int) {
	p.Terms, p.Members = buffer.Resized(p.Terms, terms)[:0], buffer.ResizedDense(p.Members, members)[:0]
	p.cleared = members
	y := buffer.ResizedDense(p.Y, members)
	parallel.Spans(threads, members, 1<<18, func(from, to int) { clear(y[from:to]) })
	p.Y = y[:0]
}

// addTerm, after reserve, adds a term with a base of zeros, and returns the base.
func (p *Problem) addTerm(t Term, members []int32) []float64 {
	t.At, t.Size = int32(len(p.Members)), int32(len(members))
	p.Terms, p.Members = append(p.Terms, t), append(p.Members, members...)
	if len(p.Members) <= p.cleared {
		p.Y = p.Y[:len(p.Members)]
	} else {
		p.Y = append(p.Y, make([]float64, len(members))...)
	}
	return p.Y[t.At:]
}

// Footprint returns the memory of a model's Problem, and of so many more bytes for each variable, edge and member.
func Footprint(m *mrf.Model, perVariable, perEdge, perMember int) mrf.Footprint {
	size := mrf.SizeOf(m)
	return mrf.Fixed(size.Bytes(16+perVariable, 24+perEdge, 12+perMember) + 24*size.Cliques)
}
