package vcycle

import (
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Footprint implements mrf.Estimator. The coarse levels together are up to twice the model, unless they unshare its tables.
func (s Solver) Footprint(m *mrf.Model) mrf.Footprint {
	size := mrf.SizeOf(m)
	s = s.chosenFor(m)
	footprint := mrf.FootprintOf(s.Inner, m)
	if s.usesSpins(m) {
		return footprint.Plus(spin.Footprint(m)).Plus(mrf.Fixed(size.Bytes(60, 44, 0)))
	}
	footprint = footprint.Plus(local.Footprint(m, s.Inner == nil)).Plus(mrf.Fixed(m.Bytes() + size.Bytes(60, 100, 20)))
	footprint.Peak += m.Bytes() + size.Bytes(60, 60, 60)
	if !sharingMatters(m) && !sharesLabels(m) {
		footprint.Peak += 4 * size.EdgeEntries
	}
	return footprint
}
