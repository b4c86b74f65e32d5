package submodular

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/internal/parallel"
)

// Class says whether a variable is known to be in the set, undecided, or known to be out.
type Class uint8

// The classes, in the order of rising X.
const (
	Low Class = iota
	Middle
	High
)

// Minor is a problem over some variables of another.
type Minor struct {
	Problem
	Variables []int32 // of the other problem

	index     []int32
	parts     []middlePart
	positions []int32 // of the Middle members of the term in hand
}

// Cut makes m the problem that remains of p when the Low variables are in the set and the High ones are out.
// Every base must be tight on the Low variables, and on those with the Middle ones. p has no Function.
func (m *Minor) Cut(p *Problem, classes []Class, threads int) {
	m.findMiddle(p, classes, threads)
	m.Variables, m.index = m.Variables[:0], buffer.Resized(m.index, len(p.X))
	constant, edges := p.Constant, 0
	for i := range m.parts {
		part := &m.parts[i]
		m.Variables, constant, edges = append(m.Variables, part.variables...), constant+part.low, edges+len(part.edges)
	}
	m.Reset(len(m.Variables))
	m.Constant, m.Edges = constant, slices.Grow(m.Edges, edges+edges/4)
	for i, v := range m.Variables {
		m.X[i], m.index[v] = p.X[v], int32(i)
	}
	for i := range m.parts {
		for _, e := range m.parts[i].edges {
			m.Edges = append(m.Edges, Edge{m.index[e.U], m.index[e.V], e.Out, e.In})
		}
	}
	for i := range m.parts {
		from, part := 0, &m.parts[i]
		for _, piece := range part.pieces {
			m.positions, from = part.positions[from:piece.end], piece.end
			m.cutTerm(p, piece, classes)
		}
	}
}

// middlePart is what one share of the variables, the edges and the terms leaves in the Middle.
type middlePart struct {
	low       float64 // the sum of X over the Low variables
	variables []int32
	edges     []Edge
	pieces    []piece
	positions []int32
}

// piece is a term with two Middle members or more.
type piece struct {
	term, low int32 // low counts its Low members
	end       int   // of its positions
}

func (m *Minor) findMiddle(p *Problem, classes []Class, threads int) {
	shares := 1 + p.Size()>>16
	m.parts = slices.Grow(m.parts[:0], shares)[:shares]
	parallel.For(threads, shares, func(_, share int) {
		old := &m.parts[share]
		part := middlePart{variables: old.variables[:0], edges: old.edges[:0], pieces: old.pieces[:0], positions: old.positions[:0]}
		for v, to := share*len(p.X)/shares, (share+1)*len(p.X)/shares; v < to; v++ {
			part.low += p.X[v] * [4]float64{Low: 1}[classes[v]&3]
			if classes[v] == Middle {
				part.variables = append(part.variables, int32(v))
			}
		}
		edges := p.Edges[share*len(p.Edges)/shares : (share+1)*len(p.Edges)/shares]
		for i := range edges {
			if e := &edges[i]; classes[e.U]&classes[e.V] == Middle {
				part.edges = append(part.edges, *e)
			}
		}
		for term, to := share*len(p.Terms)/shares, (share+1)*len(p.Terms)/shares; term < to; term++ {
			part.addTerm(p, int32(term), classes)
		}
		*old = part
	})
}

func (s *middlePart) addTerm(p *Problem, term int32, classes []Class) {
	members, _ := p.Of(&p.Terms[term])
	from, highs := len(s.positions), 0
	for position, v := range members {
		highs += int(classes[v] >> 1)
		if classes[v] == Middle {
			s.positions = append(s.positions, int32(position))
		}
	}
	if middles := len(s.positions) - from; middles > 1 {
		s.pieces = append(s.pieces, piece{term, int32(len(members) - middles - highs), len(s.positions)})
	} else {
		s.positions = s.positions[:from]
	}
}

// cutTerm adds the part of a term that lies on m.positions.
func (m *Minor) cutTerm(p *Problem, piece piece, classes []Class) {
	t := &p.Terms[piece.term]
	members, y := p.Of(t)
	part := Term{Kind: t.Kind, Scale: t.Scale, From: int32(len(m.Values))}
	switch t.Kind {
	case Count:
		if !m.cutCount(p.Costs(t)[piece.low:][:len(m.positions)+1]) {
			return
		}
	case Table:
		m.cutTable(p.Costs(t), members, classes)
	default:
		part.From = int32(len(m.Sums))
		m.cutSum(&p.Sums[t.From], members, classes)
	}
	if first, second := m.positions[0], m.positions[1]; len(m.positions) == 2 && t.Kind != Weighted {
		alone := m.Values[part.From+1 : len(m.Values)-1]
		out, in := t.Scale*alone[0]-y[first], t.Scale*alone[len(alone)-1]-y[second]
		m.Edges = append(m.Edges, Edge{m.index[members[first]], m.index[members[second]], max(out, 0), max(in, 0)})
		m.Values = m.Values[:part.From]
		return
	}
	part.At, part.Size = int32(len(m.Members)), int32(len(m.positions))
	m.Terms = append(m.Terms, part)
	for _, position := range m.positions {
		m.Members, m.Y = append(m.Members, m.index[members[position]]), append(m.Y, y[position])
	}
}

// cutCount reports false if what remains is linear, and so equals its base.
func (m *Minor) cutCount(costs []float64) bool {
	if isLinear(costs) {
		return false
	}
	for _, cost := range costs {
		m.Values = append(m.Values, cost-costs[0])
	}
	return true
}

// isLinear reports whether concave costs are a line, up to rounding.
func isLinear(costs []float64) bool {
	n := len(costs) - 1
	first, last := costs[0], costs[n]
	return costs[n/2]-(first+(last-first)*float64(n/2)/float64(n)) <= 1e-15*(math.Abs(first)+math.Abs(last))
}

func (m *Minor) cutTable(costs []float64, members []int32, classes []Class) {
	var masks [3]int
	for i, v := range members {
		masks[classes[v]] |= 1 << i
	}
	low, middle := masks[Low], masks[Middle]
	for set := 0; ; set = (set - middle) & middle {
		m.Values = append(m.Values, costs[low|set]-costs[low])
		if set == middle {
			return
		}
	}
}

func (m *Minor) cutSum(s *Sum, members []int32, classes []Class) {
	part := Sum{Weights: make([]float64, 0, len(m.positions))}
	var totals [3]float64
	for i, v := range members {
		totals[classes[v]] += s.Weights[i]
		if classes[v] == Middle {
			part.Weights = append(part.Weights, s.Weights[i])
		}
	}
	cost, low, end := s.Cost, totals[Low], totals[Low]+totals[Middle]
	if totals[High] == 0 {
		end = s.Total
	}
	first, last := cost(low), cost(end)
	part.Total = totals[Middle]
	part.Cost = func(sum float64) float64 {
		if sum >= totals[Middle] {
			return last - first
		}
		return cost(low+sum) - first
	}
	m.Sums = append(m.Sums, part)
}
