package spin

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
)

// Replicas is the size of a Population.
const Replicas = 16

// Population is several labelings at once: bit r of a variable's entry is its label in replica r.
type Population []uint16

// Randomise makes every replica a random labeling of n variables.
func (p *Population) Randomise(n int, rng *rand.Rand) {
	*p = buffer.Resized(*p, n)
	for v := range *p {
		(*p)[v] = uint16(rng.Uint32())
	}
}

// Replica returns the spins of one replica, in the given memory where that suffices.
func (p Population) Replica(spins []int8, replica int) []int8 {
	spins = buffer.Resized(spins, len(p))
	for v, bits := range p {
		spins[v] = 1 - 2*int8(bits>>replica&1)
	}
	return spins
}

// Set gives the spins to each replica whose bit is in the mask.
func (p Population) Set(mask uint16, spins []int8) {
	for v, s := range spins {
		p[v] = p[v]&^mask | uint16(s>>1)&mask
	}
}

// Energies returns the energy of each replica, less that of the labeling with every spin up.
func (g *Glass) Energies(p Population) (energies [Replicas]float64) {
	// Terms are summed by which of eight replicas they are negated in, so that each costs two additions.
	var low, high [256]float64
	for v, bits := range p {
		low[uint8(bits)] += 2 * g.Field[v]
		high[bits>>8] += 2 * g.Field[v]
		to, j := g.Row(int32(v))
		for i, u := range to {
			differ := bits ^ p[u]
			low[uint8(differ)] += j[i]
			high[differ>>8] += j[i]
		}
	}
	for replica := 7; replica >= 0; replica-- {
		for rest := range 1 << replica {
			energies[replica] -= low[rest|1<<replica]
			energies[replica+8] -= high[rest|1<<replica]
			low[rest] += low[rest|1<<replica]
			high[rest] += high[rest|1<<replica]
		}
	}
	return energies
}

// Rank returns the replicas from the best to the worst.
func (g *Glass) Rank(p Population) (rank [Replicas]int) {
	energies := g.Energies(p)
	for replica := range rank {
		rank[replica] = replica
	}
	slices.SortStableFunc(rank[:], func(a, b int) int { return cmp.Compare(energies[a], energies[b]) })
	return rank
}
