package sos

import "math"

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
	positions []int32
}

// Cut makes m the problem that remains of p when the Low variables are in the set and the High ones are out.
// Every base must be tight on the Low variables, and on those with the Middle ones. p has no Function.
func (m *Minor) Cut(p *Problem, classes []Class) {
	m.Variables, m.index = m.Variables[:0], Resized(m.index, len(p.X))
	constant := p.Constant
	for from := 0; from < len(classes); from += 256 {
		part := 0.0
		for v := from; v < min(from+256, len(classes)); v++ {
			if classes[v] == Middle {
				m.index[v], m.Variables = int32(len(m.Variables)), append(m.Variables, int32(v))
			}
			part += p.X[v] * [4]float64{Low: 1}[classes[v]&3]
		}
		constant += part
	}
	m.Reset(len(m.Variables))
	m.Constant = constant
	for i, v := range m.Variables {
		m.X[i] = p.X[v]
	}
	for i := range p.Edges {
		if e := &p.Edges[i]; classes[e.U]&classes[e.V] == Middle {
			m.Edges = append(m.Edges, Edge{m.index[e.U], m.index[e.V], e.Out, e.In})
		}
	}
	for i := range p.Terms {
		t := &p.Terms[i]
		m.positions = m.positions[:0]
		for position, v := range p.Members[t.At : t.At+t.Size] {
			if classes[v] == Middle {
				m.positions = append(m.positions, int32(position))
			}
		}
		if len(m.positions) > 1 {
			m.cutTerm(p, t, classes)
		}
	}
}

// cutTerm adds the part of a term that lies on m.positions.
func (m *Minor) cutTerm(p *Problem, t *Term, classes []Class) {
	members, y := p.Of(t)
	part := Term{Kind: t.Kind, Scale: t.Scale, From: int32(len(m.Values))}
	switch t.Kind {
	case Count:
		if !m.cutCount(p.Costs(t), members, classes) {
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
func (m *Minor) cutCount(costs []float64, members []int32, classes []Class) bool {
	low := 0
	for _, v := range members {
		if classes[v] == Low {
			low++
		}
	}
	costs = costs[low : low+len(m.positions)+1]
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
		if totals[classes[v]] += s.Weights[i]; classes[v] == Middle {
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
