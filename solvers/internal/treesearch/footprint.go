package treesearch

import (
	"github.com/quench-mrf/quench/internal/memory"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Footprint returns the memory of a model's network, and of the smaller networks that a search derives from it.
func Footprint(m *mrf.Model) mrf.Footprint {
	size := mrf.SizeOf(m)
	costs := 8 * (size.Labels + size.EdgeEntries + size.MemberLabels)
	network := costs + size.Bytes(100, 100, 100)
	return mrf.Footprint{Least: network, Peak: 2*network + size.Bytes(200, 450, 300)}
}

// EliminationBytes returns the most that the tables of an elimination take.
func EliminationBytes() int { return min(8*mostEntries, memory.Limit()/8) }

// tablesFit reports whether an elimination may hold so many entries.
func tablesFit(entries float64) bool {
	return 8*entries < memory.Small || 8*entries <= float64(EliminationBytes())
}
