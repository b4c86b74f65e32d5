package submodular

import (
	"math"
	"math/bits"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// cliqueLoader is the memory that loading cliques reuses.
type cliqueLoader struct {
	index     edgeIndex
	splitter  mrf.RidgeSplitter
	view      mrf.CliqueView
	shapes    map[shapeKey]*shape // nil where the cliques of a key have none
	last      *shape
	lastKey   shapeKey
	own       shape   // of a clique that shares nothing
	seen      []int32 // for each variable, the latest clique that held it
	allBinary bool
	costs     []float64
	sorter    Sorter
}

// shapeKey is all that decides the shape of a clique of distinct binary members with no scales, maps or offsets.
type shapeKey struct {
	potential, size int32
	sign            float64
}

func (l *loader) loadCliques() {
	m, p := l.model, l.p
	// X is from here on the cost of label 1 less that of label 0, and the constant is the cost of the empty set.
	l.constant = l.floor
	l.constant.Add(-NegativePart(p.X))
	l.index.first, l.last, l.lastKey, l.seen = l.index.first[:0], nil, shapeKey{}, l.seen[:0]
	clear(l.shapes)
	members := 0
	for c := range int32(m.NumCliques()) {
		members += len(m.Members(c))
	}
	p.reserve(m.NumCliques(), members, l.threads)
	l.allBinary = members > 0 && !slices.Contains(m.LabelCounts(), 1)
	for c := range int32(m.NumCliques()) {
		clique := m.Clique(c)
		if (c%1024 == 0 || len(clique.Members) > 8) && l.halted() {
			return
		}
		if s := l.sharedShape(c, &clique); s != nil {
			l.addShape(s, clique.Members, math.Abs(clique.Weight))
		} else {
			l.loadClique(c, &clique)
		}
	}
}

// sharedShape returns the shape that a clique has in common with others of its potential, or nil.
func (l *loader) sharedShape(c int32, clique *mrf.Clique) *shape {
	potential := l.model.PotentialOf(c)
	isBinaryTable := potential.IsTable() && len(potential.Values) == 1<<len(clique.Members)
	isCount := l.model.CountsLabels(c) && len(clique.Members) > 0 && l.distinctAndBinary(c, clique.Members)
	if !isBinaryTable && !isCount {
		return nil
	}
	if key := (shapeKey{clique.Potential, int32(len(clique.Members)), math.Copysign(1, clique.Weight)}); key != l.lastKey {
		s, known := l.shapes[key]
		if !known {
			s = l.newShape(*clique, key.sign)
			if l.shapes == nil {
				l.shapes = map[shapeKey]*shape{}
			}
			l.shapes[key] = s
		}
		l.last, l.lastKey = s, key
	}
	if l.last == nil || l.last.span*math.Abs(clique.Weight) > l.limit {
		return nil
	}
	return l.last
}

// newShape returns the shape of a clique at a weight of 1 or -1. It returns nil if some cost is infinite, or if a
// function of the count is submodular only because of its members.
func (l *loader) newShape(clique mrf.Clique, sign float64) *shape {
	potential := &l.model.Potentials()[clique.Potential]
	l.costs, clique.Weight = l.costs[:0], sign
	if potential.IsTable() {
		for _, cost := range potential.Values {
			l.costs = append(l.costs, sign*cost)
		}
	} else if ridge := l.splitter.CountRidge(l.model, &clique); len(clique.Members) > mrf.MaxEnumerated || ridge.IsConcave() {
		l.tabulateRidge(ridge)
	}
	if len(l.costs) == 0 || math.IsInf(slices.Max(l.costs), 1) {
		return nil
	}
	s := &shape{}
	if potential.IsTable() {
		s.fitTable(l.p, l.costs)
	} else {
		s.fitCount(l.p, l.costs)
	}
	return s
}

func (l *loader) distinctAndBinary(c int32, members []int32) bool {
	rising := 1
	for rising < len(members) && members[rising-1] < members[rising] {
		rising++
	}
	if rising == len(members) && l.allBinary {
		return true
	}
	counts := l.model.LabelCounts()
	if len(l.seen) == 0 {
		l.seen = buffer.Resized(l.seen, len(counts))
		for v, count := range counts {
			l.seen[v] = [3]int32{1: math.MaxInt32, 2: -1}[count]
		}
	}
	for _, v := range members {
		if l.seen[v] >= c {
			return false
		}
		l.seen[v] = c
	}
	return true
}

func (l *loader) addShape(s *shape, members []int32, scale float64) {
	l.floor.Add(scale * s.least)
	l.constant.Add(scale * s.empty)
	l.note(scale*s.span, scale*s.span)
	x := l.p.X
	if s.slope != 0 {
		for _, v := range members {
			x[v] += scale * s.slope
		}
	}
	for i, slope := range s.slopes {
		x[members[i]] += scale * slope
	}
	for _, cut := range s.cuts {
		l.addCut(members[cut.U], members[cut.V], scale*cut.Out, scale*cut.In)
	}
	if s.from >= 0 {
		l.p.addTerm(Term{Kind: s.kind, From: s.from, Scale: scale}, members)
	}
}

// loadClique loads a clique that needs work of its own.
func (l *loader) loadClique(c int32, clique *mrf.Clique) {
	potential := l.model.PotentialOf(c)
	if potential.IsSum() {
		// The model is submodular, so a ridge too large to list is concave.
		ridges, constant, ok := l.splitter.Split(l.model, clique)
		isLarge := slices.ContainsFunc(ridges, func(r mrf.Ridge) bool { return len(r.Members) > mrf.MaxEnumerated })
		if ok && (isLarge || mrf.AllConcave(ridges)) {
			l.floor.Add(constant)
			l.constant.Add(constant)
			for i := range ridges {
				l.loadRidge(&ridges[i])
			}
			return
		}
	}
	l.view.Reset(l.model, c)
	isOpaque := !potential.IsTable() && !potential.IsSum()
	if isOpaque && !l.tabulate && len(l.view.Variables) > mrf.MaxEnumeratedFunction {
		l.loadFunction()
		return
	}
	l.loadTable(l.view.Variables, l.view.Tabulate())
}

func (l *loader) tabulateRidge(r *mrf.Ridge) {
	l.costs = buffer.Resized(l.costs, len(r.Members)+1)
	for k := range l.costs {
		l.costs[k] = r.At(float64(k))
	}
}

// onlyMeasured records the spread of a piece, and reports true, if it holds +Inf and there is no limit to cut that off.
func (l *loader) onlyMeasured(costs []float64) bool {
	least := slices.Min(costs)
	canCutOff := !math.IsInf(l.limit, 1) && !math.IsInf(least, 1)
	if canCutOff || !math.IsInf(slices.Max(costs), 1) {
		return false
	}
	l.floor.Add(least)
	finite := 0.0
	for _, cost := range costs {
		if cost <= math.MaxFloat64 {
			finite = max(finite, cost-least)
		}
	}
	l.note(math.Inf(1), finite)
	return true
}

func (l *loader) loadRidge(r *mrf.Ridge) {
	if len(r.Weights) > 0 {
		l.loadSum(r)
		return
	}
	l.tabulateRidge(r)
	if l.onlyMeasured(l.costs) {
		return
	}
	if ceiling := min(l.costs[0], l.costs[len(r.Members)]) + l.limit; ceiling <= math.MaxFloat64 {
		for k, cost := range l.costs {
			l.costs[k] = min(cost, ceiling)
		}
	}
	l.own.fitCount(l.p, l.costs)
	l.addShape(&l.own, r.Members, 1)
}

func (l *loader) loadSum(r *mrf.Ridge) {
	first, middle, last := r.At(0), r.At(r.Total/2), r.At(r.Total)
	if l.onlyMeasured([]float64{first, middle, last}) {
		return
	}
	least, at := min(first, last), r.Function()
	ceiling := least + l.limit
	first = min(first, ceiling)
	span := min(2*(middle-least), l.limit) // concavity allows no more
	l.floor.Add(least)
	l.constant.Add(first)
	l.note(span, span)
	sum := Sum{Weights: slices.Clone(r.Weights), Total: r.Total}
	sum.Cost = func(sum float64) float64 { return min(at(sum), ceiling) - first }
	l.p.Sums = append(l.p.Sums, sum)
	y := l.p.addTerm(Term{Kind: Weighted, From: int32(len(l.p.Sums) - 1)}, r.Members)
	slope := sum.Cost(sum.Total) / sum.Total
	for i, v := range r.Members {
		y[i] = slope * r.Weights[i]
		l.p.X[v] += y[i]
	}
}

// loadTable loads costs in which the last member runs fastest.
func (l *loader) loadTable(members []int32, costs []float64) {
	if l.onlyMeasured(costs) {
		return
	}
	least, most := slices.Min(costs), slices.Max(costs)
	if ceiling := mrf.CheapCeiling(costs, l.limit); most > ceiling {
		l.loadLattice(members, costs, ceiling)
	}
	l.own.fitTable(l.p, costs)
	l.own.least = least
	l.addShape(&l.own, members, 1)
}

// loadLattice replaces the costs above the ceiling by moderate ones, and adds pieces that charge the limit for them.
// The cheap sets form a lattice, so the pieces are unary or pairwise. The extension is that of Schrijver,
// "A combinatorial algorithm minimizing submodular functions in strongly polynomial time", section 6.
func (l *loader) loadLattice(members []int32, costs []float64, ceiling float64) {
	n := len(members)
	member := func(bit int) int32 { return members[n-1-bit] }
	bottom, top, closures := len(costs)-1, 0, slices.Repeat([]int{len(costs) - 1}, n)
	least, most := slices.Min(costs), math.Inf(-1)
	for set, cost := range costs {
		if cost <= ceiling {
			bottom, top, most = bottom&set, top|set, max(most, cost)
			for i := range closures {
				if set>>i&1 == 1 {
					closures[i] &= set
				}
			}
		}
	}
	l.note(l.limit, 0)
	for i, closure := range closures {
		switch {
		case bottom>>i&1 == 1:
			l.p.X[member(i)] -= l.limit
			l.constant.Add(l.limit)
		case top>>i&1 == 0:
			l.p.X[member(i)] += l.limit
		default:
			for j := range n {
				if j != i && (closure&^bottom)>>j&1 == 1 {
					l.addCut(member(i), member(j), l.limit, 0)
				}
			}
		}
	}
	for set, cost := range costs {
		if cost <= ceiling {
			continue
		}
		given := set&top | bottom
		closed := given
		for i, closure := range closures {
			if given>>i&1 == 1 {
				closed |= closure
			}
		}
		costs[set] = costs[closed] + (most-least)*float64(bits.OnesCount(uint(closed&^given)))
	}
}

// loadFunction adds the viewed clique as an oracle, whose first base is a vertex.
func (l *loader) loadFunction() {
	p, members := l.p, l.view.Variables
	o := &Oracle{view: l.view, on: make([]bool, len(members)), halted: l.halted}
	l.view = mrf.CliqueView{}
	o.empty = o.cost()
	p.Oracles = append(p.Oracles, o)
	y := p.addTerm(Term{Kind: Function, From: int32(len(p.Oracles) - 1)}, members)
	for i, v := range members {
		y[i] = p.X[v]
	}
	p.Vertex(&p.Terms[len(p.Terms)-1], l.sorter.Order(y), y)
	span := 0.0
	for i, v := range members {
		p.X[v] += y[i]
		span += math.Abs(y[i])
	}
	l.floor.Add(o.empty + NegativePart(y))
	l.constant.Add(o.empty)
	l.note(span, span)
}

// oracleRange returns how much the oracles may cost beyond what the spread counts.
func (l *loader) oracleRange() float64 {
	total := 0.0
	for _, o := range l.p.Oracles {
		clear(o.on)
		for i := range o.on {
			o.on[i] = true
			total += max(o.cost(), 0)
			o.on[i] = false
		}
	}
	return total
}
