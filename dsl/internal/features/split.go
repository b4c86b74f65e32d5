// Package features writes an energy that is linear in some params as a fixed part plus each weight times its feature.
//
// A term is split, through its sums, its conditions and its products with what reads no weight, into parts. Each binding
// of a part adds an amount to the feature of one weight, and both may depend on the labels. In
//
//	pairwise for t in 1..T-1: 2 * V[x[t-1], x[t]]
//
// the weight is the position of V[x[t-1], x[t]], and the amount is 2. So one pass gives all the features of a labeling,
// however many entries a table has. A weight that is met under any other operation is an error, which makes the split a
// proof of linearity.
//
// Like the passes of the compiler, this one raises its errors for vm.Env.Catch.
package features

import (
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/lower"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
)

// summand is an amount for each binding of a nest, which multiplies the weight at some position.
type summand struct {
	nest           ir.Nest
	weight, amount *ir.Node
}

// splitter writes an expression as a sum, as far as it is linear in the nodes that it seeks.
type splitter struct {
	*ir.Graph
	// holds reports whether a node has something that is sought under it.
	holds func(*ir.Node) bool
	// whole returns the summands of a node that cannot be split.
	whole func(*ir.Node) []summand
	done  map[*ir.Node][]summand
}

func (s *splitter) split(n *ir.Node) []summand {
	summands, known := s.done[n]
	if !known {
		summands = s.merged(s.splitOperation(n))
		s.done[n] = summands
	}
	return summands
}

func (s *splitter) splitOperation(n *ir.Node) []summand {
	if !s.holds(n) {
		return s.whole(n)
	}
	negated := func(amount *ir.Node) *ir.Node { return s.Unary(ir.Neg, amount) }
	switch {
	case n.Op == ir.Add || n.Op == ir.Total:
		var all []summand
		for _, arg := range n.Args {
			all = append(all, s.split(arg)...)
		}
		return all
	case n.Op == ir.Sub:
		return slices.Concat(s.split(n.Args[0]), s.mapped(n.Args[1], negated))
	case n.Op == ir.Neg:
		return s.mapped(n.Args[0], negated)
	case n.Op == ir.Tidy: // which only takes off a rounding error
		return s.split(n.Args[0])
	case (n.Op == ir.Mul || n.Op == ir.Div) && !s.holds(n.Args[1]):
		return s.mapped(n.Args[0], func(amount *ir.Node) *ir.Node { return s.Binary(n.Op, amount, n.Args[1]) })
	case n.Op == ir.Mul && !s.holds(n.Args[0]):
		return s.mapped(n.Args[1], func(amount *ir.Node) *ir.Node { return s.Binary(ir.Mul, amount, n.Args[0]) })
	case n.Op == ir.Select && !s.holds(n.Args[0]):
		condition, zero := n.Args[0], s.Const(0)
		return slices.Concat(
			s.mapped(n.Args[1], func(amount *ir.Node) *ir.Node { return s.Select(condition, amount, zero) }),
			s.mapped(n.Args[2], func(amount *ir.Node) *ir.Node { return s.Select(condition, zero, amount) }))
	case n.Op == ir.Reduce && n.Fold == ir.Add && !slices.ContainsFunc(n.Nest, func(c ir.Clause) bool { return s.holds(c.Expr) }):
		inner := slices.Clone(s.split(n.Args[0]))
		for i := range inner {
			inner[i].nest = unguarded(s.Graph, n.Nest).With(inner[i].nest...)
		}
		return inner
	}
	return s.whole(n)
}

// mapped returns the summands of a node, each with a function of its amount.
func (s *splitter) mapped(n *ir.Node, change func(amount *ir.Node) *ir.Node) []summand {
	summands := slices.Clone(s.split(n))
	for i := range summands {
		summands[i].amount = change(summands[i].amount)
	}
	return summands
}

// merged adds up the summands that have the same loops and weight, and drops those that are 0.
func (s *splitter) merged(summands []summand) (kept []summand) {
	byWeight := map[*ir.Node][]int{}
	for _, next := range summands {
		alike := byWeight[next.weight]
		at := slices.IndexFunc(alike, func(i int) bool { return kept[i].nest.Equal(next.nest) })
		switch {
		case next.amount.Is(0):
		case at >= 0:
			kept[alike[at]].amount = s.Binary(ir.Add, kept[alike[at]].amount, next.amount)
		default:
			byWeight[next.weight], kept = append(alike, len(kept)), append(kept, next)
		}
	}
	return kept
}

