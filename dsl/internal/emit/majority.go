package emit

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/vm"
)

// byMajority rewrites f(best over labels l of h(l, the count of l)) as a sum over labels, or returns nil.
//
// That is how Kohli, Ladický and Torr print the robust P^n potential, in "Robust higher order potentials for enforcing
// label consistency". It is right where the cost is one constant C until some label has a majority, and is then decided by
// that label alone: no two labels have one, so the cost is C + Σ_l (f(h(l, count)) - C). This is tested for every count.
func (e *emitter) byMajority(p product) *ir.Node {
	best := soleReader(p.part)
	if best == nil || best.Fold != ir.Min && best.Fold != ir.Max || len(best.Nest.Vars()) != 1 {
		return nil
	}
	count := soleReader(best.Args[0])
	if count == nil || count.Fold != ir.Add || !countsOneLabel(count, best.Nest.Vars()[0]) {
		return nil
	}
	replace := func(in, old, with *ir.Node) *ir.Node {
		return e.Substitution([]*ir.Node{old}, []*ir.Node{with}).Node(in)
	}
	size := e.Reduce(ir.Add, nil, count.Nest, e.Const(1))
	// h takes the number of members that have the label.
	h := func(n *ir.Node) *ir.Node {
		if count.Args[0].Op == ir.Ne {
			n = e.Binary(ir.Sub, size, n)
		}
		return replace(best.Args[0], count, n)
	}
	f := func(x *ir.Node) *ir.Node { return replace(p.part, best, x) }
	isMinor := func(n *ir.Node) *ir.Node { return e.Binary(ir.Le, e.Binary(ir.Mul, n, e.Const(2)), size) }

	// The two tests loop over the labels inside one another, so one of them takes new variables.
	loop, n := e.Loop(e.Binary(ir.Add, size, e.Const(1)))
	minor := e.renamed(product{best.Nest.With(loop).Where(isMinor(n)), e.Const(1), h(n)})
	bestMinor := e.Reduce(best.Fold, nil, minor.nest, minor.part)
	constant, wins := f(bestMinor), e.Binary(ir.Le, h(n), bestMinor)
	if best.Fold == ir.Max {
		wins = e.Binary(ir.Le, bestMinor, h(n))
	}
	holds := e.Or(e.Binary(ir.Eq, f(h(n)), constant), e.And(e.Not(isMinor(n)), wins))
	holds = e.And(e.Reduce(ir.Min, nil, best.Nest.With(loop), holds), e.Binary(ir.Le, e.Unary(ir.Abs, constant), e.Const(math.MaxFloat64)))
	always := true
	e.env.Serial(vm.Compile(nil, p.nest, holds), func(m *vm.Machine) {
		always = always && !slices.ContainsFunc(m.Output(0), func(x float64) bool { return x != 1 })
	})
	if !always {
		return nil
	}
	// Taking the least of it and inf keeps a difference from being split, which would add C once for each label.
	overLabels := func(cost *ir.Node) *ir.Node {
		return e.Reduce(ir.Add, nil, best.Nest, e.Binary(ir.Min, cost, e.Const(math.Inf(1))))
	}
	cost := f(best.Args[0])
	if !e.tooMuch(e.magnitude(p.weight)*e.magnitude(p.part)) || !e.listsEveryLabel(best, count) {
		return e.Binary(ir.Add, constant, overLabels(e.Binary(ir.Sub, cost, constant)))
	}
	// A huge C must not be taken out and put back. The counts add up to the size, so each label can bear its members' share of it.
	others := count
	if count.Args[0].Op == ir.Eq {
		others = e.Binary(ir.Sub, size, count)
	}
	share := e.Binary(ir.Div, others, e.Binary(ir.Max, size, e.Const(1)))
	ofNobody := e.Select(size, e.Const(0), constant)
	return e.Binary(ir.Add, ofNobody, overLabels(e.Select(size, e.Binary(ir.Sub, cost, e.Binary(ir.Mul, constant, share)), e.Const(0))))
}

// listsEveryLabel reports whether a loop over labels counts each member for one of them, whatever its label is.
func (e *emitter) listsEveryLabel(loop, count *ir.Node) bool {
	test := count.Args[0]
	labels := test.Labels()
	if len(labels) != 1 {
		return false
	}
	each, position := e.Loop(e.Int(labels[0].Block.Labels))
	has := e.Substitution(labels, []*ir.Node{position}).Node(e.Binary(ir.Eq, test.Args[0], test.Args[1]))
	always := e.Reduce(ir.Min, nil, ir.Nest{each}, e.Reduce(ir.Max, nil, loop.Nest, has))
	return always.Is(1)
}

// countsOneLabel reports whether a sum counts the members that have, or that lack, a label that differs for each l.
func countsOneLabel(count, l *ir.Node) bool {
	test := count.Args[0]
	if test.Op != ir.Eq && test.Op != ir.Ne || slices.ContainsFunc(count.Nest, func(c ir.Clause) bool { return c.Expr.Uses(l) }) {
		return false
	}
	member, label := test.Args[0], test.Args[1]
	if label.Reads {
		member, label = label, member
	}
	return !label.Reads && !member.Uses(l) && !label.Uses(count.Nest.Vars()...) && slices.Contains(determined(label), l)
}

// soleReader returns the one loop that holds every label of an expression, or nil.
func soleReader(n *ir.Node) *ir.Node {
	var readers []*ir.Node
	n.Visit(func(n *ir.Node) bool {
		if n.Op == ir.Label || n.Op == ir.Reduce && n.Reads {
			readers = append(readers, n)
			return false
		}
		return n.Reads
	})
	if len(readers) == 1 && readers[0].Op == ir.Reduce {
		return readers[0]
	}
	return nil
}
