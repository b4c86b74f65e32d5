package mrf

import (
	"errors"
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
)

// jointKind is the kind Joint.
type jointKind struct{}

func (jointKind) check(p *Potential) (potentialFacts, error) {
	if len(p.Starts) == 0 || !allFinite(p.Starts) || p.Curves != nil || p.OfSums == nil {
		return potentialFacts{}, errors.New("needs a function, a finite start for each of its sums, of which there is one at least, and no curves")
	}
	return potentialFacts{}, nil
}

func (jointKind) cost(m *Model, c *Clique, labels []int32, scratch *CliqueScratch) float64 {
	p := &m.potentials[c.Potential]
	scratch.sums = buffer.Resized(scratch.sums, len(p.Starts))
	m.JoinedSums(c, labels, scratch.sums)
	cost := p.OfSums(scratch.sums)
	p.given.include(cost)
	if cost > math.Inf(-1) {
		return cost
	}
	if p.Invalid != nil {
		p.Invalid(scratch.sums, cost)
	}
	return math.Inf(1)
}

// sampleCosts takes each amount to be about 1, since a potential does not know its cliques.
func (jointKind) sampleCosts(p *Potential, members int) (costs []float64) {
	sums := make([]float64, len(p.Starts))
	for i := range samplePoints + 1 {
		for bin, start := range p.Starts {
			sums[bin] = start + float64(members*i/samplePoints)
		}
		if cost := p.OfSums(sums); math.Abs(cost) <= math.MaxFloat64 {
			costs = append(costs, cost)
		}
	}
	return append(costs, 0)
}

func (jointKind) hardened(p *Potential) Potential {
	hard, soft := *p, p.OfSums
	hard.OfSums = func(sums []float64) float64 { return Times(math.Inf(1), soft(sums)) }
	return hard
}

// JoinsSums reports whether the cost depends only on the sums that Starts begins, so that a search may keep those up to date.
func (p *Potential) JoinsSums() bool { return p.Kind == Joint || p.IsGreatest() }

// JoinedSums fills in the sums of a clique whose potential joins them.
func (m *Model) JoinedSums(c *Clique, labels []int32, sums []float64) {
	m.BinSums(c, labels, sums)
	for bin, start := range m.potentials[c.Potential].Starts {
		sums[bin] += start
	}
}

// CostOfSums returns the cost of a potential that joins these sums. It may be NaN or -Inf at sums that no labeling has.
func (p *Potential) CostOfSums(sums []float64) float64 {
	if p.Kind == Greatest {
		return slices.Max(sums)
	}
	return p.OfSums(sums)
}
