package convex

// A table that is submodular on the order of its labels is a sum of unary costs and of arcs between thresholds
// (Schlesinger and Flach, "Transforming an arbitrary minsum problem into a binary one").
//
// A path runs through the table's cheap entries from its first corner to its last. The unary costs give the entries on
// the path. Each 2×2 block of entries is an arc, which charges the entries that lie beyond it, as seen from the path.
//
// Invariant: no arc charges an entry on the path, so a huge cost stays in the entries that had it.
// Cost: a few passes over the table.

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// noiseArc is the share of a block's entries below which its arc is only their rounding.
	noiseArc = 1e-14
	// firstRings is how far from the path the arcs reach that a dense table gives the graph at first.
	firstRings = 1
	// sparseArcs is the most arcs for each label of a table that gives them all at once.
	sparseArcs = 2
	// epsilon is the relative rounding error of one sum.
	epsilon = 0x1p-53
)

// rung is an arc between two thresholds. It charges forward where U has reached row and V is below col, and backward
// where V has reached col and U is below row.
type rung struct {
	row, col          int32
	ring              int32 // its distance from the path
	forward, backward float64
}

func (r *rung) charge(a, b int32) float64 {
	switch {
	case a >= r.row && b < r.col:
		return r.forward
	case a < r.row && b >= r.col:
		return r.backward
	}
	return 0
}

// The two sides of the path.
const (
	leftSide = iota
	rightSide
)

// ladder stands in for a submodular table, up to a constant.
type ladder struct {
	rowCosts, colCosts []float64
	core               []rung    // what the graph has from the start
	outer              [2][]rung // the rest on each side, by ring
	// An entry of row a, from column first[a] to last[a], is charged by no outer rung. Without those, both are nil.
	first, last []int32
	diagonals   []int32 // the values of col - row in the core
	slack       float64
}

// laddersOf returns the ladder of each signedTable in use.
func laddersOf(m *mrf.Model) ([]*ladder, error) {
	var ladders []*ladder
	for i, used := range signedTablesInUse(m) {
		var l *ladder
		if used {
			var err error
			if l, err = newLadder(costsOf(m, i)); err != nil {
				return nil, explain(m, i, err)
			}
		}
		ladders = append(ladders, l)
	}
	return ladders, nil
}

// crossing is two rows and two columns of a table, each in order, on which it is not submodular.
type crossing struct{ rows, cols [2]int32 }

func (crossing) Error() string { return "is not submodular on the order of its labels" }

var errImprecise = errors.New("has costs of such different sizes that rounding hides whether it is submodular")

// explain names the term and an edge of a signedTable that has no ladder.
func explain(m *mrf.Model, signed int, err error) error {
	term := cmp.Or(m.TableName(int32(signed/2)), "a pairwise term")
	var c crossing
	for edge := range m.EachEdge() {
		if signedTable(edge.Table, edge.Weight) != signed || !errors.As(err, &c) {
			continue
		}
		pair := func(row, col int) string {
			return fmt.Sprintf("(%s, %s)", m.LabelName(edge.U, c.rows[row]), m.LabelName(edge.V, c.cols[col]))
		}
		return fmt.Errorf("%s %w: for %s and %s, %s and %s together cost more than %s and %s", term, err,
			m.VariableName(edge.U), m.VariableName(edge.V), pair(0, 0), pair(1, 1), pair(0, 1), pair(1, 0))
	}
	return fmt.Errorf("%s %w", term, err)
}

// staircase is a table less the rows and columns that it forbids altogether. Its indexes count only those that are left.
type staircase struct {
	table       costs
	rows, cols  []int32 // their labels
	low, high   []int   // the finite columns of each row
	first, last []int   // the path's columns in each row

	rowCosts, colCosts []float64
	base               float64 // the entry at which both are 0
	rungs              []rung  // the finite ones, by row
}

func (s *staircase) at(i, j int) float64 { return s.table.at(s.rows[i], s.cols[j]) }

func (s *staircase) crossing(i, k, j, l int) crossing {
	return crossing{[2]int32{s.rows[i], s.rows[k]}, [2]int32{s.cols[j], s.cols[l]}}
}

func newLadder(table costs) (*ladder, error) {
	s := &staircase{table: table}
	if err := s.findSteps(); err != nil {
		return nil, err
	}
	var f fit
	if len(s.rows) > 0 {
		s.splitPath(s.findPath())
		if err := s.findRungs(); err != nil {
			return nil, err
		}
		f.unit = s.unit()
		if !s.agrees(&f, leftSide) || !s.agrees(&f, rightSide) {
			return nil, errImprecise
		}
	}
	l := &ladder{rowCosts: spread(s.rowCosts, s.rows, table.Rows), colCosts: spread(s.colCosts, s.cols, table.Cols), slack: f.slack()}
	s.sortRungs(l)
	return l, nil
}

// spread gives costs to the listed labels, and forbids the others.
func spread(costs []float64, labels []int32, count int32) []float64 {
	all := slices.Repeat([]float64{math.Inf(1)}, int(count))
	for i, label := range labels {
		all[label] = costs[i]
	}
	return all
}