// unguarded returns loops that may run outside the conditions around them: a clause that is NaN makes no binding.
func unguarded(g *ir.Graph, nest ir.Nest) ir.Nest {
	nest = slices.Clone(nest)
	for i, clause := range nest {
		if !clause.Expr.Safe {
			nest[i].Expr = g.Select(g.Unary(ir.IsNaN, clause.Expr), g.Const(0), clause.Expr)
		}
	}
	return nest
}

// Add splits a term that Program.OpenTerm has lowered, and raises an error if it is not linear in the open params.
func (s *Set) Add(env *vm.Env, term *lower.Term, unknown *ir.Node) {
	if unknown == nil {
		return
	}
	g := term.Graph
	weights := splitter{Graph: g, done: map[*ir.Node][]summand{}, holds: func(n *ir.Node) bool { return n.Uses(unknown) }}
	weights.whole = func(n *ir.Node) []summand {
		if n.Op == ir.Mul && n.Uses(unknown) { // a factor that is not linear by itself takes the blame first
			weights.split(n.Args[0])
			weights.split(n.Args[1])
		}
		return s.lookUp(term, n, unknown)
	}
	// A sum over many variables is split too, so that each binding reads as few as it can.
	sums := splitter{
		Graph: g, done: map[*ir.Node][]summand{},
		holds: func(n *ir.Node) bool { return n.Spread },
		whole: func(n *ir.Node) []summand { return []summand{{amount: n}} },
	}
	for _, instance := range term.Instances {
		for _, clause := range instance.Nest {
			if clause.Expr.Uses(unknown) {
				panic(s.notLinear(term, clause.Expr, clause.Expr, "it decides which bindings there are"))
			}
		}
		for _, outer := range weights.split(instance.Body) {
			for _, inner := range sums.split(outer.amount) {
				s.addPart(env, term, summand{slices.Concat(instance.Nest, outer.nest, inner.nest), outer.weight, inner.amount})
			}
		}
	}
}

// lookUp returns the summand of a node that is a weight, or none if it reads no weight. Any other node is not linear.
func (s *Set) lookUp(term *lower.Term, n, unknown *ir.Node) []summand {
	if !n.Uses(unknown) {
		return nil
	}
	g := term.Graph
	param := slices.IndexFunc(s.params, func(p *lower.OpenParam) bool { return p.Table == n.Table })
	if n.Op != ir.Load || param < 0 || s.program.OpenNames(n.Args[0]) != "" {
		panic(s.notLinear(term, n, misused(n), misuse(n)))
	}
	s.used[param] = true
	position := g.Bind(n.Args[0], []*ir.Node{unknown}, []float64{0})
	return []summand{{weight: g.Binary(ir.Add, position, g.Int(s.firsts[param])), amount: g.Const(1)}}
}

func (s *Set) notLinear(term *lower.Term, n, blamed *ir.Node, why string) *grammar.Error {
	at := n.At
	if at.Source == nil {
		at = term.Decl.Body.Pos()
	}
	return grammar.Errorf(at, "cannot fit %s: the energy is not linear in it, since %s", s.program.OpenNames(blamed), why).
		WithHint("a fitted param may be added, and multiplied by data, labels and params that are not fitted; choose any other with a sweep")
}

// misused returns the part of an operation in which no weight may be.
func misused(n *ir.Node) *ir.Node {
	switch n.Op {
	case ir.Div:
		return n.Args[1]
	case ir.Select, ir.Load:
		return n.Args[0]
	}
	return n
}

// misuse says what an operation does to a weight.
func misuse(n *ir.Node) string {
	op := n.Op
	if op == ir.Reduce {
		op = n.Fold
	}
	switch op {
	case ir.Mul:
		return "fitted numbers are multiplied together"
	case ir.Div:
		return "it is in a divisor"
	case ir.Pow:
		return "it is in a power"
	case ir.Min, ir.Max:
		return "it is under min or max"
	case ir.Select, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Add: // a sum is refused only for its loops
		return "it is in a condition"
	case ir.Load, ir.Find, ir.Check, ir.Label:
		return "it is in an index"
	}
	return "it is inside a function"
}
