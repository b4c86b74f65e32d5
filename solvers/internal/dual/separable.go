package dual

// Messages in float64 over a table whose costs separate by the axes of the labels.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// fewestSeparated is the number of labels from which a pass along each axis beats one over the whole table.
const fewestSeparated = 64

// separate returns the axes of each table that has them, or nil if none has.
func separate(tables []mrf.Table) (found []*mrf.Separable) {
	for i := range tables {
		if tables[i].Rows < fewestSeparated {
			continue
		}
		if s := tables[i].Separate(); s != nil {
			if found == nil {
				found = make([]*mrf.Separable, len(tables))
			}
			found[i] = s
		}
	}
	return found
}

// separableMinima is edgeMinima, for a link whose weight is positive.
func (w *worker) separableMinima(least []float64, s *mrf.Separable, l *link, theirs []float64) {
	copy(least, theirs)
	for i := range s.Axes {
		axis := &s.Axes[i]
		size := int(axis.Table.Rows)
		w.before = slices.Grow(w.before[:0], 2*size)[:2*size]
		line, crossed := w.before[:size], w.before[size:]
		for block := 0; block < len(least); block += size * axis.Stride {
			for first := block; first < block+axis.Stride; first++ {
				for k := range line {
					line[k] = least[first+k*axis.Stride]
				}
				w.edgeMinima(crossed, &axis.Table, l, line)
				for k, cost := range crossed {
					least[first+k*axis.Stride] = cost
				}
			}
		}
	}
	same, ceiling := l.weight*s.Same, math.Inf(1)
	if s.Cap < ceiling {
		ceiling = slices.Min(theirs) + l.weight*s.Cap
	}
	for label, cost := range least {
		least[label] = min(cost, ceiling) + same
	}
	w.work += (1 + len(s.Axes)) * len(least)
}