// findSteps checks that the finite entries are closed under minimum and maximum: in each row they are a range, and
// neither end of it ever moves left.
func (s *staircase) findSteps() error {
	s.rows = s.allowed(s.table.Rows, s.table.Cols, s.table.at)
	s.cols = s.allowed(s.table.Cols, s.table.Rows, func(b, a int32) float64 { return s.table.at(a, b) })
	s.low, s.high = make([]int, len(s.rows)), make([]int, len(s.rows))
	for i := range s.rows {
		low, high := 0, len(s.cols)-1
		for !isFinite(s.at(i, low)) {
			low++
		}
		for !isFinite(s.at(i, high)) {
			high--
		}
		s.low[i], s.high[i] = low, high
		for j := low + 1; s.table.HasInf && j < high; j++ {
			if !isFinite(s.at(i, j)) {
				return s.hole(i, j)
			}
		}
		if i > 0 && low < s.low[i-1] {
			return s.crossing(i-1, i, low, s.low[i-1])
		}
		if i > 0 && high < s.high[i-1] {
			return s.crossing(i-1, i, high, s.high[i-1])
		}
	}
	return nil
}

// allowed lists the rows, or the columns, that have a finite entry.
func (s *staircase) allowed(count, others int32, at func(own, other int32) float64) []int32 {
	labels := make([]int32, 0, count)
	for own := range count {
		for other := range others {
			if isFinite(at(own, other)) {
				labels = append(labels, own)
				break
			}
		}
	}
	return labels
}

// hole returns the crossing of a forbidden entry between finite ones.
func (s *staircase) hole(i, j int) crossing {
	other := 0
	for !isFinite(s.at(other, j)) {
		other++
	}
	if other < i {
		return s.crossing(other, i, s.low[i], j)
	}
	return s.crossing(i, other, j, s.high[i])
}

type cell struct{ i, j int }

// findPath goes from each entry to the cheapest of the three after it. In a staircase one of them is finite.
func (s *staircase) findPath() []cell {
	s.first, s.last = make([]int, len(s.rows)), make([]int, len(s.rows))
	path := make([]cell, 1, len(s.rows)+len(s.cols))
	for here := (cell{}); here != (cell{len(s.rows) - 1, len(s.cols) - 1}); {
		best, least := here, math.Inf(1)
		for _, next := range [...]cell{{here.i + 1, here.j + 1}, {here.i + 1, here.j}, {here.i, here.j + 1}} {
			if next.i < len(s.rows) && next.j < len(s.cols) && s.at(next.i, next.j) < least {
				best, least = next, s.at(next.i, next.j)
			}
		}
		if best.i > here.i {
			s.first[best.i] = best.j
		}
		s.last[best.i] = best.j
		here, path = best, append(path, best)
	}
	return path
}

// splitPath finds the unary costs, outward from the path's cheapest entry.
func (s *staircase) splitPath(path []cell) {
	s.rowCosts, s.colCosts = make([]float64, len(s.rows)), make([]float64, len(s.cols))
	cheapest := slices.Index(path, slices.MinFunc(path, func(a, b cell) int { return cmp.Compare(s.at(a.i, a.j), s.at(b.i, b.j)) }))
	s.base = s.at(path[cheapest].i, path[cheapest].j)
	for _, way := range [...]int{-1, 1} {
		for k := cheapest + way; k >= 0 && k < len(path); k += way {
			from, to := path[k-way], path[k]
			entry := s.at(to.i, to.j) - s.base
			if to.j == from.j {
				s.rowCosts[to.i] = entry - s.colCosts[to.j]
				continue
			}
			if to.i != from.i {
				// The row's cost changes as little as leaves the two entries beside the step at or above their unary costs.
				least := s.rowCosts[from.i] + (s.at(to.i, to.j) - s.at(from.i, to.j))
				most := s.rowCosts[from.i] + (s.at(to.i, from.j) - s.at(from.i, from.j))
				s.rowCosts[to.i] = min(max(s.rowCosts[from.i], least), most)
			}
			s.colCosts[to.j] = entry - s.rowCosts[to.i]
		}
	}
}

// above returns what an entry costs beyond its unary costs.
func (s *staircase) above(i, j int) float64 {
	return s.at(i, j) - s.base - s.rowCosts[i] - s.colCosts[j]
}

// findRungs makes an arc of each block, where the block that ends at an entry has that entry's indexes.
func (s *staircase) findRungs() error {
	for i := 1; i < len(s.rows); i++ {
		for j := s.low[i]; j <= min(s.high[i-1]+1, len(s.cols)-1); j++ {
			if j == 0 {
				continue
			}
			before, after, left, right := s.at(i-1, j-1), s.at(i, j), s.at(i, j-1), s.at(i-1, j)
			size := finiteSize(before) + finiteSize(after) + finiteSize(left) + finiteSize(right)
			capacity := (left - before) + (right - after)
			if capacity < -tolerated*size {
				return s.crossing(i-1, i, j-1, j)
			}
			r := rung{row: int32(i), col: int32(j)}
			switch {
			case j <= s.last[i-1]:
				r.forward, r.ring = beyondNoise(capacity, size), int32(s.first[i]-j)
			case j > s.first[i]:
				r.backward, r.ring = beyondNoise(capacity, size), int32(j-1-s.last[i-1])
			default: // the path crosses the block, and each side has its own share
				r.forward, r.backward = beyondNoise(s.above(i, j-1), finiteSize(left)), beyondNoise(s.above(i-1, j), finiteSize(right))
			}
			if r.forward > 0 || r.backward > 0 {
				s.rungs = append(s.rungs, r)
			}
		}
	}
	return nil
}

