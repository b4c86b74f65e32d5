package sumproduct

// Orders by annealing a binary tree of products (Kalachev, Panteleev and Yung, "Multi-tensor contraction for XEB
// verification of quantum circuits"). The leaves are the factors, and a variable is summed out at the lowest node above
// all of its factors. A rotation changes two nodes, and costs the length of their scopes.
//
// Invariant: the order that the tree gives has no bucket wider than the node at which its variable goes.

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/tables"
)

// rotationWork is about the nanoseconds that trying one rotation takes.
const rotationWork = 60

type contraction struct {
	bits    []float32 // log2 of each label count
	degrees []int32   // how many factors read each variable
	nodes   []node
	roots   []int32
	spare   []occurrence
}

// node is a factor, or the product of two nodes.
type node struct {
	children [2]int32     // -1 at a leaf
	open     []occurrence // in order, the variables that factors outside the node read too
	bits     float32      // log2 of the labelings of the children's open variables together
}

// occurrence says how many factors under a node read a variable.
type occurrence struct{ variable, factors int32 }

// newContraction returns the tree of an order.
func newContraction(shape *tables.Network, sequence []int32) *contraction {
	c := &contraction{bits: make([]float32, len(sequence)), degrees: make([]int32, len(sequence))}
	position, buckets := make([]int, len(sequence)), make([][]int32, len(sequence))
	for i, v := range sequence {
		position[v], c.bits[v] = i, float32(math.Log2(float64(shape.Counts[v])))
	}
	place := func(n int32) {
		if len(c.nodes[n].open) == 0 {
			c.roots = append(c.roots, n)
			return
		}
		first := slices.MinFunc(c.nodes[n].open, func(a, b occurrence) int { return position[a.variable] - position[b.variable] })
		buckets[first.variable] = append(buckets[first.variable], n)
	}
	for _, f := range shape.Factors {
		if len(f.Scope) < 2 {
			continue
		}
		leaf := node{children: [2]int32{-1, -1}}
		for _, v := range slices.Sorted(slices.Values(f.Scope)) {
			leaf.open = append(leaf.open, occurrence{v, 1})
			c.degrees[v]++
		}
		c.nodes = append(c.nodes, leaf)
	}
	for n := range c.nodes {
		c.nodes[n].open = slices.DeleteFunc(c.nodes[n].open, func(o occurrence) bool { return c.degrees[o.variable] == 1 })
		place(int32(n))
	}
	for _, v := range sequence {
		bucket := buckets[v]
		if len(bucket) == 0 {
			continue
		}
		slices.SortStableFunc(bucket, func(a, b int32) int { return cmp.Compare(len(c.nodes[a].open), len(c.nodes[b].open)) })
		product := bucket[0]
		for _, other := range bucket[1:] {
			open, bits, _ := c.join(nil, c.nodes[product].open, c.nodes[other].open)
			c.nodes = append(c.nodes, node{[2]int32{product, other}, open, bits})
			product = int32(len(c.nodes) - 1)
		}
		place(product)
	}
	return c
}

// join appends the open variables of a product, and returns the bits of all its variables and of the open ones.
func (c *contraction) join(open, a, b []occurrence) (_ []occurrence, bits, openBits float32) {
	for len(a) > 0 || len(b) > 0 {
		var next occurrence
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].variable < b[0].variable:
			next, a = a[0], a[1:]
		case len(a) == 0 || b[0].variable < a[0].variable:
			next, b = b[0], b[1:]
		default:
			next, a, b = occurrence{a[0].variable, a[0].factors + b[0].factors}, a[1:], b[1:]
		}
		bits += c.bits[next.variable]
		if next.factors < c.degrees[next.variable] {
			open, openBits = append(open, next), openBits+c.bits[next.variable]
		}
	}
	return open, bits, openBits
}

// bitsOutside returns the bits of the variables of a that b lacks.
func (c *contraction) bitsOutside(a, b []occurrence) (bits float32) {
	for _, o := range a {
		for len(b) > 0 && b[0].variable < o.variable {
			b = b[1:]
		}
		if len(b) == 0 || b[0].variable != o.variable {
			bits += c.bits[o.variable]
		}
	}
	return bits
}

// anneal tries so many rotations at each node while it cools. A hot start leaves the given tree further behind.
func (c *contraction) anneal(sweeps int, hot bool, rng *rand.Rand, goOn func() bool) {
	first, last := 3.0, 20.0 // inverse temperatures, for costs in bits
	if hot {
		first, last = 1, 14
	}
	for sweep := 0; sweep < sweeps && goOn(); sweep++ {
		coldness := first * math.Pow(last/first, float64(sweep)/float64(sweeps))
		for n := range c.nodes {
			if c.nodes[n].children[0] >= 0 {
				c.rotate(&c.nodes[n], float32(rng.ExpFloat64()/coldness), rng.Uint32())
			}
		}
	}
}

// rotate tries to exchange a child of a node with a child of its other child, at a rise of so many bits at most.
func (c *contraction) rotate(top *node, allowed float32, random uint32) {
	side, lowSide := random&1, random>>1&1
	if c.nodes[top.children[side]].children[0] < 0 {
		side ^= 1
	}
	low := &c.nodes[top.children[side]]
	if low.children[0] < 0 {
		return
	}
	sinks, rises, stays := top.children[side^1], low.children[lowSide], low.children[lowSide^1]
	open, lowBits, openBits := c.join(c.spare[:0], c.nodes[stays].open, c.nodes[sinks].open)
	c.spare = open
	topBits := openBits + c.bitsOutside(c.nodes[rises].open, open)
	if sumOfBits(lowBits, topBits) > sumOfBits(low.bits, top.bits)+allowed {
		return
	}
	top.children[side^1], low.children[lowSide] = rises, sinks
	top.bits, low.bits = topBits, lowBits
	low.open, c.spare = open, low.open
}

// sumOfBits returns about log2(2^a + 2^b).
func sumOfBits(a, b float32) float32 {
	apart := max(a-b, b-a)
	return max(a, b) + 1/(1+apart*(0.5+apart*(0.15+0.06*apart)))
}

// sequence returns the variables in the order in which the tree sums them out.
func (c *contraction) sequence() []int32 {
	var reversed []int32
	for stack := slices.Clone(c.roots); len(stack) > 0; {
		n := &c.nodes[stack[len(stack)-1]]
		stack = stack[:len(stack)-1]
		if n.children[0] < 0 {
			continue
		}
		for _, o := range c.nodes[n.children[0]].open {
			if !slices.ContainsFunc(n.open, func(other occurrence) bool { return other.variable == o.variable }) {
				reversed = append(reversed, o.variable)
			}
		}
		stack = append(stack, n.children[:]...)
	}
	for v, degree := range c.degrees {
		if degree <= 1 {
			reversed = append(reversed, int32(v))
		}
	}
	slices.Reverse(reversed)
	return reversed
}
