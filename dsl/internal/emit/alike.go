package emit

import (
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// emitAlike adds, as one function of a count, a product whose innermost loops do nothing but pick a binary variable to
// set against a whole clique, as in sum((x[c] - mean(x[c]))^2). Members with one label cost alike, so the loops are
// Σ_l count(l) · cost(l). Otherwise each member would make a clique of its own. It reports whether the product has this form.
func (e *emitter) emitAlike(p product) bool {
	if !p.part.Spread {
		return false
	}
	for cut, clause := range p.nest {
		inner := p.nest[cut:]
		if !clause.IsLoop() || p.weight.Uses(inner.Vars()...) {
			continue
		}
		label := soleUse(p.part, inner.Vars())
		if label == nil || label.Block.Labels != 2 {
			continue
		}
		var shares [2]*ir.Node
		for l := range shares {
			count := e.Reduce(ir.Add, nil, inner, e.Binary(ir.Eq, label, e.Int(l)))
			cost := e.Substitution([]*ir.Node{label}, []*ir.Node{e.Int(l)}).Node(p.part)
			shares[l] = e.Select(count, e.Binary(ir.Mul, count, cost), e.Const(0))
		}
		q := product{slices.Clip(p.nest[:cut]), p.weight, e.Binary(ir.Add, shares[0], shares[1])}
		if f, ok := e.ofSums(q.part); ok && e.emitSummed(q, f, oneSum) {
			return true
		}
	}
	return false
}

// soleUse returns the one label through which an expression depends on some variables, or nil.
func soleUse(n *ir.Node, vars []*ir.Node) *ir.Node {
	var uses []*ir.Node
	n.Visit(func(node *ir.Node) bool {
		if !node.Uses(vars...) {
			return false
		}
		if node.Op == ir.Label || node.Op == ir.Var {
			uses = append(uses, node)
		}
		return node.Op != ir.Label
	})
	// A label that a loop inside the expression picks is many labels.
	if len(uses) != 1 || uses[0].Op != ir.Label || slices.ContainsFunc(uses[0].Free, func(v *ir.Node) bool { return !n.Uses(v) }) {
		return nil
	}
	return uses[0]
}
