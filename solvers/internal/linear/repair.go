package linear

// Annealing that sees how far each row is violated. A row's weight rises while it is broken and falls while nothing is, so the
// walk keeps to the edge of the feasible region (Yagiura, Ibaraki and Glover, "An ejection chain approach for the generalized
// assignment problem"). A move that breaks a row is followed by the best of a few that mend it, and so on for a short chain,
// which is kept or undone whole. An exchange is a chain of two.
//
// A move costs the entries of its two literals, and the terms of the rest that read its variable.

import (
	"cmp"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

const (
	longestChain = 5
	// mendingChoices is how many moves that mend a row are compared, and mendingProbes how many entries are read to find them.
	mendingChoices, mendingProbes = 6, 96
	// Weights change by these factors once a period. A row that stays whole fades slowly even while others are broken.
	weightGrowth, weightDecay, weightFade = 1.12, 0.93, 0.995
	// A weight stays within these multiples of its row's unit.
	lightest, heaviest = 1e-3, 1e9
	// Where the terms of all literals outgrow the processor's cache, moves are drawn from a window that slides over them.
	cachedLiterals, drawWindow = 1 << 15, 1 << 11
	// An anneal ends at this share of its first temperature.
	cooling = 0.04
)

type repairer struct {
	*walk
	c       *search.Coroutine
	problem *local.Problem // of the rest, or nil
	random  uint64
	window  int       // its first literal
	heat    float64   // about the cost of a variable's cheapest change
	units   []float64 // a weight for each row at which a usual amount is worth that much
	sizes   []float64 // how many variables of the search's model each stands for; nil for one

	// Where literals have prices, moves keep to the core: those whose excess is under a limit. Otherwise these are empty.
	excess      []float64
	excessLimit float64
	core        []int32

	chain []int32 // the literals that the moves in hand have replaced

	// The best feasible labeling of this anneal, which is brought up to date only for the variables that have moved.
	best     []int32
	bestCost float64
	moved    []int32
	hasMoved []bool
	isNews   bool
}

// newRepairer returns the walk on the search's own system, or on a coarser one.
func newRepairer(c *search.Coroutine, s *System) *repairer {
	n := s.Model.NumVariables()
	r := &repairer{walk: newWalk(s), c: c, random: c.Rng.Uint64(), best: make([]int32, n), hasMoved: make([]bool, n)}
	labels := s.Model.CheapestLabels()
	if !s.IsSeparable() {
		r.problem = s.restProblem()
		labels = r.problem.RandomLabels(c.Rng)
	}
	r.start(labels, r.problem)
	r.heat = r.usualChange()
	for row := range r.rows {
		_, amounts := s.Row(int32(row))
		r.units = append(r.units, r.heat/meanSize(amounts))
		r.rows[row].weight = r.units[row]
	}
	return r
}

// price gives the rows multipliers, and weights that suit a temperature.
func (r *repairer) price(multipliers []float64, temperature float64) {
	for row, multiplier := range multipliers {
		own := &r.rows[row]
		own.over, own.under, own.weight = max(multiplier, 0), max(-multiplier, 0), r.units[row]*temperature/r.heat
		if r.Low[row] == r.High[row] {
			own.over, own.under = multiplier, -multiplier
		}
	}
}

// keepTo limits the moves to the literals whose excess is under a limit, and those that a labeling holds, where that leaves a choice.
func (r *repairer) keepTo(excess []float64, limit float64, labels []int32) {
	r.excess, r.excessLimit, r.core = excess, limit, r.core[:0]
	for v, label := range labels {
		before := len(r.core)
		for literal := r.First[v]; literal < r.First[v+1]; literal++ {
			if excess[literal] < limit || literal == r.First[v]+label {
				r.core = append(r.core, literal)
			}
		}
		if len(r.core) == before+1 {
			r.core = r.core[:before]
		}
	}
}

// usualChange returns the middle, over a sample of the variables, of the least change of cost that is not 0.
func (r *repairer) usualChange() float64 {
	const sampled = 256
	var changes []float64
	for v := 0; v < len(r.held); v += 1 + len(r.held)/sampled {
		least := math.Inf(1)
		for literal := r.First[v]; literal < r.First[v+1]; literal++ {
			if change := math.Abs(r.costChange(literal)); change > 0 {
				least = min(least, change)
			}
		}
		if least < math.Inf(1) {
			changes = append(changes, least)
		}
	}
	if len(changes) == 0 {
		return 1
	}
	slices.Sort(changes)
	return changes[len(changes)/2]
}

func (r *repairer) labels(labels []int32) {
	for v, literal := range r.held {
		labels[v] = literal - r.First[v]
	}
}

// below returns a random number from 0 to n - 1.
func (r *repairer) below(n int) int {
	r.random = r.random*6364136223846793005 + 1442695040888963407
	return int(r.random >> 32 * uint64(n) >> 32)
}

// anneal walks from a labeling for so many sweeps over the literals. It reports the best that it passes, and leaves that in
// the labels, or else its last.
func (r *repairer) anneal(labels []int32, temperature float64, sweeps int) {
	r.begin(labels)
	choices := cmp.Or(len(r.core), len(r.Costs)-len(r.held))
	const leastPeriods = 48 // for the weights to settle
	const rowsPerMove = 64  // whose reweighing takes about as long as one move
	period := max(min(len(r.held)+r.Len()/2, sweeps*choices/leastPeriods), r.Len()/rowsPerMove, 8)
	periods := max(sweeps*choices/period, leastPeriods)
	factor := math.Pow(cooling, 1/float64(periods))
	for i := 0; choices > 0 && i < periods; i++ {
		wasFeasible := false
		for try := range period {
			r.tryMove(r.draw(), temperature)
			wasFeasible = wasFeasible || len(r.broken) == 0
			if try%256 == 255 {
				r.c.Spend(r.takeWork())
			}
		}
		r.reweigh(wasFeasible)
		temperature *= factor
		if i%(periods/4) == 0 || math.IsInf(r.c.Energy(), 1) {
			r.report()
		}
		r.c.Spend(r.takeWork())
	}
	r.breakOut(periods*period, temperature)
	r.end(labels)
}

func (r *repairer) begin(labels []int32) {
	r.start(labels, r.problem)
	r.labels(r.best)
	r.bestCost, r.moved = math.Inf(1), r.moved[:0]
	clear(r.hasMoved)
	r.record()
}

func (r *repairer) end(labels []int32) {
	r.report()
	copy(labels, r.best)
	if math.IsInf(r.bestCost, 1) {
		r.labels(labels)
	}
	if r.c.Best() == nil && r.Model == r.c.Model {
		r.c.Report(labels)
	}
}

// breakOut tries only moves that mend a row, and makes that row heavier where they fail, until none is broken or the tries end.
func (r *repairer) breakOut(tries int, temperature float64) {
	for try := 0; try < tries && len(r.broken) > 0; try++ {
		row := r.broken[r.below(len(r.broken))]
		r.chain = r.chain[:0]
		literal, _ := r.mend(row, mendingChoices)
		r.tryMove(literal, temperature)
		if own := &r.rows[row]; own.brokenAt >= 0 {
			own.weight = min(own.weight*weightGrowth, heaviest*r.units[row])
			r.excessLimit *= 1 + (weightGrowth-1)/float64(len(r.rows))
		}
		r.c.Spend(r.takeWork())
	}
}

func (r *repairer) report() {
	if r.isNews && r.Model == r.c.Model {
		r.isNews = false
		r.c.Report(r.best)
	}
}

func (r *repairer) reweigh(wasFeasible bool) {
	for row := range r.rows {
		own, factor := &r.rows[row], weightFade
		switch {
		case wasFeasible:
			factor = weightDecay
		case own.brokenAt >= 0:
			factor = weightGrowth
		}
		own.weight = min(max(own.weight*factor, lightest*r.units[row]), heaviest*r.units[row])
	}
	r.work += int64(2 * len(r.rows))
}

// record keeps the labeling if it is the best feasible one.
func (r *repairer) record() {
	if r.cost >= r.bestCost || !r.isFeasible() {
		return
	}
	for _, v := range r.moved {
		r.best[v], r.hasMoved[v] = r.held[v]-r.First[v], false
	}
	r.bestCost, r.moved, r.isNews = r.cost, r.moved[:0], true
}

// draw returns the literal of a random move, or -1.
func (r *repairer) draw() (literal int32) {
	switch {
	case len(r.broken) > 0 && r.below(4) == 0:
		r.chain = r.chain[:0]
		literal, _ = r.mend(r.broken[r.below(len(r.broken))], 2)
		return literal
	case len(r.core) > 0:
		return r.core[r.below(len(r.core))]
	}
	if len(r.Costs) <= cachedLiterals {
		return int32(r.below(len(r.Costs)))
	}
	r.window = (r.window + 1) % len(r.Costs)
	return int32((r.window + r.below(drawWindow)) % len(r.Costs))
}

// tryMove makes a move, or a chain that starts with it, and keeps it by the rule of Metropolis.
func (r *repairer) tryMove(literal int32, temperature float64) {
	r.work += 25
	allowance := temperature * r.c.Rng.ExpFloat64()
	r.chain = r.chain[:0]
	if literal < 0 || r.held[r.owner[literal]] == literal {
		return
	}
	change := r.costChange(literal)
	penalty, worth := r.penaltyChange(literal)
	total := change + penalty
	if total > allowance+worth {
		return
	}
	r.extend(literal)
	for total > allowance {
		next, gain := int32(-1), 0.0
		if row := r.brokenByLast(); row >= 0 && len(r.chain) < longestChain {
			next, gain = r.mend(row, mendingChoices)
		}
		// A chain that has stopped gaining seldom recovers.
		if next < 0 || total+gain > allowance && gain > 0 && (len(r.chain) > 1 || gain > worth/3) {
			for _, old := range slices.Backward(r.chain) {
				r.move(old)
			}
			return
		}
		total += gain
		r.extend(next)
	}
	r.keepChain()
}

func (r *repairer) keepChain() {
	for _, old := range r.chain {
		if v := r.owner[old]; !r.hasMoved[v] {
			r.hasMoved[v], r.moved = true, append(r.moved, v)
		}
	}
	r.record()
}

func (r *repairer) extend(literal int32) {
	r.chain = append(r.chain, r.held[r.owner[literal]])
	r.move(literal)
}

// brokenByLast returns the broken row that costs most, of those that the chain has touched, or -1.
func (r *repairer) brokenByLast() int32 {
	worst, highest := int32(-1), 0.0
	for _, old := range r.chain {
		for _, literal := range [2]int32{old, r.held[r.owner[old]]} {
			for _, e := range r.columns.of(literal) {
				row := &r.rows[e.row]
				if penalty := row.weight * row.violation(row.activity); penalty > highest {
					worst, highest = e.row, penalty
				}
			}
		}
	}
	return worst
}

// mend returns the best of a few moves that bring a broken row nearer to its range, and its change in energy, or -1.
func (r *repairer) mend(row int32, choices int) (best int32, least float64) {
	literals, amounts := r.Row(row)
	isOver := r.rows[row].activity > r.rows[row].high
	best, least = -1, math.Inf(1)
	consider := func(literal int32) {
		change := r.costChange(literal)
		penalty, _ := r.penaltyChange(literal)
		if change+penalty < least {
			best, least = literal, change+penalty
		}
	}
	at, probes := r.below(len(literals)), min(len(literals), mendingProbes)
	for probe := 0; probe < probes && choices > 0; probe++ {
		r.work += 4
		if at++; len(literals) > mendingProbes {
			at = r.below(len(literals))
		} else if at == len(literals) {
			at = 0
		}
		literal := literals[at]
		v := r.owner[literal]
		isHeld, harms := r.held[v] == literal, amounts[at] > 0 == isOver
		if isHeld != harms || !isHeld && r.isDear(literal) || slices.ContainsFunc(r.chain, func(old int32) bool { return r.owner[old] == v }) {
			continue
		}
		choices--
		if isHeld {
			r.eachAlternative(v, consider)
		} else {
			consider(literal)
		}
	}
	return best, least
}

func (r *repairer) isDear(literal int32) bool {
	return r.excess != nil && r.excess[literal] > r.excessLimit
}

// eachAlternative calls try with other literals of a variable: those of the core, or all of a few, or else one at random and the
// label that the chain first gave up, which makes an exchange.
func (r *repairer) eachAlternative(v int32, try func(literal int32)) {
	const few = 4
	first, labels := r.First[v], r.First[v+1]-r.First[v]
	tryOther := func(label int32) {
		if label < labels && first+label != r.held[v] {
			try(first + label)
		}
	}
	if r.excess != nil {
		r.work += int64(labels)
		for label := range labels {
			if !r.isDear(first + label) {
				tryOther(label)
			}
		}
		return
	}
	if labels <= few {
		for label := range labels {
			tryOther(label)
		}
		return
	}
	tryOther(int32(r.below(int(labels))))
	if len(r.chain) > 0 {
		tryOther(r.chain[0] - r.First[r.owner[r.chain[0]]])
	}
}
