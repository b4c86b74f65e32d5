package hybrid

// Block coordinate descent on the norm of X. A visit projects y - ωX onto the term's bases, with ω above 1 to overshoot.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/sos"
	"github.com/quench-mrf/quench/solvers/sosmnp"
)

// ω for each kind of term. Only the heaviest member of a weighted sum overshoots so much.
const (
	smallRelaxation    = 1.6
	largeRelaxation    = 1.3
	weightedRelaxation = 1.9
)

// descent sweeps over one problem.
type descent struct {
	schedule
	p       *sos.Problem
	workers []*projector
	sweeps  int
	sample  []float64

	// An exact descent converges to the least norm. The other kind is faster, and only comes near.
	corrals []sosmnp.Corral // nil unless it is exact
	// skip, unless it is nil, picks the terms that a sweep leaves out.
	skip func(*sos.Term) bool
}

func (d *descent) begin(p *sos.Problem, threads int, halted func() bool) {
	d.p, d.corrals, d.skip, d.sweeps = p, nil, nil, 0
	d.plan(p, threads, halted)
	for len(d.workers) < parallel.Workers(d.threads, 1<<d.depth) {
		d.workers = append(d.workers, &projector{})
	}
	for _, worker := range d.workers {
		worker.exact, worker.resolution = false, math.Inf(1)
	}
}

// resolve sets the differences in X that projections should tell apart.
func (d *descent) resolve(resolution float64) {
	for _, worker := range d.workers {
		worker.resolution = resolution
	}
}

func (d *descent) beExact() {
	d.corrals = make([]sosmnp.Corral, len(d.p.Terms))
	for _, worker := range d.workers {
		worker.exact = true
	}
}

func (d *descent) sweep() {
	d.sweeps++
	p := d.p
	d.run(func(worker int, t *task) {
		if t.edges {
			for range 2 { // a second pass finds the edges in the cache
				balanceEdges(p.Edges[t.from:t.to], p.X)
			}
			return
		}
		w := d.workers[worker]
		for i := t.from; i < t.to; i++ {
			switch term := &p.Terms[i]; {
			case d.skip != nil && d.skip(term):
			case term.Kind == sos.Count && term.Size == 4:
				visitFour(p, term)
			case term.Kind == sos.Function, term.Kind == sos.Weighted && w.exact:
				w.wolfe.Step(p, term, &d.corrals[i])
			default:
				w.visit(p, term)
			}
		}
	})
}

// sweepUntil sweeps until so many are done in all. Most problems need only the first three, which leave out the terms
// that lie deep inside a region of one sign.
func (d *descent) sweepUntil(sweeps int) {
	for d.sweeps < sweeps && !d.halted() {
		if d.skip = nil; d.sweeps < 3 {
			if distance := d.threshold(); distance > 0 {
				d.skip = func(t *sos.Term) bool { return isCalm(d.p, t, distance) }
			}
		}
		d.sweep()
	}
}

// isCalm reports whether the X of all members lies beyond a distance, on one side of 0.
func isCalm(p *sos.Problem, t *sos.Term, distance float64) bool {
	members, x := p.Members[t.At:t.At+t.Size], p.X
	sign := math.Copysign(1, x[members[0]])
	for _, v := range members {
		if sign*x[v] < distance {
			return false
		}
	}
	return true
}

// balanceEdges takes turns among four runs of the edges, since neighbours in the list wait for each other's results.
func balanceEdges(edges []sos.Edge, x []float64) {
	quarter := len(edges) / 4
	a, b, c, d := edges[:quarter], edges[quarter:][:quarter], edges[2*quarter:][:quarter], edges[3*quarter:][:quarter]
	for i := range a {
		a[i].Balance(x, smallRelaxation)
		b[i].Balance(x, smallRelaxation)
		c[i].Balance(x, smallRelaxation)
		d[i].Balance(x, smallRelaxation)
	}
	for i := 4 * quarter; i < len(edges); i++ {
		edges[i].Balance(x, smallRelaxation)
	}
}

// threshold returns the size of X above which a variable is probably decided: somewhat less than nine in ten have.
func (d *descent) threshold() float64 {
	const samples = 512
	x := d.p.X
	d.sample = d.sample[:0]
	for k := range min(samples, len(x)) {
		v := k
		if len(x) > samples {
			_, fraction := math.Modf(float64(k) * math.Phi)
			v = int(fraction * float64(len(x)))
		}
		d.sample = append(d.sample, math.Abs(x[v]))
	}
	slices.Sort(d.sample)
	return 0.6 * d.sample[len(d.sample)/10]
}

// gap fills labels with the set where X is negative, and returns how far its energy lies above the bound.
func (d *descent) gap(labels []int32) float64 {
	p := d.p
	d.ranges(len(p.X), func(_, from, to int) { signs(p.X[from:to], labels[from:to]) })
	var gaps [2 << deepest]float64
	d.run(func(_ int, t *task) {
		gap := 0.0
		if t.edges {
			for i := t.from; i < t.to; i++ {
				e := &p.Edges[i]
				u, v := labels[e.U], labels[e.V]
				gap += float64(u&^v)*e.Out + float64(v&^u)*e.In
			}
		} else {
			for i := t.from; i < t.to; i++ {
				gap += p.Slack(&p.Terms[i], labels)
			}
		}
		gaps[t.block] += gap
	})
	total := 0.0
	for _, gap := range gaps {
		total += gap
	}
	return total
}

func signs(x []float64, labels []int32) {
	for v, value := range x {
		labels[v] = int32(bit(value < 0))
	}
}

// bit compiles to no branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
