package tables

import (
	"context"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/contract"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/qpbo"
)

const (
	open = qpbo.Undecided
	// leastShare is the share of the variables that must go for another pass, or another model, to pay.
	leastShare = 0.02
	// fewEdges is the size up to which roof duality is worth trying with no sign that it will gain.
	fewEdges = 5000
	// mostDegree is the mean degree above which roof duality is slow, and seldom decides more than the field did.
	mostDegree = 16
)

// fixBinary fixes the variables that their field decides, and then those that roof duality does.
func (r *Reduced) fixBinary(ctx context.Context, threads int) {
	gained := r.fix(decidedByField(ctx, r.Model))
	m := r.Model
	sparse := 2*m.Edges().Len() <= mostDegree*m.NumVariables()
	if sparse && (gained || m.Edges().Len() <= fewEdges) && (qpbo.Solver{}).Accepts(m) == nil {
		if labels, bound := qpbo.Persistencies(ctx, m, threads); labels != nil {
			r.Bound = bound
			r.fix(labels)
		}
	}
}

// fix moves on to the model of the open variables, if enough of the others are decided.
func (r *Reduced) fix(labels []int32) bool {
	decided := 0
	for _, label := range labels {
		if label != open {
			decided++
		}
	}
	if float64(decided) <= leastShare*float64(len(labels)) {
		return false
	}
	var f fixing
	f.Reset(r.Model)
	for v, label := range labels {
		if label == open {
			f.Keep(int32(v))
		} else {
			f.Fix(int32(v), label)
		}
	}
	small, err := f.Build()
	if err != nil {
		return false // sums overflowed, so the model is better left as it is
	}
	r.Model, r.stages = small, append(r.stages, &f)
	return true
}

// fixing is a contraction in which each variable is fixed or kept.
type fixing struct{ contract.Contraction }

func (f *fixing) Lift(small []int32) []int32 {
	large := make([]int32, len(f.Groups()))
	f.Interpolate(small, large)
	return large
}

func (f *fixing) Project(large []int32) []int32 {
	small := make([]int32, f.NumVariables())
	for v, kept := range f.Groups() {
		if kept != contract.Fixed {
			small[kept] = large[v]
		}
	}
	return small
}

// fieldRange holds the least and the most that label 1 of a variable costs over label 0. With forbidden labels either may be
// NaN, which decides nothing.
type fieldRange struct{ low, high float64 }

func (s *fieldRange) add(a, b float64) { s.low, s.high = s.low+min(a, b), s.high+max(a, b) }

// decidedByField returns the label of each variable whose field outweighs its couplings to open variables.
// Each pass adds the spans afresh, so no huge cost is ever taken out of a sum again.
func decidedByField(ctx context.Context, m *mrf.Model) []int32 {
	labels, fields := make([]int32, m.NumVariables()), make([]float64, m.NumVariables())
	var undecided []int32
	for v, count := range m.LabelCounts() {
		if costs := m.Unary(int32(v)); count == 2 {
			labels[v], fields[v], undecided = open, costs[1]-costs[0], append(undecided, int32(v))
		}
	}
	coupled := make([]int32, m.Edges().Len())
	for e := range coupled {
		coupled[e] = int32(e)
	}
	spans := make([]fieldRange, len(labels))
	for len(undecided) > 0 && ctx.Err() == nil {
		coupled = addCouplings(m, coupled, labels, fields, spans)
		before := len(undecided)
		undecided = slices.DeleteFunc(undecided, func(v int32) bool {
			if fields[v]+spans[v].low >= 0 {
				labels[v] = 0
			} else if fields[v]+spans[v].high <= 0 {
				labels[v] = 1
			}
			spans[v] = fieldRange{}
			return labels[v] != open
		})
		if float64(before-len(undecided)) <= leastShare*float64(before) {
			break
		}
	}
	return labels
}

// addCouplings adds each edge to the spans of its ends or, once an end is decided, to the field of the other.
// It returns the edges whose ends are both open.
func addCouplings(m *mrf.Model, coupled, labels []int32, fields []float64, spans []fieldRange) []int32 {
	edges, tables, kept := m.Edges(), m.Tables(), coupled[:0]
	for _, e := range coupled {
		u, v, weight, table := edges.U[e], edges.V[e], edges.Weight[e], &tables[edges.Table[e]]
		switch a, b := labels[u], labels[v]; {
		case a == open && b == open:
			t := table.Values[:4]
			spans[u].add(weight*(t[2]-t[0]), weight*(t[3]-t[1]))
			spans[v].add(weight*(t[1]-t[0]), weight*(t[3]-t[2]))
			kept = append(kept, e)
		case a == open:
			fields[u] += weight * (table.At(1, b) - table.At(0, b))
		case b == open:
			fields[v] += weight * (table.At(a, 1) - table.At(a, 0))
		}
	}
	return kept
}
