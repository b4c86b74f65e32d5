package flow

import (
	"math"
	"slices"
)

// batch is how many edges of a Problem are asked for at a time.
const batch = 512

// samples is how many edges stand for a graph in a choice of method.
const samples = 64

// Arc has a positive capacity in one direction.
type Arc struct {
	From, To int32
	Capacity float64
	id       int32 // in a Graph
}

// Problem describes a network. Its functions are called from several goroutines, and more than once.
type Problem struct {
	Nodes, Edges int
	// Excess returns a node's source capacity less its sink capacity.
	Excess func(v int32) float64
	// Arcs appends those of a range of edges, at most two for each.
	Arcs func(arcs []Arc, from, to int) []Arc
}

// Form is what a sample of a problem's edges looks like.
type Form uint8

// The forms.
const (
	TwoWay    Form = iota // as in pictures and meshes, where the search of a Graph is usually the faster method
	Redundant             // two-way, but an arc and its reverse have separate edges, or a terminal is a node
	OneWay                // most arcs have no reverse in their own edge or an adjacent one, which suits a Network
)

// sample returns the ith of some edges that spread evenly and follow no period. The last edge is never one.
func sample(i, edges int) int {
	_, place := math.Modf(float64(i) * math.Phi)
	return int(place * float64(edges-1))
}

// Form samples the edges, of which there must be two.
func (p Problem) Form() Form {
	var own, near []Arc
	var held []int32
	single, paired, split, hasHub := 0, 0, 0, false
	for i := range samples {
		e := sample(i, p.Edges)
		own, near = p.Arcs(own[:0], e, e+1), p.Arcs(near[:0], max(e-1, 0), e+2)
		if len(own) == 0 {
			continue
		}
		for _, v := range []int32{own[0].From, own[0].To} {
			if math.IsInf(p.Excess(v), 0) {
				hasHub, held = hasHub || slices.Contains(held, v), append(held, v)
			}
		}
		switch {
		case len(own) == 2:
			paired++
		case slices.ContainsFunc(near, own[0].isReverseOf):
			split++
		default:
			single++
		}
	}
	switch {
	case single-paired-split > samples/2:
		return OneWay
	case split > samples/4 || hasHub:
		return Redundant
	}
	return TwoWay
}

func (a Arc) isReverseOf(b Arc) bool { return a.From == b.To && a.To == b.From }

// Build resets a graph to one with the same cuts, up to a constant. An arc shares an edge with its reverse
// if that comes just before it. Those of a node that infinite excess holds to a side become terminal capacities.
func (p Problem) Build(g *Graph) {
	g.Reset(p.Nodes, p.Edges)
	for v := range g.nodes {
		g.nodes[v].excess = p.Excess(int32(v))
	}
	arcs := make([]Arc, 0, 2*batch)
	var last Arc
	for e := 0; e < p.Edges; e += batch {
		for _, a := range p.Arcs(arcs, e, min(e+batch, p.Edges)) {
			switch from, to := g.nodes[a.From].excess, g.nodes[a.To].excess; {
			case from < -math.MaxFloat64 || to > math.MaxFloat64: // never cut
			case from > math.MaxFloat64:
				g.AddTerminal(a.To, a.Capacity, 0)
			case to < -math.MaxFloat64:
				g.AddTerminal(a.From, 0, a.Capacity)
			case a.isReverseOf(last):
				g.arcs[len(g.arcs)-1].residual += a.Capacity
			default:
				g.AddEdge(a.From, a.To, a.Capacity, 0)
				last = a
			}
		}
	}
}
