package linear

// Depth-first branch and bound on the linear relaxation, with propagation, reduced-cost fixing and pseudocosts (Achterberg,
// Koch and Martin, "Branching rules revisited").
//
// Invariant: a subtree is dropped only for a Lagrangian bound, a certificate or a row that cannot hold. Where the simplex
// method fails, the tree only grows.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// goal is what a search looks for: labelings that beat the best one, and cost no more than a ceiling.
type goal struct {
	c       *search.Coroutine
	grain   float64
	ceiling float64
	spent   int64

	scored, magnitude float64 // the best energy when it was last looked at, and its costs' size
}

func (g *goal) spend(work int64) {
	g.spent += work
	g.c.Spend(work)
}

// limit returns the energy above which nothing is wanted.
func (g *goal) limit() float64 { return min(g.ceiling, g.toBeat()) }

// toBeat returns the highest energy that is better than the best beyond rounding.
func (g *goal) toBeat() float64 {
	best := g.c.Energy()
	if math.IsInf(best, 1) {
		return math.MaxFloat64
	}
	if best != g.scored || g.magnitude == 0 {
		g.scored = best
		_, g.magnitude = g.c.Model.Score(g.c.Best())
		g.magnitude += math.SmallestNonzeroFloat64
	}
	const almost = 0.999
	return math.Nextafter(best-max(almost*g.grain, mrf.ProofTolerance*g.magnitude), math.Inf(-1))
}

// mostSaved is how many numbers the bases on a tree's path may hold. Deeper nodes start their relaxation afresh.
const mostSaved = 1 << 24

type tree struct {
	propagator
	*goal
	prices []float64
	path   []*node
	depth  int
	saved  int64

	// What ruling a literal out, and choosing it, has raised the bound by for each unit of weight.
	pseudocosts [2][]average
	overall     [2]average
	// diving follows the relaxation's heaviest literals, which finds labelings sooner and proofs later.
	diving bool
}

// node is a choice whose other branch is still to be searched.
type node struct {
	basis
	hasBasis bool
	branch
}

// branch chooses a literal, or rules it out.
type branch struct {
	literal int32
	chooses bool
	// The literal's weight in the parent's relaxation, and that node's bound.
	weight, bound float64
}

type average struct{ total, count float64 }

func (a average) or(other float64) float64 {
	if a.count == 0 {
		return other
	}
	return a.total / a.count
}

func newTree(p *program, g *goal) *tree {
	t := &tree{propagator: newPropagator(newSimplex(p, g.spend)), goal: g, prices: make([]float64, len(p.costs))}
	t.pseudocosts = [2][]average{make([]average, len(p.costs)), make([]average, len(p.costs))}
	for row := range int32(p.Len()) {
		t.enqueue(row)
	}
	return t
}

// search reports whether it has searched the whole tree before stop said so.
func (t *tree) search(stop func() bool) bool {
	for last := (branch{literal: -1}); ; {
		next, isOpen := t.examine(last)
		if stop() && (isOpen || t.depth > 0) {
			return false
		}
		switch {
		case isOpen:
			t.push(next)
		case t.depth == 0:
			return true
		default:
			next = t.pop()
		}
		if next.chooses {
			t.choose(next.literal)
		} else {
			t.ruleOut(next.literal)
		}
		last = next
	}
}

func (t *tree) push(b branch) {
	if t.depth == len(t.path) {
		t.path = append(t.path, &node{})
	}
	n := t.path[t.depth]
	t.depth++
	n.branch, n.hasBasis = b, t.saved < mostSaved
	n.chooses = !b.chooses
	if n.hasBasis {
		numbers := n.copyFrom(&t.basis)
		t.saved += numbers
		t.spend(numbers / 2)
	} else {
		n.allowed, n.domain = append(n.allowed[:0], t.allowed...), append(n.domain[:0], t.domain...)
	}
}

func (t *tree) pop() branch {
	t.depth--
	n := t.path[t.depth]
	if n.hasBasis {
		t.saved -= n.numbers()
		t.restore(&n.basis)
	} else {
		copy(t.allowed, n.allowed)
		copy(t.domain, n.domain)
		t.reset()
	}
	return n.branch
}

