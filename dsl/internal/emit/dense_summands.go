package emit

// An expression of two sites is multiplied out into summands, each a product of what depends on one site, on the other,
// on both through an exponent, and on the labels.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/vm"
)

// pairSummand is scale · ends[0] · ends[1] · exp(exponent) · part.
type pairSummand struct {
	scale    float64
	ends     [2]*ir.Node // data of p, and data of q
	exponent polynomial
	part     *ir.Node // reads labels and no data, or is 1
}

const (
	// mostPairSummands bounds multiplying out, and the steps of a loop that is written out.
	mostPairSummands = 1 << 10

	notGaussian = notDense("its weight is no product of a factor for each site and exp of minus a squared distance")
)

// endOf returns 0 for an expression that does not depend on q, 1 for one that depends on q alone, and otherwise -1.
func (s *pairSum) endOf(n *ir.Node) int {
	switch {
	case n.Reads || n.Uses(s.p) && n.Uses(s.q):
		return -1
	case n.Uses(s.q):
		return 1
	}
	return 0
}

func (s *pairSum) unit() pairSummand {
	return pairSummand{scale: 1, ends: [2]*ir.Node{s.Const(1), s.Const(1)}, part: s.Const(1)}
}

func (s *pairSum) isOfLabels(n *ir.Node) bool { return n.Reads && !n.Spread && s.factsOf(n).pure }

// writtenOut returns a body for each step of a nest's loops, under its conditions.
func (s *pairSum) writtenOut(nest ir.Nest, body *ir.Node) (steps []*ir.Node) {
	var loops ir.Nest
	for _, clause := range slices.Backward(nest) {
		if clause.IsLoop() {
			loops = slices.Insert(loops, 0, clause)
		} else {
			body = s.Select(clause.Expr, body, s.Const(0))
		}
	}
	if len(loops) == 0 {
		return []*ir.Node{body}
	}
	if !loops.IsRegular() || loops.Steps() > mostPairSummands {
		panic(notDense("it has another loop that is long, or whose length varies"))
	}
	s.env.Each(loops, func(b vm.Binding) { steps = append(steps, s.Bind(body, b.Vars, b.Values)) })
	return steps
}

func (s *pairSum) summed(nest ir.Nest, body *ir.Node) []pairSummand {
	return s.sumOf(s.writtenOut(nest, body))
}

func (s *pairSum) sumOf(parts []*ir.Node) (sum []pairSummand) {
	for _, part := range parts {
		sum = append(sum, s.summands(part)...)
		if len(sum) > mostPairSummands {
			panic(notDense("it has too many summands"))
		}
	}
	return sum
}

func (s *pairSum) summands(n *ir.Node) []pairSummand {
	s.env.Poll()
	one := s.unit()
	switch end := s.endOf(n); {
	case n.Is(0):
		return nil
	case n.Op == ir.Const:
		one.scale = n.Value
	case end >= 0:
		one.ends[end] = n
	case s.isOfLabels(n):
		one.part = n
	default:
		return s.splitPairs(n)
	}
	return []pairSummand{one}
}

// splitPairs is summands for an expression that mixes the two sites, or data and labels.
func (s *pairSum) splitPairs(n *ir.Node) []pairSummand {
	args := n.Args
	switch {
	case n.Op == ir.Add || n.Op == ir.Total:
		return s.sumOf(args)
	case n.Op == ir.Reduce && n.Fold == ir.Add:
		return s.summed(n.Nest, args[0])
	case n.Op == ir.Reduce && n.Fold == ir.Mul && n.Nest.IsRegular():
		return s.summands(s.Fold(ir.Mul, nil, s.writtenOut(n.Nest, args[0])))
	case n.Op == ir.Tidy:
		return s.summands(args[0])
	case n.Op == ir.Neg:
		return s.times(s.summands(s.Const(-1)), s.summands(args[0]))
	case n.Op == ir.Sub:
		return s.sumOf([]*ir.Node{args[0], s.Unary(ir.Neg, args[1])})
	case n.Op == ir.Mul:
		return s.times(s.summands(args[0]), s.summands(args[1]))
	case n.Op == ir.Div:
		return s.times(s.summands(args[0]), s.power(args[1], -1))
	case n.Op == ir.Select:
		return slices.Concat(s.where(args[0], args[1]), s.where(s.Not(args[0]), args[2]))
	case n.Reads:
		panic(notDense("it is no weight times a cost that depends on the labels alone"))
	case n.Op == ir.Sqrt:
		return s.power(args[0], 0.5)
	case n.Op == ir.Pow && args[1].Op == ir.Const:
		return s.power(args[0], args[1].Value)
	case n.Op == ir.Pow && args[0].Op == ir.Const && args[0].Value > 0:
		return s.exponential(s.polynomialOf(args[1]).scaled(math.Log(args[0].Value)))
	case n.Op == ir.Exp:
		return s.exponential(s.polynomialOf(args[0]))
	case n.Op == ir.Eq:
		return s.equality(args[0], args[1])
	case n.Op == ir.Ne:
		return append(s.times(s.summands(s.Const(-1)), s.equality(args[0], args[1])), s.unit())
	}
	panic(notGaussian)
}

