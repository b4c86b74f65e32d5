package cluster

import (
	"context"
	"math/rand/v2"
	"slices"
)

// optimiser improves partitions of any graph.
type optimiser struct {
	ctx   context.Context
	rng   *rand.Rand
	limit int // the most clusters allowed
	work  int64
	mover mover
}

// fresh grows clusters from single nodes with no limit on their number, and then folds them into the labels there are.
func (o *optimiser) fresh(g *graph) partition {
	limit := o.limit
	o.limit = g.size()
	p := o.scored(g, identity(g.size()))
	o.improve(g, p.labels)
	p = o.descend(g, o.scored(g, p.labels), 1)
	o.limit = limit
	if count := renumber(p.labels); count > limit {
		folded := o.fold(o.contract(g, p.labels, count))
		p = o.descend(g, o.scored(g, interpolate(folded, p.labels)), 1)
	}
	return p
}

// fold labels the nodes in random order, each with the label that pulls it most.
func (o *optimiser) fold(g *graph) []int32 {
	labels := make([]int32, g.size())
	for v := range labels {
		labels[v] = o.rng.Int32N(int32(o.limit))
	}
	o.improve(g, labels)
	return labels
}

// descend repeats cycles until several in a row gain next to nothing.
func (o *optimiser) descend(g *graph, p partition, patience int) partition {
	for failures := 0; failures < patience && o.ctx.Err() == nil; {
		next := o.scored(g, o.cycle(g, slices.Clone(p.labels)))
		if failures++; next.cost < p.cost*(1-1e-3) {
			failures = 0
		}
		if next.cost <= p.cost {
			p = next
		}
	}
	return p
}

// cycle moves ever smaller parts of clusters, from whole clusters down to single nodes.
func (o *optimiser) cycle(g *graph, labels []int32) []int32 {
	if groups, count := o.bond(g, labels); count < g.size()*19/20 && o.ctx.Err() == nil {
		labels = interpolate(o.cycle(o.contract(g, groups, count), restrict(labels, groups, count)), groups)
	}
	o.improve(g, labels)
	return labels
}

// bond pairs each node with the free neighbour in its cluster that pulls it most, with noise.
// A node whose neighbours are all taken joins one, so that stars shrink too.
func (o *optimiser) bond(g *graph, labels []int32) (groups []int32, count int) {
	groups = slices.Repeat([]int32{-1}, g.size())
	for _, v := range o.shuffled(g.size()) {
		if groups[v] >= 0 {
			continue
		}
		partner, strongest := v, 0.0
		for _, l := range g.of(v) {
			if l.pull <= 0 || labels[l.to] != labels[v] {
				continue
			}
			strength := l.pull * (1 + o.rng.Float64())
			if groups[l.to] >= 0 {
				strength /= 2
			}
			if strength > strongest {
				partner, strongest = l.to, strength
			}
		}
		if groups[partner] < 0 {
			groups[partner] = int32(count)
			count++
		}
		groups[v] = groups[partner]
	}
	o.work += int64(3*len(g.links) + 20*g.size())
	return groups, renumber(groups)
}

// recombine contracts what neither parent cuts, and improves both on the small graph that is left.
func (o *optimiser) recombine(g *graph, a, b partition) partition {
	groups, count := agreement(g, a.labels, b.labels)
	coarse := o.contract(g, groups, count)
	best := o.descend(coarse, o.scored(coarse, restrict(a.labels, groups, count)), 2)
	if other := o.descend(coarse, o.scored(coarse, restrict(b.labels, groups, count)), 2); other.cost < best.cost {
		best = other
	}
	return o.descend(g, o.scored(g, interpolate(best.labels, groups)), 1)
}

// agreement groups the connected nodes that both labelings keep together.
func agreement(g *graph, a, b []int32) (groups []int32, count int) {
	groups = slices.Repeat([]int32{-1}, g.size())
	var stack []int32
	for root := range int32(g.size()) {
		if groups[root] >= 0 {
			continue
		}
		groups[root], stack = int32(count), append(stack, root)
		for len(stack) > 0 {
			v := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			for _, l := range g.of(v) {
				if groups[l.to] < 0 && l.pull > 0 && a[l.to] == a[v] && b[l.to] == b[v] {
					groups[l.to], stack = int32(count), append(stack, l.to)
				}
			}
		}
		count++
	}
	return groups, count
}

func restrict(labels, groups []int32, count int) []int32 {
	coarse := make([]int32, count)
	for v, group := range groups {
		coarse[group] = labels[v]
	}
	renumber(coarse)
	return coarse
}

func interpolate(coarse, groups []int32) []int32 {
	labels := make([]int32, len(groups))
	for v, group := range groups {
		labels[v] = coarse[group]
	}
	return labels
}

// shuffled returns 0..n-1 in an order that is random within blocks that fit the cache.
func (o *optimiser) shuffled(n int) []int32 {
	order := identity(n)
	for block := range slices.Chunk(order, 4096) {
		o.rng.Shuffle(len(block), func(i, j int) { block[i], block[j] = block[j], block[i] })
	}
	return order
}
