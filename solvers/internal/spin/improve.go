package spin

import (
	"math"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/internal/local"
)

// maxPasses ends a descent that rounding has sent round in a circle.
const maxPasses = 1000

// Improver lowers the energy of spins. The zero value is ready, and reuses its memory.
type Improver struct {
	fields    []float64
	crossover local.Crossover
}

// Descend flips single spins until none gains, and returns the gain.
func (im *Improver) Descend(g *Glass, spins []int8) (gain float64) {
	fields := buffer.Resized(im.fields, g.Len())
	im.fields = fields
	g.LocalFields(spins, fields)
	rounding := 0.0
	for _, field := range fields {
		rounding += math.Abs(field)
	}
	rounding *= 1e-13 / float64(len(fields))
	for pass, flipped := 0, true; flipped && pass < maxPasses; pass++ {
		flipped = false
		for v, s := range spins {
			if excess := float64(s) * fields[v]; excess > rounding {
				spins[v], gain, flipped = -s, gain+2*excess, true
				to, j := g.Row(int32(v))
				for i, u := range to {
					fields[u] -= 2 * float64(s) * j[i]
				}
			}
		}
	}
	return gain
}

// Cross flips each connected set of spins that differ from the other labeling's, if that gains. Then it does the same with
// the other's mirror image, which is as good where there are no fields. It returns the gain.
func (im *Improver) Cross(g *Glass, spins, other []int8) (gain float64) {
	for _, product := range [...]int8{-1, 1} { // of the two spins, where they count as different
		differs := im.crossover.Begin(len(spins))
		for v := range differs {
			differs[v] = spins[v]*other[v] == product
		}
		im.crossover.Run(func(v int32) float64 {
			field := g.Field[v]
			to, j := g.Row(v)
			for i, u := range to {
				if spins[u]*other[u] == product {
					im.crossover.Reach(u)
				} else {
					field += j[i] * float64(spins[u])
				}
			}
			return -2 * field * float64(spins[v])
		}, func(region []int32, change float64) {
			if change < 0 {
				gain -= change
				for _, v := range region {
					spins[v] = -spins[v]
				}
			}
		})
	}
	return gain
}
