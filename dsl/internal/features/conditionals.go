package features

// The features when one variable at a time takes another label.
//
// A binding is evaluated once for each label of each variable that it reads. A sum over a large clique would then be taken
// again for each member, so it is taken once, and the member's own summand is exchanged.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/vm"
)

// Conditionals calls add with each amount, other than 0, that a binding which reads v adds to a weight's feature when v has
// a label and the other variables have the environment's.
func (s *Set) Conditionals(env *vm.Env, add func(v, label, weight int32, amount float64)) {
	counts := s.labelCounts()
	for _, p := range s.parts {
		c := conditioner{walk: newWalk(env, p), counts: counts}
		q := c.newQuery()
		flush := func() {
			q.run(func(m *vm.Machine) {
				variables, labels, weights := m.Output(0), m.Output(1), m.Output(2)
				for lane, amount := range m.Output(3) {
					if amount != 0 {
						add(int32(variables[lane]), int32(labels[lane]), s.checked(p, weights[lane], amount), amount)
					}
				}
			})
			q.clear()
		}
		c.blocks(func() {
			c.addBlock(q)
			flush()
		})
	}
}

// conditioner lists a row for each label of each variable of each binding.
type conditioner struct {
	*walk
	counts []int32
	sums   []*memberSum
	firsts []int // for each binding, how many variables those before it in the block have
}

// memberSum is a sum in which each summand reads one variable.
type memberSum struct {
	query  *query // gives a binding, a variable, a label, and the summand under that label and as it is
	labels int

	totals []float64 // by binding
	own    []float64 // for each variable of each binding, its part of the total
	under  []float64 // the same under each label
}

func (c *conditioner) newQuery() *query {
	writer := c.writtenOut()
	weight, amount := writer.Node(c.weight), writer.Node(c.amount)
	var sumVars []*ir.Node
	replaced := map[*ir.Node]*ir.Node{}
	c.Binary(ir.Add, weight, amount).Visit(func(n *ir.Node) bool {
		if sum := c.memberSumOf(n); sum != nil {
			replaced[n] = c.Var(ir.Unknown())
			c.sums, sumVars = append(c.sums, sum), append(sumVars, replaced[n])
		}
		return n.Spread && n.Op != ir.Reduce
	})
	pair, r := c.relabeling(1, replaced)
	return newQuery(c.env, c.Graph, slices.Concat(c.vars, pair, sumVars), nil, pair[0], pair[1], r.Node(weight), r.Node(amount))
}

// writtenOut returns a rewriter that writes out short loops around sums, as in min(count(x[c] != l) for l in K).
func (c *conditioner) writtenOut() *ir.Rewriter {
	const longest = 256
	return c.Rewriter(func(n *ir.Node) *ir.Node {
		if !n.Spread {
			return n
		}
		if n.Op != ir.Reduce || !n.Args[0].Spread || n.Fold == ir.Apply || !n.Nest.IsRegular() || n.Nest.Steps() > longest {
			return nil
		}
		var steps []*ir.Node
		c.env.Each(n.Nest, func(b vm.Binding) { steps = append(steps, c.Bind(n.Args[0], b.Vars, b.Values)) })
		return c.Fold(n.Fold, nil, steps)
	})
}

// memberSumOf returns nil unless the node is a sum of that kind.
func (c *conditioner) memberSumOf(n *ir.Node) *memberSum {
	if n.Op != ir.Reduce || n.Fold != ir.Add || !n.Spread || n.Args[0].Spread {
		return nil
	}
	body := n.Args[0]
	read := body.Labels()
	if len(read) != 1 {
		return nil
	}
	labels := read[0].Block.Labels
	loop, label := c.Loop(c.Int(labels))
	under := c.Substitution(read, []*ir.Node{label}).Node(body)
	nest := unguarded(c.Graph, n.Nest).With(loop)
	return &memberSum{query: newQuery(c.env, c.Graph, c.vars, nest, c.position(), read[0].Args[0], label, under, body), labels: labels}
}

func (c *conditioner) addBlock(q *query) {
	c.firsts = append(c.firsts[:0], 0)
	for binding, scope := range c.scopes {
		c.firsts = append(c.firsts, c.firsts[binding]+len(scope))
	}
	for _, sum := range c.sums {
		c.take(sum)
	}
	var row []float64
	for binding, scope := range c.scopes {
		row = c.row(row, binding)
		for i, v := range scope {
			for label := range int(c.counts[v]) {
				row = append(row[:len(c.vars)], float64(v), float64(label))
				for _, sum := range c.sums {
					row = append(row, sum.exchanged(binding, c.firsts[binding]+i, label))
				}
				q.add(row)
			}
		}
	}
}

// take evaluates a sum for the block in hand.
func (c *conditioner) take(sum *memberSum) {
	members := c.firsts[len(c.scopes)]
	sum.totals, sum.own, sum.under = zeros(sum.totals, len(c.scopes)), zeros(sum.own, members), zeros(sum.under, members*sum.labels)
	sum.query.columns = c.columns
	sum.query.run(func(m *vm.Machine) {
		bindings, labels, under, own := m.Output(0), m.Output(2), m.Output(3), m.Output(4)
		for lane, v := range m.Output(1) {
			binding, label := int(bindings[lane]), int(labels[lane])
			if label == 0 {
				sum.totals[binding] += own[lane]
			}
			if math.IsNaN(v) {
				continue
			}
			place, _ := slices.BinarySearch(c.scopes[binding], int32(v))
			member := c.firsts[binding] + place
			sum.under[member*sum.labels+label] += under[lane]
			if label == 0 {
				sum.own[member] += own[lane]
			}
		}
	})
}

// exchanged returns the sum when one member has a label. The member's part comes off first, so that a sum of nothing is exactly 0.
func (s *memberSum) exchanged(binding, member, label int) float64 {
	if label >= s.labels { // it is of another variable, which the sum does not read
		return s.totals[binding]
	}
	return s.totals[binding] - s.own[member] + s.under[member*s.labels+label]
}

func zeros(memory []float64, n int) []float64 { return append(memory[:0], make([]float64, n)...) }
