package emit

// The greatest or the least of several sums of unary costs, such as a makespan, as one potential.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// share is what one label of a variable adds to one of the sums.
type share struct{ variable, label, sum int32 }

// severalSums is sums with all their amounts listed.
type severalSums struct {
	starts  []float64
	shares  []share
	amounts []float64 // of each share
	labels  map[int32]int
	// cancelling is the most that may cancel within one sum.
	cancelling float64
}

// emitGreatest adds a product with no nest whose part is an extreme of sums, and reports whether it did.
func (e *emitter) emitGreatest(p product) bool {
	part := e.untidied(p.part)
	fold, sign := part.Op, 1.0
	if part.Op == ir.Reduce {
		fold = part.Fold
	}
	if fold == ir.Min {
		sign = -1
	}
	weight := e.env.Eval(p.weight, vm.Binding{})
	if fold != ir.Min && fold != ir.Max || !(math.Abs(weight) <= math.MaxFloat64) {
		return false
	}
	e.large.ready()
	sums := severalSums{labels: map[int32]int{}}
	_, refused := vm.Try[misfit](func() { e.listSums(&sums, nil, part, fold, sign) })
	if refused || len(sums.shares) == 0 || e.isSwamped(&sums) {
		return false
	}
	e.piece.Rounding += math.Abs(weight) * blindShare * sums.cancelling
	// Whole numbers add up exactly, and let solvers count the values of the greatest.
	numbers := slices.Concat(sums.starts, sums.amounts)
	factor := normalise(numbers)
	if factor < 0 {
		for i := range numbers {
			numbers[i] = -numbers[i]
		}
	}
	sums.starts, sums.amounts = numbers[:len(sums.starts)], numbers[len(sums.starts):]
	c := e.cliqueOf(&sums)
	c.Weight, c.Potential = sign*weight*math.Abs(factor), e.addPotential(mrf.Potential{Kind: mrf.Greatest, Starts: slices.Clone(sums.starts)})
	if c.Weight != 0 {
		e.addClique(c)
	}
	return true
}

// isSwamped reports whether huge weights cancel in one of the sums, and notes that for the refusal.
func (e *emitter) isSwamped(sums *severalSums) bool {
	isSwamped := sums.cancelling >= max(Huge, widestWeights*typicalOf(sums.amounts))
	e.swamped = e.swamped || isSwamped
	return isSwamped
}

// listSums adds the sums that an extreme runs over, times a sign.
func (e *emitter) listSums(sums *severalSums, nest ir.Nest, n *ir.Node, fold ir.Op, sign float64) {
	switch {
	case n.Op == fold && e.arity(n) > 1:
		e.listSums(sums, nest, n.Args[0], fold, sign)
		e.listSums(sums, nest, n.Args[1], fold, sign)
		return
	case n.Op == ir.Reduce && n.Fold == fold && n.Spread:
		e.listSums(sums, nest.With(n.Nest...), n.Args[0], fold, sign)
		return
	}
	products, isLinear := e.unaries(n)
	if !isLinear || slices.ContainsFunc(nest, func(c ir.Clause) bool { return c.Expr.Reads }) {
		panic(misfit{})
	}
	e.listSum(sums, nest, products, sign)
}

// listSum adds a sum of unary products, times a sign, for each binding of a nest.
func (e *emitter) listSum(sums *severalSums, nest ir.Nest, products []product, sign float64) {
	var summands []*summand
	for _, p := range products {
		summands = append(summands, e.newSummand(nest.Vars(), p))
	}
	e.env.Each(nest, func(b vm.Binding) {
		l := e.evaluate(summands, b.Values)
		const widest = 1e11 // ratio of an offset to the amounts that must show beside it
		if !(math.Abs(l.offset) <= math.MaxFloat64) || l.slope != 0 && math.Abs(l.offset) > widest*math.Abs(l.slope)*l.gap() {
			panic(misfit{})
		}
		sums.add(l, sign)
		e.env.Afford(float64(64*len(sums.shares)), "the cliques")
	})
}

func (s *severalSums) add(l linear, sign float64) {
	for i, id := range l.ids {
		shape := l.shape(i)
		s.labels[id] = shape.labels
		from, to := 0, shape.labels
		if shape.amounts == nil {
			from, to = shape.only, shape.only+1
		}
		for label := from; label < to; label++ {
			if amount := sign * l.slope * l.scale(i) * shape.amount(label); amount != 0 {
				s.shares, s.amounts = append(s.shares, share{id, int32(label), int32(len(s.starts))}), append(s.amounts, amount)
			}
		}
	}
	s.starts = append(s.starts, sign*l.offset)
	low, high, _ := l.bounds()
	above := max(l.offset, 0) + max(l.slope*low, l.slope*high, 0)
	below := max(-l.offset, 0) + max(-l.slope*low, -l.slope*high, 0)
	s.cancelling = max(s.cancelling, min(above, below))
}

// cliqueOf returns members and their label maps. A variable is a member as often as one of its labels has shares.
func (e *emitter) cliqueOf(s *severalSums) (c mrf.Clique) {
	positions, taken := map[int32][]int{}, map[[2]int32]int{}
	var labelMaps []mrf.LabelMap
	for i, one := range s.shares {
		layer := taken[[2]int32{one.variable, one.label}]
		taken[[2]int32{one.variable, one.label}]++
		if layer == len(positions[one.variable]) {
			labels := s.labels[one.variable]
			labelMap := mrf.LabelMap{Bin: slices.Repeat([]int32{-1}, labels), Amount: make([]float64, labels)}
			positions[one.variable], labelMaps = append(positions[one.variable], len(labelMaps)), append(labelMaps, labelMap)
			c.Members, c.Maps = append(c.Members, one.variable), append(c.Maps, e.addLabelMap(labelMap))
		}
		labelMap := labelMaps[positions[one.variable][layer]]
		labelMap.Bin[one.label], labelMap.Amount[one.label] = one.sum, s.amounts[i]
	}
	return c
}