func finiteSize(cost float64) float64 {
	if isFinite(cost) {
		return math.Abs(cost)
	}
	return 0
}

// beyondNoise returns 0 for a capacity that is rounding, and for one of a forbidden entry, which walls see to.
func beyondNoise(capacity, size float64) float64 {
	if capacity > noiseArc*size && isFinite(capacity) {
		return capacity
	}
	return 0
}

// unit returns the median capacity. A table with no arcs has the median of its unary costs that are not 0.
func (s *staircase) unit() float64 {
	sizes := make([]float64, len(s.rungs))
	for i, r := range s.rungs {
		sizes[i] = r.forward + r.backward
	}
	if len(sizes) == 0 {
		sizes = slices.DeleteFunc(slices.Concat(s.rowCosts, s.colCosts), func(cost float64) bool { return cost <= 0 })
	}
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	return sizes[(len(sizes)-1)/2]
}

// agrees sums the arcs on one side of the path, and compares the result with every finite entry there and on the path.
// The blocks alone would not do: a row of huge costs hides how the rows around it compare.
func (s *staircase) agrees(f *fit, side int) bool {
	byColumn := make([]float64, len(s.cols)+1) // the capacities of the rows passed, by the first column that they charge
	rungs := s.rungs
	for n := range s.rows {
		i, from, to, way := n, s.last[n], s.low[n], -1
		if side == rightSide {
			i = len(s.rows) - 1 - n
			from, to, way = s.first[i], s.high[i], 1
		}
		for ; side == leftSide && len(rungs) > 0 && int(rungs[0].row) <= i; rungs = rungs[1:] {
			byColumn[rungs[0].col-1] += rungs[0].forward
		}
		for ; side == rightSide && len(rungs) > 0 && int(rungs[len(rungs)-1].row) > i; rungs = rungs[:len(rungs)-1] {
			byColumn[rungs[len(rungs)-1].col] += rungs[len(rungs)-1].backward
		}
		charge := 0.0
		for j := from; j != to+way; j += way {
			charge += byColumn[j]
			// The unary costs will be added to others, which they round if they are huge and cancel.
			cancelled := math.Abs(s.rowCosts[i]) + math.Abs(s.colCosts[j]) - math.Abs(s.rowCosts[i]+s.colCosts[j])
			if !f.admits(s.at(i, j), math.Abs(s.above(i, j)-charge)+epsilon*cancelled) {
				return false
			}
		}
	}
	return true
}

// walls returns the infinite arcs that keep the labels on finite entries.
func (s *staircase) walls() (walls []rung) {
	for i := 1; i < len(s.rows); i++ {
		if s.low[i] > s.low[i-1] {
			walls = append(walls, rung{row: int32(i), col: int32(s.low[i]), forward: math.Inf(1)})
		}
		if s.high[i] > s.high[i-1] {
			walls = append(walls, rung{row: int32(i), col: int32(s.high[i-1] + 1), backward: math.Inf(1)})
		}
	}
	return walls
}

// sortRungs gives the ladder its arcs, between labels in place of indexes.
func (s *staircase) sortRungs(l *ladder) {
	dense := len(s.rungs) > sparseArcs*(len(s.rows)+len(s.cols))
	for _, r := range append(s.rungs, s.walls()...) {
		r.row, r.col = s.rows[r.row], s.cols[r.col]
		switch {
		case !dense || r.ring <= firstRings:
			l.core = append(l.core, r)
			if !slices.Contains(l.diagonals, r.col-r.row) {
				l.diagonals = append(l.diagonals, r.col-r.row)
			}
		case r.forward > 0:
			l.outer[leftSide] = append(l.outer[leftSide], r)
		default:
			l.outer[rightSide] = append(l.outer[rightSide], r)
		}
	}
	if !dense {
		return
	}
	for _, rungs := range l.outer {
		slices.SortStableFunc(rungs, func(a, b rung) int { return cmp.Compare(a.ring, b.ring) })
	}
	l.first, l.last = make([]int32, s.table.Rows), slices.Repeat([]int32{s.table.Cols - 1}, int(s.table.Rows))
	for _, r := range l.outer[leftSide] {
		l.first[r.row] = max(l.first[r.row], r.col)
	}
	for _, r := range l.outer[rightSide] {
		l.last[r.row-1] = min(l.last[r.row-1], r.col-1)
	}
	for a, z := 1, len(l.last)-2; z >= 0; a, z = a+1, z-1 {
		l.first[a], l.last[z] = max(l.first[a], l.first[a-1]), min(l.last[z], l.last[z+1])
	}
}
