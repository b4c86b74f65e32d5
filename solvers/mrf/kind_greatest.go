package mrf

import (
	"errors"
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
)

// greatestKind is the kind Greatest.
type greatestKind struct{}

func (greatestKind) check(p *Potential) (potentialFacts, error) {
	if len(p.Starts) == 0 || !allFinite(p.Starts) || p.Curves != nil {
		return potentialFacts{}, errors.New("needs a finite start for each of its sums, of which there is one at least, and no curves")
	}
	return potentialFacts{}, nil
}

func (greatestKind) cost(m *Model, c *Clique, labels []int32, scratch *CliqueScratch) float64 {
	p := &m.potentials[c.Potential]
	scratch.sums = buffer.Resized(scratch.sums, len(p.Starts))
	copy(scratch.sums, p.Starts)
	for position, v := range c.Members {
		if bin, amount := m.Contribution(c, position, labels[v]); uint(bin) < uint(len(scratch.sums)) {
			scratch.sums[bin] += amount
		}
	}
	if p.isHardened {
		return Times(math.Inf(1), slices.Max(scratch.sums))
	}
	return slices.Max(scratch.sums)
}

// sampleCosts takes each amount to be about 1, since a potential does not know its cliques.
func (greatestKind) sampleCosts(p *Potential, members int) []float64 {
	start := slices.Max(p.Starts)
	return []float64{start, start + 1, start + float64(members)}
}

func (greatestKind) hardened(p *Potential) Potential {
	return Potential{Name: p.Name, Kind: Greatest, Starts: p.Starts, isHardened: true}
}

// IsGreatest reports whether the cost is the greatest of the sums that Starts begins.
func (p *Potential) IsGreatest() bool { return p.Kind == Greatest && !p.isHardened }
