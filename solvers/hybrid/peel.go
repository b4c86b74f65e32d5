package hybrid

// Peeling. Variables are classed by X as Low, Middle or High, and every base is made tight on the Low ones and on those
// with the Middle ones. If X is then at most 0 on Low and at least 0 on High, some minimiser holds every Low variable
// and no High one. A variable that breaks this moves to the Middle, and its terms are made tight again.

import (
	"bytes"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/gc"
	"github.com/quench-mrf/quench/solvers/internal/sos"
)

// peeler is the memory of peeling.
type peeler struct {
	classes []sos.Class
	moved   []uint8 // 1 for a variable whose class changed in the last round
	sample  []float64
	wrong   [1 << deepest][]int32
	repairer
	patient bool
	strikes []uint8
	pending int
}

// threshold returns the size of X above which a variable is probably decided.
func (d *descent) threshold() float64 {
	const samples = 1024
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
	return gc.Knob[1] * d.sample[int(float64(len(d.sample))*gc.Knob[2])]
}

// peel proves the classes that it leaves in d.classes. It reports false if too many variables end in the Middle.
func (d *descent) peel(threshold float64) bool {
	n := len(d.p.X)
	d.classes, d.moved = sos.Resized(d.classes, n), sos.Resized(d.moved, n)
	middle := d.count(func(from, to int) (middle int) {
		for v := from; v < to; v++ {
			class := sos.Class(bit(d.p.X[v] >= -threshold) + bit(d.p.X[v] > threshold))
			d.classes[v], middle = class, middle+int(class&1)
		}
		return middle
	})
	trail := []int{middle}
	d.strikes = make([]uint8, n)
	d.budget = int(gc.Knob[9] * float64(d.p.Size()))
	for round := 0; float64(middle) <= gc.Knob[3]*float64(n) && d.budget > 0 && !d.halted(); round++ {
		d.tighten(round == 0)
		if d.findWrong(); round == 0 {
			d.linkEdges(d.p)
		}
		before := middle
		d.pending = 0
		for _, wrong := range d.wrong[:1<<d.depth] {
			for _, v := range wrong {
				middle += d.repair(v, gc.Knob[4]*threshold)
			}
		}
		trail = append(trail, middle-before, -d.pending)
		if middle == before && d.pending == 0 && d.budget > 0 {
			Log("peeled n=%d middle=%d rounds=%d %v", n, middle, round+1, trail)
			return !d.halted()
		}
		d.budget -= d.p.Size() / 16
	}
	Log("peel failed n=%d middle=%d %v", n, middle, trail)
	return false
}

var Log = func(string, ...any) {}

func (d *descent) count(do func(from, to int) int) int {
	var counts [1 << deepest]int
	d.ranges(len(d.p.X), func(leaf, from, to int) { counts[leaf] = do(from, to) })
	total := 0
	for _, count := range counts {
		total += count
	}
	return total
}

// findWrong lists the Low and High variables whose X has the wrong sign.
func (d *descent) findWrong() {
	d.ranges(len(d.p.X), func(leaf, from, to int) {
		x, wrong, signs := d.p.X[from:to], d.wrong[leaf][:0], [4]float64{sos.Low: -1, sos.High: 1}
		for v, class := range d.classes[from:to] {
			if signs[class&3]*x[v] < 0 {
				wrong = append(wrong, int32(from+v))
			}
		}
		d.wrong[leaf] = wrong
		clear(d.moved[from:to])
	})
}

// tighten visits every term, or those with a variable that has moved, so that its base is tight on the classes.
func (d *descent) tighten(all bool) {
	p := d.p
	d.run(func(worker int, t *task) {
		if !all && (t.edges || bytes.IndexByte(d.moved[t.low:t.high+1], 1) < 0) {
			return
		}
		if t.edges {
			d.tightenEdges(p.Edges[t.from:t.to])
			return
		}
		for i := t.from; i < t.to; i++ {
			term := &p.Terms[i]
			var present, moved uint8
			for _, v := range p.Members[term.At : term.At+term.Size] {
				present, moved = present|1<<(d.classes[v]&3), moved|d.moved[v]
			}
			if all && present&(present-1) != 0 || !all && moved != 0 {
				w := d.workers[worker]
				w.tighten(p, term, d.classes, w.aim(p, term))
			}
		}
	})
}

// tightenEdges saturates each edge between two classes.
func (d *descent) tightenEdges(edges []sos.Edge) {
	x, classes := d.p.X, d.classes
	for i := range edges {
		e := &edges[i]
		if u, v := classes[e.U], classes[e.V]; u != v {
			flow := [2]float64{-e.In, e.Out}[bit(u < v)]
			x[e.U], x[e.V], e.Out, e.In = x[e.U]+flow, x[e.V]-flow, e.Out-flow, e.In+flow
		}
	}
}

// tighten projects z onto the bases of a term that are tight on the classes, and makes that its base.
func (w *projector) tighten(p *sos.Problem, t *sos.Term, classes []sos.Class, z []float64) {
	members, y := p.Of(t)
	x := p.X
	if t.Kind == sos.Table {
		var parts [3]int
		for i, v := range members {
			parts[classes[v]] |= 1 << i
		}
		for class, below := range [3]int{0, parts[sos.Low], parts[sos.Low] | parts[sos.Middle]} {
			w.projectTable(z, p.Costs(t), t.Scale, below, parts[class])
		}
		for i, v := range members {
			x[v], y[i] = x[v]+(z[i]-y[i]), z[i]
		}
		return
	}
	z, ends := w.groupByClass(z, members, classes)
	if t.Kind == sos.Weighted {
		w.projectSumByClass(z, &p.Sums[t.From], ends)
	} else {
		from := 0
		for _, to := range ends {
			if to > from {
				w.projectCount(z[from:to], p.Costs(t)[from:], t.Scale)
			}
			from = to
		}
	}
	for k, i := range w.positions {
		x[members[i]], y[i] = x[members[i]]+(z[k]-y[i]), z[k]
	}
}

// groupByClass returns z in the order of w.positions, which it sorts by class, and where each class ends.
func (w *projector) groupByClass(z []float64, members []int32, classes []sos.Class) (grouped []float64, ends [3]int) {
	w.positions, w.sums = sos.Resized(w.positions, len(members)), sos.Resized(w.sums, len(members))
	positions, grouped := w.positions, w.sums
	middles, highs := 0, 0
	for _, v := range members {
		middles, highs = middles+int(classes[v]&1), highs+int(classes[v]>>1)
	}
	low, middle, high := 0, len(members)-middles-highs, len(members)-highs
	for i, v := range members {
		isMiddle, isHigh := int(classes[v]&1), int(classes[v]>>1)
		k := low + (middle-low)&-isMiddle + (high-low)&-isHigh
		positions[k], grouped[k] = int32(i), z[i]
		low, middle, high = low+1-isMiddle-isHigh, middle+isMiddle, high+isHigh
	}
	return grouped, [3]int{low, middle, high}
}

func (w *projector) projectSumByClass(z []float64, s *sos.Sum, ends [3]int) {
	w.weights = sos.Resized(w.weights, len(z))
	from, low := 0, 0.0
	for _, to := range ends {
		if to == from {
			continue
		}
		part := 0.0
		for k := from; k < to; k++ {
			w.weights[k] = s.Weights[w.positions[k]]
			part += w.weights[k]
		}
		high := low + part
		if to == len(z) {
			high = s.Total
		}
		w.projectSum(z[from:to], w.weights[from:to], s.Cost, low, high)
		from, low = to, high
	}
}
