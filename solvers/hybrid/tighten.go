package hybrid

// Projections onto the bases that are tight on the classes of peeling: each class is projected on its own.

import (
	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
)

// tighten projects z onto the bases of a term that are tight on the classes, and makes that its base.
func (w *projector) tighten(p *submodular.Problem, t *submodular.Term, classes []submodular.Class, z []float64) {
	members, y := p.Of(t)
	x := p.X
	if t.Kind == submodular.Table {
		var parts [3]int
		for i, v := range members {
			parts[classes[v]] |= 1 << i
		}
		for class, below := range [3]int{0, parts[submodular.Low], parts[submodular.Low] | parts[submodular.Middle]} {
			w.projectTable(z, p.Costs(t), t.Scale, below, parts[class])
		}
		for i, v := range members {
			x[v], y[i] = x[v]+(z[i]-y[i]), z[i]
		}
		return
	}
	z, ends := w.groupByClass(z, members, classes)
	if t.Kind == submodular.Weighted {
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
func (w *projector) groupByClass(z []float64, members []int32, classes []submodular.Class) (grouped []float64, ends [3]int) {
	w.positions, w.sums = buffer.Resized(w.positions, len(members)), buffer.Resized(w.sums, len(members))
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

func (w *projector) projectSumByClass(z []float64, s *submodular.Sum, ends [3]int) {
	w.weights = buffer.Resized(w.weights, len(z))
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
