package emit

// Splitting M * (a - b) into M * a and -M * b keeps its value, but solvers then add and subtract M, and round away any cost
// that is small beside it. So a rewrite whose parts have both signs is made only below a limit, wherever the term has
// another form. The limit is huge at first, and Term is called again with a lower one if the model's other costs are small.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// Huge is the size from which a cost is likely to stand for a constraint.
const Huge = 1e10

// tooMuch records that a rewrite would let costs of some size cancel, and reports whether that is over the limit.
func (e *emitter) tooMuch(size float64) bool {
	if size <= math.MaxFloat64 {
		e.piece.Cancelled = max(e.piece.Cancelled, size)
	}
	return size >= e.limit
}

// cancels reports whether a weight would give a part's summands large costs of both signs.
func (x *expansion) cancels(weight, part *ir.Node) bool {
	mixed := part.Op == ir.Sub
	if part.Op == ir.Add || part.Op == ir.Total || part.Op == ir.Reduce {
		mixed = weight.High < 0 || slices.ContainsFunc(part.Args, func(n *ir.Node) bool { return n.Low < 0 })
	}
	if !mixed || x.toUnaries {
		return false
	}
	// The weight may also be written on each summand, as in n * w - w * sum(x). It takes two to cancel.
	inner := []float64{1, 1}
	for _, summand := range part.Args {
		inner = append(inner, x.magnitude(summand))
	}
	slices.Sort(inner)
	return x.tooMuch(x.magnitude(weight) * inner[len(inner)-2])
}

// cancelAmong reports whether the parts that a product was split into have large costs of both signs.
func (e *emitter) cancelAmong(p product, parts []product) bool {
	var above, below float64
	for _, q := range parts {
		cost := e.whole(q)
		size := e.magnitude(cost) * q.nest.Steps()
		if cost.High > 0 {
			above += size
		}
		if cost.Low < 0 {
			below += size
		}
	}
	return e.tooMuch(ir.Scalar(ir.Mul, e.magnitude(p.weight), min(above, below)))
}

// magnitude estimates the greatest size of an expression from the constants and the finite data in it.
func (e *emitter) magnitude(n *ir.Node) float64 {
	f := e.factsOf(n)
	if f.magnitude > 0 {
		return f.magnitude
	}
	size := 1.0
	switch last := len(n.Args) - 1; {
	case n.Op == ir.Const, n.IsFinite():
		size = max(-n.Low, n.High)
	case n.Op == ir.Load:
		_, size = e.sizesIn(n.Table)
	case n.Op == ir.Mul:
		size = e.magnitude(n.Args[0]) * e.magnitude(n.Args[1])
	case n.Op == ir.Div:
		size = e.magnitude(n.Args[0]) / e.leastSize(n.Args[1])
	case n.Op == ir.Pow && n.Args[1].Op == ir.Const && n.Args[1].Value > 0:
		size = math.Pow(e.magnitude(n.Args[0]), n.Args[1].Value)
	case n.Op == ir.Reduce && n.Fold == ir.Add:
		size = e.magnitude(n.Args[0]) * n.Nest.Steps()
	case n.Op == ir.Neg, n.Op == ir.Abs, n.Op == ir.Tidy, n.Op == ir.Reduce:
		size = e.magnitude(n.Args[0])
	case n.Op == ir.Min:
		size = min(e.magnitude(n.Args[0]), e.magnitude(n.Args[1]))
	case n.Op == ir.Add, n.Op == ir.Sub, n.Op == ir.Max, n.Op == ir.Select, n.Op == ir.Total:
		size = max(e.magnitude(n.Args[last-1]), e.magnitude(n.Args[last]))
	}
	f.magnitude = max(size, math.SmallestNonzeroFloat64)
	return f.magnitude
}

// leastSize estimates the least size of a divisor, apart from 0.
func (e *emitter) leastSize(n *ir.Node) float64 {
	switch {
	case n.Op == ir.Load:
		least, _ := e.sizesIn(n.Table)
		return least
	case n.Low > 0 || n.High < 0:
		return min(math.Abs(n.Low), math.Abs(n.High), math.MaxFloat64)
	}
	return 1
}

// sizesIn returns the least and the greatest size of a table's finite entries that are not 0, and of 1.
func (e *emitter) sizesIn(t *ir.Table) (least, greatest float64) {
	sizes, known := e.sizes[t]
	if !known {
		sizes = [2]float64{1, 1}
		for _, x := range t.Floats {
			x = math.Abs(x)
			if x > sizes[1] && x <= math.MaxFloat64 {
				sizes[1] = x
			} else if x < sizes[0] && x > 0 {
				sizes[0] = x
			}
		}
		e.sizes[t] = sizes
	}
	return sizes[0], sizes[1]
}

// TypicalCost estimates the size of the piece's costs from a sample of them. It is 0 if it finds none.
// The piece must have come from Assemble.
func (p *Piece) TypicalCost() float64 {
	var sizes []float64
	add := func(weight float64, costs []float64) {
		if size := math.Abs(weight) * typicalOf(costs); size > 0 {
			sizes = append(sizes, size)
		}
	}
	for _, d := range p.dense {
		add(1, d.costs)
	}
	add(1, p.rowCosts)
	add(1, p.formulaCosts)
	for _, s := range p.stencils {
		for i := range s.Bonds {
			for _, weight := range sampleWeights(s, &s.Bonds[i]) {
				add(weight, p.tables[s.Bonds[i].Table-p.tableBase].values)
			}
		}
	}
	for _, edges := range p.runs {
		for e := range spread(edges.Len()) {
			t := &p.tables[edges.Table[e]-p.tableBase]
			add(edges.Weight[e], t.values)
		}
	}
	for c := range spread(len(p.cliques)) {
		potential := &p.potentials[p.cliques[c].potential]
		add(p.cliques[c].weight, potential.Values)
		for bin := range spread(len(potential.Curves)) {
			curve := &potential.Curves[bin]
			if curve.Func != nil {
				add(p.cliques[c].weight, []float64{curve.At(curve.Low), curve.At(curve.High)})
			}
			add(p.cliques[c].weight*curve.Scale, curve.Values)
		}
	}
	return typicalOf(sizes)
}

// spread yields some indexes, evenly spread below n.
func spread(n int) func(yield func(int) bool) {
	const samples = 16
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); {
			i += 1 + n/samples
		}
	}
}

// typicalOf returns the middle size of a sample of the numbers that are finite and not 0, or 0.
func typicalOf(numbers []float64) float64 {
	const lookAhead = 64 // past the zeros that one label of each variable may have
	var sizes []float64
	for i := range spread(len(numbers)) {
		nearby := numbers[i:min(i+lookAhead, len(numbers))]
		if at := slices.IndexFunc(nearby, func(x float64) bool { return x != 0 && !math.IsInf(x, 0) }); at >= 0 {
			sizes = append(sizes, math.Abs(nearby[at]))
		}
	}
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	return sizes[(len(sizes)-1)/2]
}
