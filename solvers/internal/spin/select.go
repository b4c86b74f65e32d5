package spin

// Population annealing, after Hukushima and Iba, "Population annealing and its application to a spin glass", with
// truncation in place of weights: every so often, copies of the best replicas take the places of the worst. So the work
// of all the lanes goes into one result. A selection costs about ten sweeps.

import (
	"math/bits"
	"math/rand/v2"

	"github.com/quench-mrf/quench/solvers/internal/local"
)

const (
	// An anneal has at most so many selections, at least so many sweeps apart. More would leave the replicas no variety.
	mostSelections, selectionSweeps = 200, 40
	// culled is how many replicas a selection replaces.
	culled = Replicas / 4
)

// AnnealSelecting is Anneal with selection. The replicas end nearly alike.
func (a *Annealer) AnnealSelecting(g *Glass, layout *Layout, p Population, schedule local.Schedule, sweeps int, rng *rand.Rand, spend func(int64)) {
	stretch := max(sweeps/mostSelections, selectionSweeps)
	for from := 0; from < sweeps; from += stretch {
		if from > 0 {
			p.cull(g.Rank(p))
			spend(2 * g.Size())
		}
		a.run(layout, p, cooling{schedule, sweeps}, from, min(from+stretch, sweeps), rng, spend)
	}
}

func (p Population) cull(rank [Replicas]int) {
	for i, good := range rank[:culled] {
		bad := rank[Replicas-1-i]
		for v, labels := range p {
			p[v] = labels&^(1<<bad) | labels>>good&1<<bad
		}
	}
}

// IsCompact reports whether every variable is a few couplings from the first, as in a random graph. Two labelings of such
// a glass differ in one large region. On a lattice they differ in many, and crossing them gains more than selecting.
func (g *Glass) IsCompact() bool {
	reached := make([]bool, g.Len())
	queue := append(make([]int32, 0, g.Len()), 0)
	reached[0] = true
	next := 0
	for range 2 * bits.Len(uint(g.Len())) {
		for end := len(queue); next < end; next++ {
			to, _ := g.Row(queue[next])
			for _, u := range to {
				if !reached[u] {
					reached[u], queue = true, append(queue, u)
				}
			}
		}
	}
	const nearlyAll = 0.9
	return float64(len(queue)) >= nearlyAll*float64(g.Len())
}
