package emit

// A sum over all pairs of many sites stays implicit where it is a sum of dense terms: each a Gaussian in some features, times
// a factor for each end, times a cost of the two labels. dense_summands.go and dense_exponent.go find that form by algebra,
// so the spelling does not matter. Cost: linear in the sites.

import (
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/sets"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// notDense is raised, with the reason, where a sum has no such form.
type notDense string

// pairSum is a sum over the sites p < q, while it is taken apart.
type pairSum struct {
	*emitter
	p, q  *ir.Node
	sites int
	// mirror writes an expression of q as the same one of p.
	mirror *ir.Rewriter
	// columns holds the values of expressions of one site. Equal columns are stored once.
	columns  [][]float64
	columnOf map[*ir.Node]int
	// equalities counts the tests that some data is equal at the two sites, which may leave few pairs.
	equalities int
}

// allPairsAt returns the place of a nest's loop over all pairs of many sites, or -1.
func allPairsAt(nest ir.Nest) int {
	return slices.IndexFunc(nest, func(c ir.Clause) bool {
		pairs, isAll := c.Source.(sets.AllPairs)
		return isAll && pairs.Len() > mrf.FewPairs
	})
}

// asPairs turns the loops of `for i in n for j in n where i < j` into one over pairs. It returns any other nest as it is.
func (e *emitter) asPairs(nest ir.Nest) ir.Nest {
	if len(nest) < 3 || !nest[:2].IsRegular() || nest[0].Source != nil || nest[1].Source != nil || nest[0].Expr != nest[1].Expr {
		return nest
	}
	pairs, ends := sets.AllPairs(nest[0].Steps()), nest[:2].Vars()
	for at, clause := range nest {
		compared := clause.Expr.Args
		isOrder := !clause.IsLoop() && clause.Expr.Op == ir.Lt && slices.Contains(compared, ends[0]) && slices.Contains(compared, ends[1])
		if isOrder {
			loop := ir.Clause{Vars: compared, Expr: e.Int(pairs.Len()), Source: pairs}
			return slices.Concat(ir.Nest{loop}, nest[2:at], nest[at+1:])
		}
	}
	return nest
}

// emitDense adds a sum over a nest as dense terms, if it has that form, and returns how many pairs have a weight.
func (e *emitter) emitDense(nest ir.Nest, body *ir.Node) (pairs int, ok bool) {
	isOverPairs := allPairsAt(nest) >= 0
	if !isOverPairs {
		nest = e.asPairs(nest)
	}
	at := allPairsAt(nest)
	if at < 0 {
		return 0, false
	}
	loop := nest[at]
	s := pairSum{emitter: e, p: loop.Vars[0], q: loop.Vars[1], sites: int(loop.Source.(sets.AllPairs)), columnOf: map[*ir.Node]int{}}
	s.mirror = e.Substitution([]*ir.Node{s.q}, []*ir.Node{s.p})
	var terms []*mrf.DenseTerm
	reason, failed := vm.Try[notDense](func() {
		if !s.hasExponential(body) {
			panic(notGaussian)
		}
		for _, summand := range s.merged(s.summed(slices.Delete(slices.Clone(nest), at, at+1), body)) {
			if term := s.denseTerm(summand, len(e.piece.denseTerms)+len(terms)); term != nil {
				terms = append(terms, term)
			}
		}
		if mostlyCancel(terms, e.env.Threads) {
			panic(notDense("multiplied out, it is a sum of Gaussians that mostly cancel"))
		}
	})
	if failed && isOverPairs {
		e.refuseHugePairs(nest, at, body, reason)
	}
	if failed {
		return 0, false
	}
	if s.equalities > 0 && nest.Steps() <= mostWalkedPairs && e.costlyBindings(nest, at, body) <= mrf.FewPairs {
		return 0, false
	}
	for _, term := range terms {
		e.env.Spend(float64(term.Bytes()), "the features")
		pairs = max(pairs, term.Pairs())
	}
	e.piece.denseTerms = append(e.piece.denseTerms, terms...)
	e.piece.densePairs += nest.Steps()
	return pairs, true
}

// emitInnerDense is emitDense for a product whose loop over pairs comes from a sum within the term's body.
func (e *emitter) emitInnerDense(p product) bool {
	if allPairsAt(p.nest) < 0 || allPairsAt(e.instance.Nest) >= 0 {
		return false
	}
	_, ok := e.emitDense(p.nest, e.whole(p))
	return ok
}

// hasExponential reports whether an expression raises a number to the data of a site. Without that it has no Gaussian.
func (s *pairSum) hasExponential(body *ir.Node) (found bool) {
	body.Visit(func(n *ir.Node) bool {
		isExponential := n.Op == ir.Exp || n.Op == ir.Pow && n.Args[0].Op == ir.Const
		found = found || isExponential && !n.Reads && n.Uses(s.p) && n.Uses(s.q)
		return !found
	})
	return found
}

// merged adds up the summands that differ only in their parts.
func (s *pairSum) merged(summands []pairSummand) (merged []pairSummand) {
	for _, next := range summands {
		next.part, next.scale = s.Binary(ir.Mul, s.Const(next.scale), next.part), 1
		at := slices.IndexFunc(merged, func(m pairSummand) bool {
			return slices.Equal(m.exponent, next.exponent) && s.arity(s.Binary(ir.Add, m.part, next.part)) <= 2 &&
				s.column(m.ends[0]) == s.column(next.ends[0]) && s.column(m.ends[1]) == s.column(next.ends[1])
		})
		if at < 0 {
			merged = append(merged, next)
		} else {
			merged[at].part = s.Binary(ir.Add, merged[at].part, next.part)
		}
	}
	return merged
}

// column returns the index of the values that an expression of one end takes at all the sites.
func (s *pairSum) column(n *ir.Node) int {
	n = s.mirror.Node(n)
	if index, known := s.columnOf[n]; known {
		return index
	}
	s.env.Afford(8*float64(s.sites)*float64(len(s.columns)+1), "the features")
	values := buffer.Dense[float64](s.sites)
	s.env.Tabulate(ir.Nest{{Vars: []*ir.Node{s.p}, Expr: s.Int(s.sites)}}, n, values)
	s.columnOf[n] = s.store(values)
	return s.columnOf[n]
}

func (s *pairSum) store(values []float64) int {
	isSame := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	if index := slices.IndexFunc(s.columns, func(c []float64) bool { return slices.EqualFunc(c, values, isSame) }); index >= 0 {
		return index
	}
	s.columns = append(s.columns, values)
	return len(s.columns) - 1
}

// factorsOf returns an end's factor at each site, or nil if that is 1.
func (s *pairSum) factorsOf(end *ir.Node, exponent polynomial) []float64 {
	if end.Is(1) && len(exponent) == 0 {
		return nil
	}
	index := s.column(end)
	factors := slices.Clone(s.columns[index])
	for site, factor := range factors {
		if factor != 0 && len(exponent) > 0 {
			factors[site] *= math.Exp(s.valueAt(exponent, site))
		}
	}
	return factors
}

// denseTerm makes the dense term of a summand, or returns nil if no pair has a weight.
func (s *pairSum) denseTerm(summand pairSummand, ordinal int) *mrf.DenseTerm {
	labels := s.endLabels(summand.part)
	g := s.gaussianOf(summand.exponent)
	left, right := s.factorsOf(summand.ends[0], g.rest[0]), s.factorsOf(summand.ends[1], g.rest[1])
	if s.isOffCentre(g, left, right) {
		panic(notDense("its Gaussian is not centred where the two sites have the same features"))
	}
	// Each part of the exponent is raised by itself. Beside a huge one, another would overflow, or vanish although it counts.
	const largestExponent = 300
	if max(g.constant, 0)+s.greatestRest(g.rest[0], left)+s.greatestRest(g.rest[1], right) > largestExponent {
		panic(notDense("its exponent has huge parts that must cancel"))
	}
	ratio, areAlike := ratioOf(right, left)
	if !areAlike {
		ratio = 1
	}
	// The seed differs from term to term, which keeps their errors independent.
	seed := fnv.New32a()
	fmt.Fprint(seed, s.piece.Name, " ", ordinal)
	t := mrf.DenseTerm{
		Name: s.piece.Name, Axes: len(g.features), Seed: uint64(seed.Sum32()),
		Table: s.denseTable(s.Binary(ir.Mul, s.Const(ratio*math.Exp(g.constant)), summand.part), labels),
	}
	var siteOf []int32
	t.First, siteOf = s.points(labels[0], func(site int) bool { return left == nil || right == nil || left[site] != 0 || right[site] != 0 })
	if t.Points = len(siteOf); t.Points < 2 {
		return nil
	}
	t.Features, t.Left = s.featuresAt(g, siteOf), factorsAt(left, siteOf)
	if t.Right = t.Left; !areAlike {
		t.Right = factorsAt(right, siteOf)
	}
	term, err := mrf.NewDenseTerm(t)
	if err != nil {
		s.suspectPoints(&t, siteOf)
		panic(notDense("a feature, a factor or a cost is infinite or too large"))
	}
	return term
}

// isOffCentre reports whether the rests of an exponent make far pairs much heavier than near ones, as in exp(-(p - q + 9)^2).
// Both the estimate of the energy and the lattice leave far pairs out.
func (s *pairSum) isOffCentre(g gaussian, left, right []float64) bool {
	if len(g.rest[0]) == 0 || len(g.rest[1]) == 0 {
		return false
	}
	const mostExcess = 14 // a millionfold, which leaves the pairs that are never sampled below 1e-7 of the heaviest
	mostLeft, mostRight, mostNear := math.Inf(-1), math.Inf(-1), math.Inf(-1)
	for site := range s.sites {
		ofLeft, ofRight := s.valueAt(g.rest[0], site), s.valueAt(g.rest[1], site)
		if left[site] != 0 || right[site] != 0 {
			mostLeft, mostRight, mostNear = max(mostLeft, ofLeft), max(mostRight, ofRight), max(mostNear, ofLeft+ofRight)
		}
	}
	return mostLeft+mostRight > mostNear+mostExcess
}

// greatestRest returns the most that one end adds to an exponent at the sites that have a factor, or 0.
func (s *pairSum) greatestRest(rest polynomial, factors []float64) (greatest float64) {
	if len(rest) == 0 {
		return 0
	}
	for site, factor := range factors {
		if factor != 0 {
			greatest = max(greatest, s.valueAt(rest, site))
		}
	}
	return greatest
}

// ratioOf returns the number that a is of b at every site, within rounding, if there is one. Nil stands for ones.
func ratioOf(a, b []float64) (ratio float64, exists bool) {
	if a == nil || b == nil {
		return 1, a == nil && b == nil
	}
	const rounding = 1e-13
	if at := slices.IndexFunc(b, func(x float64) bool { return x != 0 }); at >= 0 {
		ratio = a[at] / b[at]
	}
	// The smaller size sets the tolerance, since an infinite one would allow any difference.
	isMultiple := func(x, y float64) bool { return math.Abs(x-ratio*y) <= rounding*min(math.Abs(x), math.Abs(ratio*y)) }
	return ratio, slices.EqualFunc(a, b, isMultiple)
}

// endLabels returns the labels of p and of q, which must be of one array of variables, and the only ones in a part.
func (s *pairSum) endLabels(part *ir.Node) [2]*ir.Node {
	const reason = notDense("it does not read one variable at each of the two sites")
	read := part.Labels()
	if len(read) == 0 {
		panic(reason)
	}
	ofP := s.mirror.Node(read[0])
	labels := [2]*ir.Node{ofP, s.Substitution([]*ir.Node{s.p}, []*ir.Node{s.q}).Node(ofP)}
	if labels[0] == labels[1] || slices.ContainsFunc(read, func(label *ir.Node) bool { return !slices.Contains(labels[:], label) }) {
		panic(reason)
	}
	return labels
}

func (s *pairSum) denseTable(part *ir.Node, labels [2]*ir.Node) mrf.Table {
	count := labels[0].Block.Labels
	table := mrf.Table{Rows: int32(count), Cols: int32(count)}
	if s.arity(part) == 2 {
		if same, apart, isPotts := s.potts(part); isPotts && same.Op == ir.Const && apart.Op == ir.Const {
			table.Kind, table.Same, table.Apart = mrf.Potts, same.Value, apart.Value
			return table
		}
	}
	s.env.Afford(8*float64(count)*float64(count), "the tables")
	rows, a := s.Loop(s.Int(count))
	columns, b := s.Loop(s.Int(count))
	table.Values = make([]float64, count*count)
	s.env.Tabulate(ir.Nest{rows, columns}, s.Substitution(labels[:], []*ir.Node{a, b}).Node(part), table.Values)
	return table
}

// points returns the run of variables that the sites with a factor read: the first, and the site of each, or -1.
func (s *pairSum) points(label *ir.Node, hasFactor func(site int) bool) (first int32, siteOf []int32) {
	index := s.column(label.Args[0])
	siteOf = make([]int32, 0, s.sites)
	for site, variable := range s.columns[index] {
		if !hasFactor(site) {
			continue
		}
		if len(siteOf) == 0 {
			first = int32(variable)
		}
		if !(variable >= float64(int(first)+len(siteOf))) {
			s.suspectSite(site)
			panic(notDense("its sites do not read distinct variables in their order"))
		}
		for int(first)+len(siteOf) < int(variable) {
			siteOf = append(siteOf, -1)
		}
		siteOf = append(siteOf, int32(site))
	}
	return first, siteOf
}

// factorsAt returns each point's factor, which is 0 if it has no site, or nil where all are 1.
func factorsAt(factors []float64, siteOf []int32) []float64 {
	if factors == nil && !slices.Contains(siteOf, -1) {
		return nil
	}
	own := make([]float64, len(siteOf))
	for point, site := range siteOf {
		if site >= 0 && factors == nil {
			own[point] = 1
		} else if site >= 0 {
			own[point] = factors[site]
		}
	}
	if !slices.ContainsFunc(own, func(factor float64) bool { return factor != 1 }) {
		return nil
	}
	return own
}

// featuresAt returns each point's features, less those of the first: data that is far from 0 would otherwise lose digits.
func (s *pairSum) featuresAt(g gaussian, siteOf []int32) []float64 {
	axes := len(g.features)
	s.env.Afford(8*float64(axes*len(siteOf)), "the features")
	features := buffer.Dense[float64](axes * len(siteOf))
	const pointsPerJob = 1 << 10
	parallel.Spans(s.env.Threads, len(siteOf), pointsPerJob, func(from, to int) {
		for axis, feature := range g.features {
			for _, m := range feature {
				column := s.columns[m.b.column()]
				addFeature(features[from*axes+axis:], axes, m.scale, column, column[siteOf[0]], siteOf[from:to])
			}
		}
	})
	return features
}

func addFeature(features []float64, axes int, scale float64, column []float64, origin float64, sites []int32) {
	for point, site := range sites {
		if site >= 0 {
			features[point*axes] += scale * (column[site] - origin)
		}
	}
}

// suspectPoints raises the error of the term as written, if that has one at the first point whose numbers are not finite.
func (s *pairSum) suspectPoints(t *mrf.DenseTerm, siteOf []int32) {
	for point, site := range siteOf {
		total, right := t.Factors(point)
		for _, feature := range t.Features[point*t.Axes:][:t.Axes] {
			total += feature
		}
		if site >= 0 && !(math.Abs(total+right) <= math.MaxFloat64) {
			s.suspect(&vm.Fault{Binding: s.pairBinding(int(siteOf[0]), int(max(site, siteOf[1])))})
			s.suspect(&vm.Fault{Binding: s.pairBinding(int(site), int(siteOf[len(siteOf)-1]))})
			return
		}
	}
}

func (s *pairSum) suspectSite(site int) {
	s.suspect(&vm.Fault{Binding: s.pairBinding(min(site, s.sites-2), min(site, s.sites-2)+1)})
}

func (s *pairSum) pairBinding(p, q int) vm.Binding {
	b := vm.Binding{Vars: []*ir.Node{s.p, s.q}, Values: []float64{float64(p), float64(q)}}
	if at := allPairsAt(s.instance.Nest); at >= 0 {
		b = b.With(vm.Binding{Vars: s.instance.Nest[at].Vars[2:], Values: []float64{0}}) // the tag
	}
	return b
}