func (s *pairSum) exponential(exponent polynomial) []pairSummand {
	one := s.unit()
	one.exponent = exponent
	return []pairSummand{one}
}

func (s *pairSum) times(these, those []pairSummand) (products []pairSummand) {
	if len(these)*len(those) > mostPairSummands {
		panic(notDense("it has too many summands"))
	}
	for _, a := range these {
		for _, b := range those {
			products = append(products, pairSummand{
				scale: a.scale * b.scale, ends: [2]*ir.Node{s.Binary(ir.Mul, a.ends[0], b.ends[0]), s.Binary(ir.Mul, a.ends[1], b.ends[1])},
				exponent: a.exponent.plus(b.exponent), part: s.Binary(ir.Mul, a.part, b.part),
			})
		}
	}
	return products
}

// power returns an expression that is one summand, raised to a constant.
func (s *pairSum) power(base *ir.Node, power float64) []pairSummand {
	before := s.equalities
	list := s.summands(base)
	// A test for equal data is only a steep Gaussian, which a root would flatten and a quotient cancel.
	if len(list) != 1 || power < 1 && s.equalities > before {
		panic(notGaussian)
	}
	raise := func(n *ir.Node) *ir.Node { return s.Binary(ir.Pow, n, s.Const(power)) }
	a := list[0]
	return []pairSummand{{math.Pow(a.scale, power), [2]*ir.Node{raise(a.ends[0]), raise(a.ends[1])}, a.exponent.scaled(power), raise(a.part)}}
}

// where returns the summands of an expression that counts only under a condition. Elsewhere it may well be NaN.
func (s *pairSum) where(condition, n *ir.Node) []pairSummand {
	list, zero := s.summands(n), s.Const(0)
	switch end := s.endOf(condition); {
	case len(list) == 0:
	case end >= 0:
		for i := range list {
			list[i].ends[end] = s.Select(condition, list[i].ends[end], zero)
		}
	case s.isOfLabels(condition):
		for i := range list {
			list[i].part = s.Select(condition, list[i].part, zero)
		}
	case condition.Op == ir.Select && condition.Args[2].Is(0): // as && is
		return s.where(condition.Args[0], s.Select(condition.Args[1], n, zero))
	case condition.Op == ir.Mul:
		return s.where(condition.Args[0], s.Select(condition.Args[1], n, zero))
	default:
		return s.times(s.summands(s.Truth(condition)), list)
	}
	return list
}

// equality returns the summands of a == b. Where that compares the same data of both sites, it is a very narrow Gaussian.
func (s *pairSum) equality(a, b *ir.Node) []pairSummand {
	if b.Is(0) && a.IsBool() {
		return s.summands(s.Binary(ir.Sub, s.Const(1), a))
	}
	if s.endOf(a)+s.endOf(b) != 1 || s.column(a) != s.column(b) {
		panic(notGaussian)
	}
	s.equalities++
	ranks, rankOf := make([]float64, s.sites), map[float64]float64{}
	for site, value := range s.columns[s.column(a)] {
		if _, seen := rankOf[value]; !seen {
			rankOf[value] = float64(len(rankOf))
		}
		ranks[site] = rankOf[value]
		if math.IsNaN(value) {
			ranks[site] = value
		}
	}
	const steepness = 800 // at which exp gives 0
	column := s.store(ranks)
	difference := polynomial{{1, 0, datumOf(column, 0)}, {-1, 0, datumOf(column, 1)}}
	return s.exponential(difference.times(difference).scaled(-steepness))
}
