package mrf

import (
	"errors"
	"math"

	"github.com/quench-mrf/quench/internal/buffer"
)

// functionKind is the kind Custom.
type functionKind struct{}

func (functionKind) check(p *Potential) (potentialFacts, error) {
	if p.Func == nil {
		return potentialFacts{}, errors.New("has no function")
	}
	return potentialFacts{}, nil
}

func (functionKind) cost(m *Model, c *Clique, labels []int32, scratch *CliqueScratch) float64 {
	scratch.on = buffer.Resized(scratch.on, len(c.Members))
	for position, v := range c.Members {
		bin, _ := m.Contribution(c, position, labels[v])
		scratch.on[position] = bin == 1
	}
	return m.potentials[c.Potential].Func(scratch.on)
}

func (functionKind) sampleCosts(p *Potential, members int) (costs []float64) {
	on := make([]bool, members)
	for i := range samplePoints + 1 {
		for position := range members * i / samplePoints {
			on[position] = true
		}
		costs = append(costs, p.Func(on))
	}
	return costs
}

func (functionKind) hardened(p *Potential) Potential {
	soft := p.Func
	return Potential{Name: p.Name, Kind: Custom, Func: func(on []bool) float64 { return Times(math.Inf(1), soft(on)) }}
}
