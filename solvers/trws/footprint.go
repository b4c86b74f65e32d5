package trws

import (
	"fmt"
	"math"

	"github.com/quench-mrf/quench/internal/memory"
	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/tables"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Footprint implements mrf.Estimator. A grid can do without the search in float64.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	general, plan := generalFootprint(m), newPlan(m)
	if plan == nil {
		return general
	}
	footprint := mrf.Fixed(plan.bytes())
	if mrf.Affords(m, general.Least) {
		footprint.Peak += general.Peak
	}
	return footprint
}

// generalFootprint counts each message twice, since momentum remembers the last ones.
func generalFootprint(m *mrf.Model) mrf.Footprint {
	size := mrf.SizeOf(m)
	footprint := local.Footprint(m, false).Plus(mrf.Fixed(16*dual.Size(m) + size.Bytes(28, 48, 48)))
	return footprint.Plus(mrf.Optional(16 * tables.HiddenLabels(m)))
}

// fitsGeneral says why a model's messages in float64 do not fit, or returns nil.
func fitsGeneral(m *mrf.Model) error {
	if size := dual.Size(m); size > math.MaxInt32 {
		return fmt.Errorf("its messages would hold %d costs, and the limit is %d", size, math.MaxInt32)
	}
	if need := generalFootprint(m).Least; !mrf.Affords(m, need) {
		return fmt.Errorf("its messages would take about %s of memory, and the limit leaves %s", memory.Format(need), memory.Format(mrf.MemoryLeft(m)))
	}
	return nil
}
