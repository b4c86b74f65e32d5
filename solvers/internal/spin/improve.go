package spin

// Chains of flips after Kernighan and Lin, "An Efficient Heuristic Procedure for Partitioning Graphs": from each variable,
// flip the best neighbour of what is flipped, and keep the best prefix. Invariant: the energy never rises.

import "math"

const (
	// chainPatience is how many flips a chain goes on without a new best.
	chainPatience = 3
	// chainDegree is the most couplings that a variable may have to be flipped uphill, or to offer its neighbours.
	chainDegree = 48
)

// Improver lowers the energy of spins. The zero value is ready, and reuses its memory.
type Improver struct {
	g      *Glass
	spins  []int8
	fields []float64
	work   int64

	settled  []bool
	mark     []int32 // the last chain in whose frontier a variable was
	chain    []int32
	frontier []int32
	chains   int32
}

// Improve flips single spins and, if asked, short chains, until none gains. It returns the gain and the work done.
func (im *Improver) Improve(g *Glass, spins []int8, chains bool) (gain float64, work int64) {
	n := g.Len()
	im.g, im.spins, im.work, im.chains = g, spins, int64(n+len(g.To)), 0
	im.fields, im.settled, im.mark = resized(im.fields, n), resized(im.settled, n), resized(im.mark, n)
	clear(im.settled)
	clear(im.mark)
	g.LocalFields(spins, im.fields)
	tolerance := 0.0
	for _, field := range im.fields {
		tolerance += 1e-12 * math.Abs(field) / float64(n)
	}
	for pass, gained := 0, true; gained && pass < 100; pass++ {
		gained = false
		for v := range int32(n) {
			if im.settled[v] {
				continue
			}
			im.settled[v] = true
			if change := im.try(v, chains, tolerance); change < 0 {
				gain, gained = gain-change, true
			}
		}
		im.work += int64(n)
	}
	return gain, im.work
}

func (im *Improver) change(v int32) float64 { return -2 * float64(im.spins[v]) * im.fields[v] }

func (im *Improver) flip(v int32) {
	im.spins[v] = -im.spins[v]
	step := 2 * float64(im.spins[v])
	to, j := im.g.Row(v)
	for i, u := range to {
		im.fields[u] += step * j[i]
	}
	im.work += int64(4 + len(to))
}

// try flips the best prefix of the chain from v, and returns the change in energy.
func (im *Improver) try(v int32, chains bool, tolerance float64) float64 {
	if !chains && im.change(v) >= -tolerance {
		return 0
	}
	im.chains++
	im.chain, im.frontier, im.mark[v] = im.chain[:0], im.frontier[:0], im.chains
	total, best, length := 0.0, 0.0, 0
	for v >= 0 {
		total += im.change(v)
		if total < best-tolerance {
			best, length = total, len(im.chain)+1
		} else if len(im.chain)-length >= chainPatience || im.g.Start[v+1]-im.g.Start[v] > chainDegree {
			break
		}
		im.flip(v)
		if im.chain = append(im.chain, v); !chains {
			break
		}
		v = im.nextInChain(v)
	}
	for _, u := range im.chain[length:] {
		im.flip(u)
	}
	for _, u := range im.chain[:length] {
		to, _ := im.g.Row(u)
		for _, w := range to {
			im.settled[w] = false
		}
	}
	return best
}

// nextInChain adds the neighbours of the last flip to the frontier, and takes out the best, or returns -1.
func (im *Improver) nextInChain(last int32) int32 {
	frontier := im.frontier
	if to, _ := im.g.Row(last); len(to) <= chainDegree && len(frontier) <= 4*chainDegree {
		for _, u := range to {
			if im.mark[u] != im.chains {
				im.mark[u], frontier = im.chains, append(frontier, u)
			}
		}
	}
	if len(frontier) == 0 {
		return -1
	}
	best, least := 0, math.Inf(1)
	for i, u := range frontier {
		if change := im.change(u); change < least {
			best, least = i, change
		}
	}
	next := frontier[best]
	frontier[best] = frontier[len(frontier)-1]
	im.frontier, im.work = frontier[:len(frontier)-1], im.work+int64(20+2*len(frontier))
	return next
}

// Cross flips each connected set of spins that differ from the other labeling's, if that gains. Then it does the same with
// the other's mirror image, which is as good where there are no fields. It returns the gain.
func (im *Improver) Cross(g *Glass, spins, other []int8) (gain float64) {
	for _, differ := range [...]int8{-1, 1} {
		seen := resized(im.settled, len(spins))
		for v := range seen {
			seen[v] = spins[v]*other[v] != differ
		}
		im.settled = seen
		for root := range int32(len(spins)) {
			if !seen[root] {
				gain += im.crossRegion(g, spins, other, root)
			}
		}
	}
	return gain
}

func (im *Improver) crossRegion(g *Glass, spins, other []int8, root int32) float64 {
	region, differ, boundary := append(im.chain[:0], root), spins[root]*other[root], 0.0
	im.settled[root] = true
	for next := 0; next < len(region); next++ {
		v := region[next]
		field := g.Field[v]
		to, j := g.Row(v)
		for i, u := range to {
			if spins[u]*other[u] != differ {
				field += j[i] * float64(spins[u])
			} else if !im.settled[u] {
				im.settled[u], region = true, append(region, u)
			}
		}
		boundary += field * float64(spins[v])
	}
	if im.chain = region; boundary > 0 {
		for _, v := range region {
			spins[v] = -spins[v]
		}
	}
	return max(2*boundary, 0)
}
