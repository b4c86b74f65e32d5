package assignment

// A bound for the quadratic assignment problem, by the dual ascent of Adams and Johnson, "Improved linear
// programming-based lower bounds for the quadratic assignment problem", and of Hahn and Grant.
//
// A placing is a variable with a label. Each placing holds a share of its cost with every other. Its cheapest assignment
// of the other variables is a cost of its own, and the cheapest assignment of those costs joins the bound. The first
// round gives the bound of Gilmore and Lawler. Later ones hand back what is left, and share the costs anew.
//
// Invariant: all costs are whole numbers of one unit, rounded down, so no sum is rounded. None is negative, and the floor
// plus the costs of a permutation is never above its energy. Cost: k⁴ numbers for k labels, and k⁵ steps a round.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// mostLabels keeps the shares within 130 MB.
	mostLabels = 64
	// The largest cost has so many bits, and a forbidden one counts as forbiddenUnits. Sums of k² of those stay exact.
	costBits, forbiddenUnits = 28, 1 << 36
	// The ascent ends when a round adds less than this share of what all have added.
	leastRise = 1e-4
)

// Fits reports whether a model is pairwise, and edges make all of its variables differ.
func Fits(m *mrf.Model) bool {
	n, k := m.NumVariables(), m.MaxLabels()
	if !m.HasInf() || m.NumCliques() > 0 || n < 3 || n > k || k > mostLabels || mrf.SizeOf(m).Labels < n*k {
		return false
	}
	edges, differ, pairs := m.Edges(), make([]bool, n*n), 0
	for e, u := range edges.U {
		pair := int(min(u, edges.V[e]))*n + int(max(u, edges.V[e]))
		if !differ[pair] && MustDiffer(&m.Tables()[edges.Table[e]]) {
			differ[pair], pairs = true, pairs+1
		}
	}
	return pairs == n*(n-1)/2
}

// MustDiffer reports whether a table forbids all equal labels.
func MustDiffer(t *mrf.Table) bool {
	if !t.HasInf || t.Rows != t.Cols {
		return false
	}
	for label := range t.Rows {
		if !math.IsInf(t.At(label, label), 1) {
			return false
		} else if t.IsPotts() {
			break
		}
	}
	return true
}

// Bytes returns the memory of the bound of a model that Fits.
func Bytes(m *mrf.Model) int64 { return 8 * int64(math.Pow(float64(m.MaxLabels()), 4)) }

// ascent has as many variables as labels. Those that the model lacks cost nothing.
type ascent struct {
	*search.Coroutine
	k      int
	own    [][]float64 // by variable and label
	shares []float64   // by placing, and then by the other placing
	floor  float64
	linear Linear

	unit              float64
	offset, magnitude float64 // the sum of the terms' least costs, and of their sizes
}

// NewBound returns the search that raises the bound of a model that Fits.
func NewBound(setup search.Setup) search.Search {
	return search.New(setup, search.Finite, func(c *search.Coroutine) {
		a := &ascent{Coroutine: c, k: c.Model.MaxLabels()}
		if !a.load() {
			return
		}
		_, whole := c.Model.SmallestCost()
		for round := 0; ; round++ {
			before := a.floor
			a.round(round == 0)
			const rounding = 1e-12
			bound := a.offset + a.unit*a.floor - rounding*(a.magnitude+a.unit*a.floor)
			if whole && c.Model.Constant() == math.Floor(c.Model.Constant()) {
				bound = math.Ceil(bound)
			}
			c.Bound(bound)
			if a.floor-before <= leastRise*a.floor || a.floor > forbiddenUnits {
				return
			}
		}
	})
}