// examine solves the node that a branch has led to, and returns how to branch there, unless it is closed.
func (t *tree) examine(from branch) (next branch, isOpen bool) {
	headroom := math.Inf(1)
	if from.literal >= 0 {
		headroom = t.limit() - from.bound
	}
	for round := 0; ; round++ {
		if !t.propagate() || headroom < 0 {
			return next, false
		}
		const stepsPerRow = 20
		result := t.solve(100+stepsPerRow*min(t.Len(), mostTight), headroom)
		if result == infeasible {
			return next, false
		}
		bound := t.bound(t.prices)
		if round == 0 && from.literal >= 0 {
			t.learn(from, bound)
		}
		if bound > t.limit() {
			return next, false
		}
		if headroom = math.Inf(1); result == cutOff {
			continue // the estimate was too hopeful
		}
		next, isOpen = t.pick(result == solved)
		next.bound = bound
		if !isOpen {
			next, isOpen = t.settle(result == solved, bound)
		}
		if !isOpen || !t.fixByPrices(bound) || !t.propagate() {
			return next, false
		}
		if t.allowed[next.literal] && t.domain[t.owner[next.literal]] > 1 {
			return next, true
		}
	}
}

// settle deals with a node that has nothing fractional to branch on. It is closed if its keys meet the bound, or are all that is left.
func (t *tree) settle(isSolved bool, bound float64) (next branch, isOpen bool) {
	literals := make([]int32, t.variables())
	free := int32(-1)
	for v, key := range t.key {
		literals[v] = key
		if !t.allowed[key] {
			literals[v] = t.cheapest(int32(v))
		}
		if t.domain[v] > 1 {
			free = int32(v)
		}
	}
	for i := 0; isSolved && i < len(t.extras); i++ {
		if t.weights[i] > 0.5 {
			literals[t.owner[t.extras[i]]] = t.extras[i]
		}
	}
	if isSolved || free < 0 {
		t.c.Report(t.labeling(literals))
	}
	if free < 0 || bound > t.limit() {
		return next, false
	}
	return branch{literal: literals[free], chooses: true, weight: 1, bound: bound}, true
}

// fixByPrices rules out each literal whose price alone would take the bound past the limit.
func (t *tree) fixByPrices(bound float64) bool {
	gap := t.limit() - bound
	for v := range t.variables() {
		if t.domain[v] == 1 {
			continue
		}
		least := math.Inf(1)
		for literal := t.first[v]; literal < t.first[v+1]; literal++ {
			if t.allowed[literal] && t.prices[literal] < least {
				least = t.prices[literal]
			}
		}
		for literal := t.first[v]; literal < t.first[v+1]; literal++ {
			if t.allowed[literal] && t.prices[literal]-least > gap && !t.ruleOut(literal) {
				return false
			}
		}
	}
	t.spend(int64(2 * len(t.prices)))
	return true
}

func sideOf(chooses bool) int {
	if chooses {
		return 1
	}
	return 0
}

func (t *tree) learn(b branch, bound float64) {
	moved := b.weight
	if b.chooses {
		moved = 1 - b.weight
	}
	if moved > 0 {
		side := sideOf(b.chooses)
		gain := max(min(bound, t.limit())-b.bound, 0) / moved
		for _, a := range []*average{&t.pseudocosts[side][b.literal], &t.overall[side]} {
			a.total, a.count = a.total+gain, a.count+1
		}
	}
}

// pick returns a branch on a literal whose weight is fractional, if there is one.
func (t *tree) pick(isSolved bool) (best branch, found bool) {
	const fractional = 1e-6
	highest := math.Inf(-1)
	consider := func(literal int32, weight float64) {
		if weight < fractional || weight > 1-fractional || !t.allowed[literal] || t.domain[t.owner[literal]] == 1 {
			return
		}
		down := weight * t.pseudocosts[0][literal].or(t.overall[0].or(t.scale))
		up := (1 - weight) * t.pseudocosts[1][literal].or(t.overall[1].or(t.scale))
		const floor = 1e-6 // so that a side that gains nothing does not hide the other
		score, chooses := (down/t.scale+floor)*(up/t.scale+floor), up <= down
		if t.diving {
			score, chooses = t.diveScore(literal, weight), true
		}
		if score > highest {
			highest, best, found = score, branch{literal: literal, chooses: chooses, weight: weight}, true
		}
	}
	for i := 0; (isSolved || len(t.weights) == len(t.extras)) && i < len(t.extras); i++ {
		v := t.owner[t.extras[i]]
		consider(t.extras[i], t.weights[i])
		consider(t.key[v], t.keyWeights[v])
	}
	return best, found
}

// diveScore prefers heavy literals that add to some row. Choosing "off" settles little, so a dive of such choices is long and blind.
func (t *tree) diveScore(literal int32, weight float64) float64 {
	if len(t.columns.of(literal)) == 0 {
		return weight - 1
	}
	return weight
}
