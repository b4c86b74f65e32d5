package exact

import (
	"math/bits"

	"github.com/quench-mrf/quench/internal/memory"
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	tables := 8 << min(m.NumVariables()*bits.Len(uint(m.MaxLabels())), 40) // no elimination lists more than every labeling
	if tables >= memory.Small {
		tables = min(tables, treesearch.EliminationBytes())
	}
	return treesearch.Footprint(m).Plus(mrf.Optional(tables))
}
