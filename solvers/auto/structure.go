package auto

import (
	"slices"

	"github.com/quench-mrf/quench/solvers/cluster"
	"github.com/quench-mrf/quench/solvers/exact"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/trws"
)

const (
	tinyLabelings  = 1 << 12
	imageVariables = 1000   // below this, trws's grid path does not repay its set-up
	smallVariables = 3000   // up to here a proof is worth most of the work
	denseProvable  = 128    // and up to here on a dense frustrated graph
	largeVariables = 10_000 // from here on, a search that is not linear in the model has little chance
	hugeVariables  = 100_000
	latticeDegree  = 7 // the mean number of neighbours up to which a graph counts as sparse
)

// wantsPresolve leaves out the models whose searches reduce them themselves, or would lose their structure.
func wantsPresolve(m *mrf.Model) bool { return !spin.Fits(m) && !isClustering(m) && !isImage(m) }

func isTiny(m *mrf.Model) bool {
	labelings := 1.0
	for _, count := range m.LabelCounts() {
		if labelings *= float64(count); labelings > tinyLabelings {
			return false
		}
	}
	return exact.Solver{}.Accepts(m) == nil
}

func isImage(m *mrf.Model) bool {
	return m.NumVariables() >= imageVariables && trws.IsGrid(m) && trws.Solver{}.Accepts(m) == nil
}

func isClustering(m *mrf.Model) bool { return !m.IsBinary() && cluster.Solver{}.Accepts(m) == nil }

// isSmoothing reports whether nearly every term only asks labels to agree, which is what expansion moves are for.
func isSmoothing(m *mrf.Model) bool {
	edges, others := m.Edges(), 0
	for e, index := range edges.Table {
		if table := &m.Tables()[index]; table.Kind == mrf.General || (table.Apart > table.Same) != (edges.Weight[e] > 0) {
			others++
		}
	}
	return !m.IsBinary() && 10*others <= edges.Len() && !slices.ContainsFunc(m.Potentials(), func(p mrf.Potential) bool {
		return p.Kind != mrf.Summed
	})
}

// hasBulkyTables reports whether conditional energies come from cliques, or from more tables than a cache holds.
func hasBulkyTables(m *mrf.Model) bool {
	const cachedEntries = 1 << 17
	entries := 0
	for _, table := range m.Tables() {
		entries += len(table.Values)
	}
	return !spin.Fits(m) && (m.NumCliques() > 0 || entries > cachedEntries)
}

func meanDegree(m *mrf.Model) float64 {
	return 2 * float64(m.Edges().Len()) / float64(m.NumVariables())
}

// passWork is roughly the nanoseconds of one pass over the model.
func passWork(m *mrf.Model) float64 {
	terms := m.NumVariables() + m.Edges().Len()
	for c := range int32(m.NumCliques()) {
		terms += len(m.Members(c))
	}
	return 10 * float64(terms) * float64(min(m.MaxLabels(), 32))
}
