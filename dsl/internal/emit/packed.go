package emit

// A function of a few whole sums as a function of one, which holds each of them as a digit: with a in 0..9, the sums a and b
// are the one sum a + 10·b. Nothing is multiplied out, so nothing cancels, but solvers see no structure in the curve.

import (
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// largestPacked keeps a packed sum, and the quotients that unpack it, exact in float64.
const largestPacked = 1 << 48

// digit returns what unpacks one sum, and the params that it takes: the value of its place, and how many values it has.
func (e *emitter) digit(packed *ir.Node) (digit *ir.Node, params []*ir.Node) {
	place, base := e.Var(ir.Unknown()), e.Var(ir.Unknown())
	return e.Binary(ir.Mod, e.Unary(ir.Floor, e.Binary(ir.Div, packed, place)), base), []*ir.Node{place, base}
}

// mayBeUndefined reports whether some sums may take the part outside the domain of one of its operations.
func (f ofSums) mayBeUndefined() (found bool) {
	f.body.Visit(func(n *ir.Node) bool {
		switch n.Op {
		case ir.Sqrt, ir.Log, ir.Check:
			found = found || n.Uses(f.holes...)
		case ir.Div, ir.Mod:
			found = found || n.Args[1].Uses(f.holes...)
		case ir.Pow:
			exponent := n.Args[1]
			isProduct := exponent.Whole && exponent.Low >= 0
			found = found || !isProduct && n.Args[0].Uses(f.holes...)
		}
		return !found
	})
	return found
}

// packedSum returns the sum that holds every hole, and the params of the curve.
func (f *summedFill) packedSum(data, binding []float64) (linear, []float64) {
	params := slices.Clone(data)
	var ids []int32
	amounts := map[int32][]float64{}
	place := 1.0
	for _, summands := range f.summands {
		l := f.evaluate(summands, binding)
		low, high, isWhole := l.bounds()
		base := high - low + 1
		if !isWhole || place*base > largestPacked {
			panic(misfit{})
		}
		params = append(params, l.offset+l.slope*low, l.slope, place, base)
		l = f.fromZero(l)
		for i, id := range l.ids {
			if amounts[id] == nil {
				f.env.Spend(float64(16*l.shape(i).labels), "the cliques")
				ids, amounts[id] = append(ids, id), make([]float64, l.shape(i).labels)
			}
			for label := range amounts[id] {
				amounts[id][label] += place * l.scale(i) * l.shape(i).amount(label)
			}
		}
		place *= base
	}
	packed := linear{members: &members{ids: ids, total: float64(len(ids))}}
	for _, id := range ids {
		packed.shapes = append(packed.shapes, f.large.shapeOf(len(amounts[id]), -1, amounts[id]))
	}
	return packed, params
}
