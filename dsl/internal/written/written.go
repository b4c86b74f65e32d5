// Package written evaluates a term under one labeling, from its expression as the model writes it.
//
// It is the second opinion on a result. It shares the front of the compiler, which binds names and lists sets, and none of
// package emit, which splits terms, pulls weights out, multiplies sums out and tabulates. So a rewrite that changes a term's
// meaning shows as a difference. It costs one pass over the term's bindings, on all threads.
package written

import (
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/lower"
	"github.com/quench-mrf/quench/dsl/internal/sets"
	"github.com/quench-mrf/quench/dsl/internal/vm"
)

// Evaluate returns the cost of a term under the environment's labels. It raises its errors for vm.Env.Catch.
func Evaluate(env *vm.Env, instances []lower.Instance) (total vm.Cost) {
	for _, instance := range instances {
		nest, body := instance.Nest, withCountsListed(env, instance.Body)
		// Most pairs of a good labeling agree, and 0 times any weight is 0, so their weights need no computing.
		if test := labelTest(body); test != nil && len(nest) > 0 {
			nest = nest.Where(test)
		}
		for _, part := range byOffset(env, nest) {
			total.Join(sum(env, part, body))
		}
	}
	return total
}

func sum(env *vm.Env, nest ir.Nest, body *ir.Node) (total vm.Cost) {
	program := vm.Compile(nil, nest, body)
	jobs := env.Cut(nest, program.Work())
	costs := make([]vm.Tally, jobs.Count)
	env.Parallel(program, jobs, func(job int, m *vm.Machine) func() {
		return func() { costs[job].Add(m.Output(0)) }
	})
	for _, cost := range costs {
		total.Join(cost.Cost())
	}
	return total
}

// byOffset splits a loop over the pairs of a large grid into one for each offset, whose pairs are quicker to list.
func byOffset(env *vm.Env, nest ir.Nest) []ir.Nest {
	const leastPairs = 1 << 14 // for each offset, to repay compiling a program
	if len(nest) == 0 {
		return []ir.Nest{nest}
	}
	pairs, isGrid := nest[0].Source.(*sets.Stencil)
	if !isGrid || pairs.Len() < leastPairs*max(len(pairs.Moves()), 1) {
		return []ir.Nest{nest}
	}
	moves, g := pairs.Moves(), env.NewGraph()
	parts := make([]ir.Nest, len(moves))
	for i := range moves {
		parts[i] = slices.Clone(nest)
		parts[i][0].Source, parts[i][0].Expr = &moves[i], g.Int(moves[i].Len())
	}
	return parts
}

// labelTest returns a comparison of labels that is a factor of an expression, or nil.
func labelTest(n *ir.Node) *ir.Node {
	switch {
	case n.Op == ir.Mul:
		for _, factor := range n.Args {
			if factor.Reads && factor.IsBool() && !factor.Spread {
				return factor
			}
			if test := labelTest(factor); factor.Reads && test != nil {
				return test
			}
		}
	case n.Op == ir.Select && n.Args[2].Is(0) && n.Args[0].Reads && !n.Args[0].Spread:
		return n.Args[0]
	}
	return nil
}
