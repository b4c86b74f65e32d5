package cluster

import (
	"cmp"
	"slices"
)

// crossover takes from b each connected region in which it differs from a and costs less. The regions share no edge,
// so the child is at least as good as either parent (Tinós, Whitley and Chicano, "Partition crossover").
func (o *optimiser) crossover(g *graph, a, b []int32) []int32 {
	b = aligned(b, a, min(o.limit, g.size()))
	child, seen := slices.Clone(a), make([]bool, g.size())
	var region []int32
	for root := range int32(g.size()) {
		if seen[root] || a[root] == b[root] {
			continue
		}
		gain := 0.0
		region, seen[root] = append(region[:0], root), true
		for head := 0; head < len(region); head++ {
			v := region[head]
			for _, l := range g.of(v) {
				inside := a[l.to] != b[l.to]
				if inside && !seen[l.to] {
					region, seen[l.to] = append(region, l.to), true
				}
				if !inside || l.to > v {
					gain += l.pull * (isCut(a, v, l.to) - isCut(b, v, l.to))
				}
			}
		}
		for i := 0; gain > 0 && i < len(region); i++ {
			child[region[i]] = b[region[i]]
		}
	}
	o.work += int64(3*len(g.links) + 100*g.size())
	return child
}

func isCut(labels []int32, u, v int32) float64 {
	if labels[u] != labels[v] {
		return 1
	}
	return 0
}

// aligned renames the clusters of labels, within 0..limit-1, to those of the reference that they overlap most.
func aligned(labels, reference []int32, limit int) []int32 {
	type overlap struct {
		pair uint64
		size int
	}
	pairs := make([]uint64, len(labels))
	for v, label := range labels {
		pairs[v] = uint64(label)<<32 | uint64(reference[v])
	}
	slices.Sort(pairs)
	var overlaps []overlap
	for i, pair := range pairs {
		if i == 0 || pair != pairs[i-1] {
			overlaps = append(overlaps, overlap{pair: pair})
		}
		overlaps[len(overlaps)-1].size++
	}
	slices.SortStableFunc(overlaps, func(a, b overlap) int { return cmp.Compare(b.size, a.size) })

	names, taken := slices.Repeat([]int32{-1}, limit), make([]bool, limit)
	for _, o := range overlaps {
		if from, to := int32(o.pair>>32), int32(o.pair); names[from] < 0 && !taken[to] {
			names[from], taken[to] = to, true
		}
	}
	spare := int32(limit - 1) // from the top, where the reference is least likely to have clusters
	for _, label := range labels {
		for ; names[label] < 0; spare-- {
			if !taken[spare] {
				names[label], taken[spare] = spare, true
			}
		}
	}
	return interpolate(names, labels)
}
