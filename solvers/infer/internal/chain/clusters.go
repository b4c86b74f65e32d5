package chain

// Cluster moves (Swendsen and Wang, "Nonuniversal critical dynamics in Monte Carlo simulations"). Each arc that only
// compares labels, and is content, becomes a bond by chance. Each cluster of bonds then draws a label, or with two labels
// whether to flip, by its unary costs. Any other factors have their say in a choice of Metropolis (Edwards and Sokal,
// "Generalization of the Fortuin-Kasteleyn-Swendsen-Wang representation and Monte Carlo algorithm").

import (
	"math"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/infer/internal/quick"
)

// clusters is the memory of a cluster move.
type clusters struct {
	parents []int32 // a forest in which each variable points to a lower one of its cluster, or to itself
	next    []int32 // the members of each cluster, as a list from its lowest; 0 ends it
	chances []float64
	flips   []flip // of each cluster of spins
}

// flip is what flipping a cluster would cost, and then its chance and whether it was drawn.
type flip struct {
	rise, chance float64
	drawn        int32
}

// content reports whether an arc that binds is at its cheaper cost.
func content(a arc, own, other int32) bool {
	attracts := a.table == mustBeEqual || a.table == sameCosts && a.weight < 0
	return attracts == (own == other)
}

// bind draws the bonds, and points each variable to the lowest of its cluster.
func (c *Chain) bind() {
	if c.parents == nil {
		c.parents = make([]int32, len(c.Labels))
	}
	parents, random := c.parents, c.random
	ofHard, weight, ofWeight := quick.Decay(c.Level.Penalty), 0.0, 1.0 // the chances of no bond
	for v, label := range c.Labels {
		root := int32(v)
		parents[v] = root
		for _, a := range c.arcsOf(int32(v)) {
			if int(a.to) > v || c.hasOthers && !c.binds(int32(v), a) {
				continue
			}
			if a.weight != weight {
				weight, ofWeight = a.weight, quick.Decay(c.Level.Beta*math.Abs(a.weight))
			}
			free := ofWeight
			if a.table != sameCosts {
				free = ofHard
			}
			if !content(a, label, c.Labels[a.to]) {
				free = 1
			}
			if random.Uniform() < free {
				continue
			}
			other := a.to
			for parents[other] != other {
				parents[other] = parents[parents[other]]
				other = parents[other]
			}
			parents[max(root, other)] = min(root, other)
			root = min(root, other)
		}
	}
	c.random = random
	for v, parent := range parents {
		parents[v] = parents[parent]
	}
}

// list links the members of each cluster.
func (c *Chain) list() {
	if c.next == nil {
		c.next, c.chances = make([]int32, len(c.Labels)), make([]float64, len(c.costs))
	}
	clear(c.next)
	for v := int32(len(c.parents)) - 1; v > 0; v-- {
		if root := c.parents[v]; root != v {
			c.next[v], c.next[root] = c.next[root], v
		}
	}
}

// members goes through a cluster.
func (c *Chain) members(root int32) func(yield func(int32) bool) {
	return func(yield func(int32) bool) {
		for v := root; yield(v) && c.next[v] != 0; v = c.next[v] {
		}
	}
}

// moveClusters adds to the marginals, unless they are nil, the chances that each cluster had. Then there must be no other factors.
func (c *Chain) moveClusters(marginals []float64) {
	c.bind()
	if c.isSpins {
		c.flipClusters(marginals)
		return
	}
	c.list()
	for v, root := range c.parents {
		if int(root) == v && (c.next[v] != 0 || !c.hasOthers) {
			c.moveCluster(root, marginals)
		}
	}
	if !c.hasOthers {
		c.refresh()
	}
}

// flipClusters is moveClusters for spins, in two passes with no lists.
func (c *Chain) flipClusters(marginals []float64) {
	c.flips = buffer.Zeroed(c.flips, len(c.Labels))
	for v, label := range c.Labels {
		c.flips[c.parents[v]].rise += c.unary[2*v+1-int(label)] - c.unary[2*v+int(label)]
	}
	random, moved := c.random, int32(0)
	for v, root := range c.parents {
		f, label := &c.flips[root], c.Labels[v]
		if int(root) == v {
			odds := quick.Decay(c.Level.Beta * math.Abs(f.rise))
			f.chance = odds / (1 + odds)
			if f.rise < 0 {
				f.chance = 1 - f.chance
			}
			f.drawn = int32(math.Float64bits(random.Uniform()-f.chance) >> 63)
		} else {
			moved += f.drawn
		}
		if marginals != nil {
			marginals[2*v+int(label)] += 1 - f.chance
			marginals[2*v+1-int(label)] += f.chance
		}
		c.Labels[v] = label ^ f.drawn
	}
	c.random, c.movedInClusters = random, c.movedInClusters+int(moved)
	c.refresh()
}

// moveCluster draws a label for the root. Another member takes that too, or with two labels the other one if it differs now.
func (c *Chain) moveCluster(root int32, marginals []float64) {
	old, costs := c.Labels[root], c.costs[:c.counts[root]]
	clear(costs)
	for v := range c.members(root) {
		own, differs := c.unaryOf(v), int(c.Labels[v]^old)
		for label := range costs {
			costs[label] += c.Level.Beta * own[label^differs]
		}
	}
	var chances []float64
	if marginals != nil {
		chances = c.chances[:len(costs)]
		clear(chances)
	}
	drawn := c.draw(costs, chances)
	if c.hasOthers {
		c.tryCluster(root, old^drawn)
		return
	}
	moved := 0
	for v := range c.members(root) {
		differs := int(c.Labels[v] ^ old)
		for label, chance := range chances {
			marginals[c.At[v]+(label^differs)] += chance
		}
		c.Labels[v] ^= old ^ drawn
		moved++
	}
	if drawn != old && moved > 1 {
		c.movedInClusters += moved
	}
}

// tryCluster changes these bits of each member's label, and takes that back unless the other factors accept it.
func (c *Chain) tryCluster(root, bits int32) {
	if bits == 0 {
		return
	}
	var whole, settled Load // the change, and its part that the bonds and the draw have accounted for
	moved := 0
	for v := range c.members(root) {
		old, label := c.Labels[v], c.Labels[v]^bits
		settled.Energy += c.unaryOf(v)[label] - c.unaryOf(v)[old]
		for _, a := range c.arcsOf(v) {
			if other := c.Labels[a.to]; c.binds(v, a) {
				settled = settled.plus(c.load(a, 0, label, other).minus(c.load(a, 0, old, other)))
			}
		}
		whole, moved = whole.plus(c.change(v, label, true)), moved+1
	}
	if c.random.Accepts(c.Level.cost(whole.minus(settled))) {
		c.Load, c.movedInClusters = c.Load.plus(whole), c.movedInClusters+moved
		return
	}
	for v := range c.members(root) {
		c.change(v, c.Labels[v]^bits, true)
	}
}
