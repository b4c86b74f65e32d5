package emit

// What in a term gave rise to a factor that forbids something, for messages.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// Origin is one binding of a term.
type Origin struct {
	Instance int
	Values   []float64 // of the variables of the instance's nest
}

// origin returns the term's own part of a binding of a longer nest, or nil if loops are being written out.
func (e *emitter) origin(binding []float64) *Origin {
	if len(e.pinned.Vars) > 0 {
		return nil
	}
	return &Origin{e.instanceIndex, slices.Clone(binding[:len(e.instance.Nest.Vars())])}
}

// keepOrigins records the bindings behind the next clique, if all are known.
func (e *emitter) keepOrigins(entries []entry) {
	if slices.ContainsFunc(entries, func(one entry) bool { return one.origin == nil }) {
		return
	}
	for _, one := range entries {
		e.piece.origins = append(e.piece.origins, cliqueOrigin{int32(len(e.piece.cliques)), one.origin})
	}
}

type cliqueOrigin struct {
	clique int32 // counted within the piece
	*Origin
}

// Origins returns the bindings that made a clique of the model, if it is one of the piece's rows.
func (p *Piece) Origins(clique int32) (origins []Origin) {
	for _, o := range p.origins {
		if p.firstClique+o.clique == clique {
			origins = append(origins, *o.Origin)
		}
	}
	return origins
}

// ForbidsAll reports whether the piece's constant is +Inf.
func (p *Piece) ForbidsAll() bool { return math.IsInf(p.constant.Value(), 1) }

// EachUnary calls visit with each variable that has unary costs in the piece. The piece must have come from Assemble.
func (p *Piece) EachUnary(visit func(v int32, costs []float64)) {
	for _, d := range p.dense {
		for i := range d.block.Size {
			visit(int32(d.block.First+i), d.costs[i*d.block.Labels:][:d.block.Labels])
		}
	}
	rest := p.rowCosts
	for _, v := range p.rowVariables {
		labels := p.model.LabelCounts()[v]
		visit(v, rest[:labels])
		rest = rest[labels:]
	}
}

// Shortfall returns how far a cost that is +Inf is from being finite: the distance by which its comparisons fail.
// Conditions that must all hold add up, and of alternatives the nearest counts. Any other cause counts as 1.
func Shortfall(g *ir.Graph, cost *ir.Node) *ir.Node {
	m := measurer{&emitter{Graph: g, facts: map[*ir.Node]*partFacts{}}, map[verdict]*ir.Node{}}
	return m.ofCost(cost)
}

type measurer struct {
	*emitter
	known map[verdict]*ir.Node
}

func (m measurer) ofCost(cost *ir.Node) *ir.Node {
	switch weight, part := m.factor(cost); {
	case weight.Is(math.Inf(1)) && part.IsBool():
		return m.distance(part, false)
	case cost.Op == ir.Reduce && cost.Fold == ir.Add:
		return m.Reduce(ir.Add, nil, cost.Nest, m.ofCost(cost.Args[0]))
	}
	return m.Binary(ir.Eq, cost, m.Const(math.Inf(1)))
}

// distance is 0 where a test has this outcome.
func (m measurer) distance(test *ir.Node, holds bool) *ir.Node {
	key := verdict{test, holds}
	if m.known[key] == nil {
		amount := m.amount(test, holds)
		// A strict comparison may fail by nothing.
		amount = m.Select(m.Binary(ir.Lt, m.Const(0), amount), amount, m.Const(1))
		m.known[key] = m.Select(test, amount, m.Const(0))
		if holds {
			m.known[key] = m.Select(test, m.Const(0), amount)
		}
	}
	return m.known[key]
}

func (m measurer) amount(test *ir.Node, holds bool) *ir.Node {
	args := test.Args
	switch {
	case !test.Reads:
		return m.Const(1)
	case test.Op == ir.Eq && args[1].Is(0) && args[0].IsBool():
		return m.distance(args[0], !holds)
	case test.Op == ir.Select && !args[0].Reads:
		return m.Select(args[0], m.distance(args[1], holds), m.distance(args[2], holds))
	case test.Op == ir.Select && (args[2].Is(0) || args[1].Is(1)):
		isAnd, second := args[2].Is(0), args[2]
		if isAnd {
			second = args[1]
		}
		first, other := m.distance(args[0], holds), m.distance(second, holds)
		// The first may guard an index of the second.
		other = m.Select(m.Unary(ir.IsNaN, other), m.Const(1), other)
		if isAnd == holds {
			return m.Binary(ir.Add, first, other)
		}
		return m.Binary(ir.Min, first, other)
	}
	if !holds {
		test = m.Not(test)
	}
	c, isComparison := m.comparisonOf(test)
	switch {
	case !isComparison || c.op == ir.Ne:
		return m.Const(1)
	case c.op == ir.Lt:
		isWhole := m.Binary(ir.Eq, c.difference, m.Unary(ir.Floor, c.difference))
		return m.Binary(ir.Add, c.difference, isWhole)
	}
	return m.Unary(ir.Abs, c.difference)
}
