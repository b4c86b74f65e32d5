package lns

// A walk keeps two labelings: the best, and one that may go uphill. Wherever the two differ, each connected region of
// the difference that is better passes to the best, so a gain in one place is kept whatever is lost in another.

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/tables"
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
)

// walk is the search of one worker.
type walk struct {
	*tables.Conditioner
	rng   *rand.Rand
	meter *search.Meter
	tree  *treesearch.Brancher
	grain float64

	labels, best []int32
	energy       float64 // of best

	marks []bool
	tuning
}

// Improve is a treesearch.Method that lowers the incumbent for as long as it is run. It ends only if one region has
// been the whole network.
func Improve(whole *tables.Network, goal tables.Goal, rng *rand.Rand, meter *search.Meter) bool {
	n, trail := whole.Simplify(treesearch.Rules(math.Inf(1)), meter)
	if math.IsInf(n.Constant, 1) {
		return true
	}
	goal = goal.Through(trail)
	w := &walk{rng: rng, meter: meter, grain: goal.Grain, tuning: newTuning(), marks: make([]bool, len(n.Counts))}
	w.tree = treesearch.NewBrancher(len(n.Counts), meter)
	if goal.Labels == nil {
		w.begin(softened(n), slices.Repeat([]int32{-1}, len(n.Counts)))
		for goal.Labels == nil {
			solved := w.stretch()
			if goal.Found(slices.Clone(w.best)); solved {
				return true
			}
		}
	}
	seen := goal.Energy
	w.begin(n, trail.Project(goal.Labels))
	for {
		solved := w.stretch()
		if w.energy < goal.Energy || solved {
			goal.Found(slices.Clone(w.best))
		} else if goal.Energy < seen {
			seen = goal.Energy
			w.adopt(trail.Project(goal.Labels))
		}
		if solved {
			return true
		}
	}
}

// softened returns the network with a penalty for +Inf that outweighs all else, so that moves can lower the number of
// broken constraints.
func softened(n *tables.Network) *tables.Network {
	soft := &tables.Network{Counts: n.Counts, Unary: slices.Clone(n.Unary), Factors: slices.Clone(n.Factors), Constant: n.Constant}
	var tables []*[]float64
	for v := range soft.Unary {
		tables = append(tables, &soft.Unary[v])
	}
	for f := range soft.Factors {
		tables = append(tables, &soft.Factors[f].Values)
	}
	penalty := 0.0
	for _, table := range tables {
		largest := 0.0
		for _, cost := range *table {
			if cost < math.Inf(1) {
				largest = max(largest, cost)
			}
		}
		penalty += 2 * largest
	}
	for _, table := range tables {
		*table = slices.Clone(*table)
		for i, cost := range *table {
			(*table)[i] = min(cost, max(penalty, 1))
		}
	}
	return soft
}

func (w *walk) begin(n *tables.Network, labels []int32) {
	w.Conditioner = tables.NewConditioner(n, w.meter)
	w.labels = w.completed(labels)
	w.best, w.energy = slices.Clone(w.labels), w.Energy(w.labels)
}

// completed returns a copy of the labels, with a good one for each -1.
func (w *walk) completed(partial []int32) []int32 {
	labels := slices.Clone(partial)
	var open []int32
	for v, label := range labels {
		if label < 0 {
			open, labels[v] = append(open, int32(v)), 0
		}
	}
	if open != nil {
		part, found := w.Condition(open, labels), tables.NewIncumbent(math.Inf(1), 0)
		if treesearch.Shrink(part.Network, found.Goal(part.Network), w.meter); found.Labels != nil {
			part.Place(labels, found.Labels)
		}
	}
	return labels
}

// adopt takes in a labeling from elsewhere, and goes on from the best if that has gained.
func (w *walk) adopt(other []int32) {
	if w.keepBetterRegions(w.completed(other)) > 0 {
		copy(w.labels, w.best)
	}
}

// keepBetterRegions gives the best labeling each region of the other that is no worse, and returns the gain.
func (w *walk) keepBetterRegions(other []int32) (gain float64) {
	var region, seen []int32
	for start := range int32(len(other)) {
		if w.marks[start] || other[start] == w.best[start] {
			continue
		}
		region, w.marks[start] = append(region[:0], start), true
		for i := 0; i < len(region); i++ {
			region = w.addNeighbours(region, region[i], func(u int32) bool { return other[u] != w.best[u] })
		}
		if before, after := w.LocalEnergy(region, w.best), w.LocalEnergy(region, other); after <= before {
			for _, v := range region {
				w.best[v] = other[v]
			}
			if after < before-tables.Slack(after) {
				gain += before - after
			}
		}
		seen = append(seen, region...)
	}
	w.unmark(seen)
	if w.meter.Spend(2 * len(other)); gain > 0 {
		w.energy = w.Energy(w.best)
		w.meter.Spend(30 * len(w.Factors))
	}
	return gain
}

// addNeighbours marks and appends the neighbours of v that are wanted and not yet marked.
func (w *walk) addNeighbours(list []int32, v int32, wanted func(int32) bool) []int32 {
	for _, f := range w.At[v] {
		for _, u := range w.Factors[f].Scope {
			if !w.marks[u] && wanted(u) {
				list, w.marks[u] = append(list, u), true
			}
		}
	}
	w.meter.Spend(20 + 10*len(w.At[v]))
	return list
}

func (w *walk) unmark(variables []int32) {
	for _, v := range variables {
		w.marks[v] = false
	}
}
