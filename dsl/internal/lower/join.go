package lower

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/sets"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
)

// shortestJoined is the length from which a loop is worth an index.
const shortestJoined = 64

// join rewrites each loop that keeps only the steps whose key equals something from outside, as count(edges == i) does,
// to visit just those steps. Where isSum, a factor of the body may be the test. The bindings keep their order.
func (l *lowerer) join(nest ir.Nest, body *ir.Node, isSum bool) (ir.Nest, *ir.Node) {
	nest, body, _ = l.joined(nest, body, isSum)
	return nest, body
}

// joined is join, and also returns the substitutions that it made, in order.
func (l *lowerer) joined(nest ir.Nest, body *ir.Node, isSum bool) (ir.Nest, *ir.Node, []*ir.Rewriter) {
	var made []*ir.Rewriter
	for i := 0; i < len(nest); i++ {
		loop := nest[i]
		if !nest[i:i+1].IsRegular() || loop.Source != nil || loop.Steps() < shortestJoined || loop.Steps() > math.MaxInt32 {
			continue
		}
		var tests []*ir.Node
		if i+1 < len(nest) && !nest[i+1].IsLoop() {
			tests = factors(nest[i+1].Expr)
		} else if i+1 == len(nest) && isSum {
			tests = factors(body)
		}
		for _, test := range tests {
			if narrow, step := l.matches(loop, test); step != nil {
				r := l.Substitution(loop.Vars, []*ir.Node{step})
				rest := slices.Concat(ir.Nest{narrow}, r.Nest(nest[i+1:]))
				for j, clause := range rest {
					if show := clause.Show; show != nil {
						rest[j].Show = func(value func(*ir.Node) float64) string {
							return show(func(n *ir.Node) float64 { return value(r.Node(n)) })
						}
					}
				}
				nest, body, made = slices.Concat(nest[:i], rest), r.Node(body), append(made, r)
				break
			}
		}
	}
	return nest, body, made
}

// factors returns expressions that make n zero where one of them is.
func factors(n *ir.Node) []*ir.Node {
	switch {
	case n.Op == ir.Select && n.Args[2].Is(0):
		return factors(n.Args[0])
	case n.Op == ir.Ne && n.Args[1].Is(0):
		return factors(n.Args[0])
	case n.Op == ir.Mul && n.Args[0] != n.Args[1]:
		return append(factors(n.Args[0]), factors(n.Args[1])...)
	}
	return []*ir.Node{n}
}

// matches returns a loop over the steps that pass a test, and the step of the old loop that it is at. That is nil unless
// the test compares a small whole key of the step with data from outside the loop.
func (l *lowerer) matches(loop ir.Clause, test *ir.Node) (ir.Clause, *ir.Node) {
	if test.Op != ir.Eq || test.Reads {
		return loop, nil
	}
	key, wanted := test.Args[0], test.Args[1]
	if wanted.Uses(loop.Vars...) {
		key, wanted = wanted, key
	}
	if !slices.Equal(key.Free, loop.Vars) || len(wanted.Free) == 0 || wanted.Uses(loop.Vars...) || 12*loop.Steps() > l.env.Memory {
		return loop, nil
	}
	keys := make([]float64, int(loop.Steps()))
	l.env.Tabulate(ir.Nest{loop}, key, keys)
	known := ir.FactsOf(keys...)
	if !known.Whole || known.High-known.Low > 16*loop.Steps()+1<<16 || known.High-known.Low > math.MaxInt32/2 {
		return loop, nil
	}
	groupOf, groups := make([]int32, len(keys)), int(known.High-known.Low)+1
	for step, x := range keys {
		groupOf[step] = int32(x - known.Low)
	}
	// One more group, which is empty, serves whatever no key equals.
	group := l.Check(l.Binary(ir.Sub, wanted, l.Const(known.Low)), l.Int(groups), func(index, size float64) *grammar.Error {
		return grammar.Errorf(nil, "index %s is outside 0..%s", vm.Format(index), vm.Format(size-1))
	})
	group = l.Select(l.Unary(ir.IsNaN, group), l.Binary(ir.Add, l.Binary(ir.Mul, wanted, l.Const(0)), l.Int(groups)), group)
	steps := l.list(sets.Group(groupOf, groups+1), len(keys))(group)
	narrow, i := l.Loop(steps.axes[0].size)
	narrow.Typical, narrow.Show = loop.Steps()/float64(groups), loop.Show
	return narrow, steps.at([]*ir.Node{i})
}
