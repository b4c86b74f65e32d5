package local

// Where two variables exchange their labels, each single move meets the other's old label in the terms that they share,
// which the exchange does not. So its change is that of the two moves, corrected in those terms.

import "github.com/quench-mrf/quench/solvers/mrf"

// Pair is two variables with as many labels, and the terms that they share.
type Pair struct {
	First, Second int32
	Arcs          []Arc // from the first to the second
	cliques       []sharedClique
}

// sharedClique is the places of both variables in one clique.
type sharedClique struct{ first, second []mrf.Membership }

// NewPair returns a pair with the cliques that it shares. The caller adds the arcs, which one pass finds for all of a variable's pairs.
func (p *Problem) NewPair(first, second int32) Pair {
	pair := Pair{First: first, Second: second}
	for own, other := p.Places(first), p.Places(second); len(own) > 0 && len(other) > 0; {
		switch {
		case own[0].Clique < other[0].Clique:
			own = own[1:]
		case own[0].Clique > other[0].Clique:
			other = other[1:]
		default:
			shared := sharedClique{firstRun(own), firstRun(other)}
			pair.cliques = append(pair.cliques, shared)
			own, other = own[len(shared.first):], other[len(shared.second):]
		}
	}
	return pair
}

// ExchangeDelta returns the change in energy if the pair exchanged their labels.
func (s *State) ExchangeDelta(pair *Pair) float64 {
	p, a, b := s.p, s.labels[pair.First], s.labels[pair.Second]
	change := s.Delta(pair.First, b) + s.Delta(pair.Second, a)
	for _, arc := range pair.Arcs {
		change += p.ArcCost(arc, b, a) + p.ArcCost(arc, a, b) - p.ArcCost(arc, b, b) - p.ArcCost(arc, a, a)
	}
	for _, shared := range pair.cliques {
		c := &s.cliques.all[shared.first[0].Clique]
		if c.values == nil {
			change += s.symbolicCorrection(pair, shared)
			continue
		}
		cost := func(step int) float64 { return p.soft.cost(c.weight * c.values[c.index+step]) }
		first, second := int(b-a)*c.strides[shared.first[0].Position], int(a-b)*c.strides[shared.second[0].Position]
		change += cost(first+second) + cost(0) - cost(first) - cost(second)
		s.work += placeWork
	}
	return change
}

// symbolicCorrection returns by how much the first variable's move changes what the second's costs in one clique.
func (s *State) symbolicCorrection(pair *Pair, shared sharedClique) float64 {
	clique, a, b := s.p.model.Clique(shared.first[0].Clique), s.labels[pair.First], s.labels[pair.Second]
	moveFirst := func(label int32) {
		s.symbolicDelta(&clique, shared.first, pair.First, label, true)
		s.labels[pair.First] = label
	}
	alone := s.symbolicDelta(&clique, shared.second, pair.Second, a, false)
	moveFirst(b)
	together := s.symbolicDelta(&clique, shared.second, pair.Second, a, false)
	moveFirst(a)
	s.work += 4 * (placeWork + symbolicWork)
	return together - alone
}
