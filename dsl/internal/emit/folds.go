package emit

// Products and extremes of many unary costs, as functions of a few sums.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// mostCountedValues is how many values are worth a count each. More would not fit the digits of a packed sum.
const mostCountedValues = 16

// distinctFinite returns the distinct costs in rising order, or nil if they are too many or not all finite.
func distinctFinite(costs []float64) []float64 {
	values := slices.Compact(slices.Sorted(slices.Values(costs)))
	if len(values) > mostCountedValues || slices.ContainsFunc(values, func(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) }) {
		return nil
	}
	return values
}

// countOf returns how many steps of a loop have a body with this value.
func (e *emitter) countOf(loop *ir.Node, value float64) *ir.Node {
	return e.Reduce(ir.Add, nil, loop.Nest, e.Binary(ir.Eq, loop.Args[0], e.Const(value)))
}

// extremeByCounts rewrites the least or the greatest of costs as the best value whose count is not 0, or returns nil.
func (e *emitter) extremeByCounts(loop *ir.Node, costs []float64) *ir.Node {
	values := distinctFinite(costs)
	if values == nil {
		return nil
	}
	if loop.Fold == ir.Min {
		slices.Reverse(values)
	}
	extreme := e.Select(e.Reduce(ir.Add, nil, loop.Nest, e.Const(1)), e.Const(values[0]), e.Const(ir.Identity(loop.Fold)))
	for _, value := range values[1:] {
		extreme = e.Select(e.countOf(loop, value), e.Const(value), extreme)
	}
	return extreme
}

// productBySums rewrites a product of unary costs as powers of its few values, or else through a sum of logarithms, which
// is finite only if the costs are positive. It returns nil for any other loop.
func (e *emitter) productBySums(loop *ir.Node) *ir.Node {
	body := loop.Args[0]
	if loop.Fold != ir.Mul || e.arity(body) != 1 {
		return nil
	}
	var values []float64
	if e.factsOf(body).pure {
		values = distinctFinite(e.tabulate(e.scopeOf(product{part: body}), make([]float64, 1), 1)[0].values)
	}
	const fewValues = 3
	if values == nil || len(values) > fewValues && values[0] > 0 {
		return e.Unary(ir.Exp, e.Reduce(ir.Add, nil, loop.Nest, e.Unary(ir.Log, body)))
	}
	powers := e.Const(1)
	for _, value := range values {
		if value != 1 {
			powers = e.Binary(ir.Mul, powers, e.Binary(ir.Pow, e.Const(value), e.countOf(loop, value)))
		}
	}
	return powers
}
