package convex

// The tests for descent. Cost: one pass over the tables and one over the unary costs.

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// profile stands in for a table whose cost is a convex function of the row less the column.
type profile struct {
	costs []float64 // finite, for the differences from least up
	least int32
	slack float64
}

// at returns the cost of a difference, which is +Inf outside the band.
func (p *profile) at(difference int32) float64 {
	if i := uint(difference - p.least); i < uint(len(p.costs)) {
		return p.costs[i]
	}
	return math.Inf(1)
}

func (p *profile) greatest() int32 { return p.least + int32(len(p.costs)) - 1 }

// profilesOf returns the profile of each signedTable in use, or nil if one has none.
func profilesOf(m *mrf.Model, threads int) []profile {
	const tablesInJob = 256
	used := signedTablesInUse(m)
	if first := slices.Index(used, true); first >= 0 && !new(profile).read(costsOf(m, first)) {
		return nil
	}
	profiles := make([]profile, len(used))
	var failed atomic.Bool
	parallel.Spans(threads, len(used), tablesInJob, func(from, to int) {
		for i := from; i < to && !failed.Load(); i++ {
			if used[i] && !profiles[i].read(costsOf(m, i)) {
				failed.Store(true)
			}
		}
	})
	if failed.Load() {
		return nil
	}
	return profiles
}

// read takes the profile from a table's first row and column, and reports whether every entry agrees with it.
func (p *profile) read(table costs) bool {
	line := make([]float64, table.Rows+table.Cols-1)
	for i := range line {
		difference := int32(i) - (table.Cols - 1)
		line[i] = table.at(max(difference, 0), max(-difference, 0))
	}
	from, to := finiteRange(line)
	if from == to || shapeOf(line[from:to]) == notConvex {
		return false
	}
	p.costs, p.least = line[from:to], int32(from)-(table.Cols-1)
	written := slices.Clone(p.costs)
	f := fit{unit: straighten(p.costs)}
	for i, entry := range written {
		if !f.admits(entry, p.costs[i]-entry) {
			return false
		}
	}
	// A table that lists no values is the same all along each diagonal.
	for a := 0; a < int(table.Rows) && table.Values != nil; a++ {
		row := table.Values[a*int(table.Cols):][:table.Cols]
		expected := line[a:][:len(row)]
		for b, entry := range row {
			entry *= table.sign
			want := expected[len(expected)-1-b]
			if math.Abs(entry-want) <= f.worst+forgiven*math.Abs(want) && isFinite(want) || entry == want {
				continue
			}
			if !isFinite(entry) || !f.admits(entry, math.Abs(entry-want)) {
				return false
			}
		}
	}
	p.slack = f.slack()
	return true
}

// straighten makes nearly convex costs convex, by letting no slope fall on the way out from the least. It returns the
// steeper of the slopes at the least.
func straighten(costs []float64) (unit float64) {
	valley := slices.Index(costs, slices.Min(costs))
	for _, way := range [...]int{-1, 1} {
		slope, before := 0.0, costs[valley]
		for i := valley + way; i >= 0 && i < len(costs); i += way {
			slope, before = max(slope, costs[i]-before), costs[i]
			costs[i] = max(costs[i], costs[i-way]+slope)
			if i == valley+way {
				unit = max(unit, slope)
			}
		}
	}
	return unit
}

// finiteRange returns the costs from..to-1 that are left when those of +Inf are dropped from both ends.
func finiteRange(costs []float64) (from, to int) {
	to = len(costs)
	for to > 0 && !isFinite(costs[to-1]) {
		to--
	}
	for from < to && !isFinite(costs[from]) {
		from++
	}
	return from, to
}

// shape says how convex a list of costs is. Of several, the latest constant prevails.
type shape int32

const (
	exactlyConvex shape = iota
	nearlyConvex
	notConvex
)

// shapeOf takes costs whose two ends are finite.
func shapeOf(costs []float64) shape {
	result, steepest := exactlyConvex, math.Inf(-1)
	for i := 1; i < len(costs); i++ {
		slope := costs[i] - costs[i-1]
		if slope >= steepest {
			steepest = slope
			continue
		}
		// A cost of +Inf in between ends here too.
		if !isFinite(steepest) || steepest-slope > tolerated*(math.Abs(costs[i])+math.Abs(costs[i-1])) {
			return notConvex
		}
		result = nearlyConvex
	}
	return result
}

func shapeOfUnaries(m *mrf.Model, threads int) shape {
	var seen [notConvex + 1]atomic.Bool
	parallel.Spans(threads, m.NumVariables(), span, func(from, to int) {
		for v := int32(from); v < int32(to) && !seen[notConvex].Load(); v++ {
			if !m.HasUnary(v) {
				continue
			}
			first, end := finiteRange(m.Unary(v))
			if found := shapeOf(m.Unary(v)[first:end]); !seen[found].Load() {
				seen[found].Store(true)
			}
		}
	})
	worst := notConvex
	for worst > exactlyConvex && !seen[worst].Load() {
		worst--
	}
	return worst
}

// dipBelowTangents returns how far nearly convex costs fall below a convex function that has their values at a label
// and its two neighbours. Descent has proved the label optimal for that function.
func dipBelowTangents(costs []float64, label int) float64 {
	dip := 0.0
	for _, way := range [...]int{-1, 1} {
		next := label + way
		if next < 0 || next >= len(costs) {
			continue
		}
		slope, distance := costs[next]-costs[label], 1.0
		for i := next; i >= 0 && i < len(costs) && isFinite(costs[i]); i, distance = i+way, distance+1 {
			if below := costs[label] + distance*slope - costs[i] - forgiven*math.Abs(costs[i]); below > dip {
				dip = below
			}
		}
	}
	if label == 0 || label == len(costs)-1 {
		return dip
	}
	// If the tangents meet in a peak, one of them has to be turned.
	peak := 2*costs[label] - costs[label-1] - costs[label+1] - forgiven*math.Abs(costs[label])/float64(len(costs))
	return dip + max(peak, 0)*float64(len(costs))
}
