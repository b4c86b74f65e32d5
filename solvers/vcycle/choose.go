package vcycle

import (
	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/hybrid"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// chosenFor fills in the options that are left to the model. Inner stays nil where short anneals are to do its work.
// Grouping stays empty where cuts are: there, cycles of Bonds make labelings, and Agreement merges them.
func (s Solver) chosenFor(m *mrf.Model) Solver {
	var cuts mrf.Solver
	switch {
	case isSmooth(m):
		cuts = expand.Solver{}
	case m.IsBinary() && m.NumCliques() > 0 && m.CheckSubmodular() == nil:
		cuts = hybrid.Solver{}
	}
	if s.Inner == nil {
		s.Inner = cuts
	}
	if s.Grouping == "" && cuts == nil {
		s.Grouping = Agreement
	}
	if s.Bins <= 0 {
		s.Bins = DefaultBins
	}
	return s
}

// isSmooth reports whether a model has many labels, unary costs, and only edges that draw labels together.
func isSmooth(m *mrf.Model) bool {
	edges, tables := m.Edges(), m.Tables()
	if edges.Len() == 0 || !sharesLabels(m) {
		return false
	}
	for e, index := range edges.Table {
		if table := &tables[index]; table.Rows != table.Cols || edges.Weight[e]*(table.At(0, table.Cols-1)-table.At(0, 0)) < 0 {
			return false
		}
	}
	for v := range int32(m.NumVariables()) {
		if m.HasUnary(v) {
			return true
		}
	}
	return false
}
