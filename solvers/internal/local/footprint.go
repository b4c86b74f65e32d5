package local

import (
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Footprint returns the memory of a Problem and one State.
func Footprint(m *mrf.Model, cached bool) mrf.Footprint {
	const perTable, perClique = 128, 100
	size := mrf.SizeOf(m)
	footprint := mrf.Fixed(size.EdgeList + size.Bytes(24, 32, 12) + perTable*len(m.Tables()) + perClique*size.Cliques)
	if size.TableEntries <= maxTransposed {
		footprint.Peak += 8 * size.TableEntries
	}
	if m.HasInf() { // tables are copied with a penalty in its place
		footprint.Peak += 8 * size.TableEntries
	}
	if cached && size.Labels <= maxCached {
		footprint.Peak += 8 * (size.Variables + size.Labels)
	}
	return footprint
}
