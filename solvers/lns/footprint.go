package lns

import (
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint { return treesearch.Footprint(m) }
