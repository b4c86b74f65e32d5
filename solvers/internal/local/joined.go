package local

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// joinedCost returns the cost of a clique that joins sums, when the members at these places go from one label to another.
// It takes time for each sum, and not for each member. The cost is NaN or -Inf where rounding has left its domain.
func (s *State) joinedCost(clique *mrf.Clique, run []mrf.Membership, old, label int32, commit bool) float64 {
	const dust = 1e-9 // of an amount, which is what rounding leaves of a sum that has lost all its members
	m, c := s.p.model, &s.cliques
	potential := &m.Potentials()[clique.Potential]
	sums := c.sums[c.all[run[0].Clique].at:][:len(potential.Starts)]
	if !commit {
		c.trial = append(c.trial[:0], sums...)
		sums = c.trial
	}
	add := func(place mrf.Membership, label int32, sign float64) {
		if bin, amount := m.Contribution(clique, int(place.Position), label); uint(bin) < uint(len(sums)) {
			sums[bin] += sign * amount
			if math.Abs(sums[bin]) < dust*math.Abs(amount) {
				sums[bin] = 0
			}
		}
	}
	for _, place := range run {
		add(place, old, -1)
		add(place, label, 1)
	}
	s.work += int64(len(sums))
	if !potential.IsGreatest() {
		s.work += functionWork
	}
	return clique.Weight * potential.CostOfSums(sums)
}
