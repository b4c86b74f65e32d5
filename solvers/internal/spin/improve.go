package spin

import (
	"math"

	"github.com/quench-mrf/quench/internal/buffer"
)

// maxPasses ends a descent that rounding has sent round in a circle.
const maxPasses = 1000

// Improver lowers the energy of spins. The zero value is ready, and reuses its memory.
type Improver struct {
	fields []float64
	seen   []bool
	region []int32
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
	for _, differ := range [...]int8{-1, 1} {
		seen := buffer.Resized(im.seen, len(spins))
		for v := range seen {
			seen[v] = spins[v]*other[v] != differ
		}
		im.seen = seen
		for root := range int32(len(spins)) {
			if !seen[root] {
				gain += im.crossRegion(g, spins, other, root)
			}
		}
	}
	return gain
}

func (im *Improver) crossRegion(g *Glass, spins, other []int8, root int32) float64 {
	region, differ, boundary := append(im.region[:0], root), spins[root]*other[root], 0.0
	im.seen[root] = true
	for next := 0; next < len(region); next++ {
		v := region[next]
		field := g.Field[v]
		to, j := g.Row(v)
		for i, u := range to {
			if spins[u]*other[u] != differ {
				field += j[i] * float64(spins[u])
			} else if !im.seen[u] {
				im.seen[u], region = true, append(region, u)
			}
		}
		boundary += field * float64(spins[v])
	}
	if im.region = region; boundary > 0 {
		for _, v := range region {
			spins[v] = -spins[v]
		}
	}
	return max(2*boundary, 0)
}