// load reports whether the costs are of a size that a unit can be found for.
func (a *ascent) load() bool {
	m, k := a.Model, a.k
	edges, spans, width := m.Edges(), m.TableSpans(), 0.0
	a.offset, a.magnitude = m.Constant(), math.Abs(m.Constant())
	// shift takes the least finite cost out of a term, and returns it.
	shift := func(weight float64, span mrf.Span) float64 {
		least := min(weight*span.Low, weight*span.High)
		a.offset, a.magnitude = a.offset+least, a.magnitude+math.Abs(least)
		width = max(width, math.Abs(weight)*span.Width())
		return least
	}
	var ofVariables, ofEdges []float64
	for v := range int32(m.NumVariables()) {
		ofVariables = append(ofVariables, shift(1, mrf.SpanOf(m.Unary(v), math.Inf(1))))
	}
	for e, table := range edges.Table {
		ofEdges = append(ofEdges, shift(edges.Weight[e], spans[table]))
	}
	const tiny, huge = 1e-200, 1e200
	if !(tiny < width && width+a.magnitude < huge) {
		return false
	}
	_, exponent := math.Frexp(width)
	a.unit = math.Ldexp(1, exponent-costBits)
	add := func(to *float64, cost float64) { *to = min(*to+math.Floor(cost/a.unit), forbiddenUnits) }

	a.shares = make([]float64, k*k*k*k)
	for range k {
		a.own = append(a.own, make([]float64, k))
	}
	for v, least := range ofVariables {
		for label, cost := range m.Unary(int32(v)) {
			add(&a.own[v][label], cost-least)
		}
	}
	for e, least := range ofEdges {
		u, v := int(edges.U[e]), int(edges.V[e])
		for i := range k {
			for j := range k {
				add(&a.shares[(u*k+i)*k*k+v*k+j], float64(m.EdgeCost(int32(e), int32(i), int32(j)))-least)
			}
		}
		a.Spend(int64(8 * k * k))
	}
	return true
}

func (a *ascent) round(isFirst bool) {
	k, work := a.k, 0
	count := func(more int) { work += more }
	if isFirst {
		a.shareEvenly()
	} else {
		a.handBack()
	}
	rest := make([][]float64, k-1)
	for v := range rest {
		rest[v] = make([]float64, k-1)
	}
	for placing := range k * k {
		a.eachShare(placing, func(row, column, at, opposite int) {
			taken := 0.0
			if !isFirst {
				taken = a.shares[opposite]
			}
			a.shares[opposite] -= taken
			rest[row][column] = min(a.shares[at]+taken, forbiddenUnits)
		})
		a.linear.Solve(rest, count)
		own := &a.own[placing/k][placing%k]
		*own = min(*own+a.linear.Reduce(rest), forbiddenUnits)
		a.eachShare(placing, func(row, column, at, _ int) { a.shares[at] = rest[row][column] })
		a.Spend(int64(3*work/2 + 14*k*k))
		work = 0
	}
	a.linear.Solve(a.own, count)
	a.floor += a.linear.Reduce(a.own)

	labels := make([]int32, k)
	for label, v := range a.linear.Owners {
		labels[v] = int32(label)
	}
	a.Report(labels[:a.Model.NumVariables()])
}

// handBack spreads what each placing has kept of its own cost over its shares, from where the others can take it.
func (a *ascent) handBack() {
	k := a.k
	for placing := range k * k {
		own := &a.own[placing/k][placing%k]
		each := math.Floor(*own / float64(k-1))
		*own -= each * float64(k-1)
		a.eachShare(placing, func(_, _, at, _ int) { a.shares[at] += each })
		a.Spend(int64(2 * k * k))
	}
}

func (a *ascent) shareEvenly() {
	for placing := range a.k * a.k {
		a.eachShare(placing, func(_, _, at, opposite int) {
			both := a.shares[at] + a.shares[opposite]
			a.shares[at] = math.Floor(both / 2)
			a.shares[opposite] = both - a.shares[at]
		})
		a.Spend(int64(5 * a.k * a.k))
	}
}

// eachShare visits the placings that can go with one, by their row and column among those. It gives the index of the
// one's share of their cost, and that of the other's.
func (a *ascent) eachShare(placing int, visit func(row, column, at, opposite int)) {
	k := a.k
	v, label := placing/k, placing%k
	for row := range k - 1 {
		u := row
		if u >= v {
			u++
		}
		for column := range k - 1 {
			other := u*k + column
			if column >= label {
				other++
			}
			visit(row, column, placing*k*k+other, other*k*k+placing)
		}
	}
}
