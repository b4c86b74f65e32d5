package dual

// The minima of a factor are, for each label of one variable, its least cost with the other variables' loans.
// Tables with a form take linear time (Felzenszwalb and Huttenlocher, "Distance transforms of sampled functions").

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

func (w *worker) edgeMinima(least []float64, t *mrf.Table, l *link, theirs []float64) {
	weight := l.weight
	switch {
	case len(least) == 2 && len(theirs) == 2:
		v := t.Values[:4]
		across, back := v[1], v[2]
		if l.column {
			across, back = back, across
		}
		least[0] = min(weight*v[0]+theirs[0], weight*across+theirs[1])
		least[1] = min(weight*back+theirs[0], weight*v[3]+theirs[1])
		w.work += 8
	case t.Kind == mrf.Potts:
		pottsMinima(least, theirs, weight*t.Same, weight*t.Apart)
		w.work += 10 + 3*len(least)
	case t.Kind == mrf.TruncatedLinear && weight > 0:
		linearMinima(least, theirs, weight*t.Same, weight*t.Slope, weight*t.Apart)
		w.work += 10 + 4*len(least)
	case t.Kind == mrf.TruncatedQuadratic && weight > 0:
		w.quadraticMinima(least, theirs, weight*t.Same, weight*t.Slope, weight*t.Apart)
		w.work += 10 + 8*len(least)
	case l.column:
		ColumnMinima(least, theirs, t.Values, weight)
		w.work += 20 + 2*len(least) + len(t.Values)/5
	default:
		RowMinima(least, theirs, t.Values, weight)
		w.work += 20 + 3*len(least) + len(t.Values)/5
	}
}

func pottsMinima(least, theirs []float64, same, apart float64) {
	best, lowest, second := -1, math.Inf(1), math.Inf(1)
	for b, loan := range theirs {
		if loan < lowest {
			best, lowest, second = b, loan, lowest
		} else {
			second = min(second, loan)
		}
	}
	for a := range least {
		other := lowest
		if a == best {
			other = second
		}
		if least[a] = apart + other; a < len(theirs) {
			least[a] = min(least[a], same+theirs[a])
		}
	}
}

func linearMinima(least, theirs []float64, same, slope, apart float64) {
	running, lowest := math.Inf(1), math.Inf(1)
	for a, loan := range theirs {
		running, lowest = min(running+slope, loan), min(lowest, loan)
		least[a] = running
	}
	for a := len(least) - 1; a >= 0; a-- {
		running = min(running+slope, least[a])
		least[a] = min(running+same, lowest+apart)
	}
}

// corner is a parabola of a lower envelope: its apex, and the label from which it is the lowest.
type corner struct{ apex, height, from float64 }

func (w *worker) quadraticMinima(least, theirs []float64, same, slope, apart float64) {
	ceiling, hull := slices.Min(theirs)+apart, w.corners[:0]
	for b, loan := range theirs {
		if loan+same >= ceiling {
			continue
		}
		next := corner{apex: float64(b), height: loan + same, from: math.Inf(-1)}
		for ; len(hull) > 0; hull = hull[:len(hull)-1] {
			top := hull[len(hull)-1]
			if from := ((next.height-top.height)/(slope*(next.apex-top.apex)) + next.apex + top.apex) / 2; from > top.from {
				next.from = from
				break
			}
		}
		hull = append(hull, next)
	}
	w.corners = hull
	for a := range least {
		for len(hull) > 1 && hull[1].from < float64(a) {
			hull = hull[1:]
		}
		if least[a] = ceiling; len(hull) > 0 {
			distance := float64(a) - hull[0].apex
			least[a] = min(ceiling, hull[0].height+slope*distance*distance)
		}
	}
}

// cliqueMinima fills least. Where labels is not nil, a member that has a label there keeps it.
func (g *Graph) cliqueMinima(w *worker, l *link, least []float64, labels []int32) {
	c, position := &g.cliques[l.term], int(l.theirs)
	w.before = g.sumLoans(w.before, c, 0, position, labels)
	w.after = g.sumLoans(w.after, c, position+1, len(c.Scope), labels)
	for a := range least {
		least[a] = math.Inf(1)
	}
	after, weight := w.after, l.weight
	w.work += 30 + 2*(len(w.before)+len(after))
	for outer, before := range w.before {
		if math.IsInf(before, 1) {
			continue
		}
		values := c.Values[outer*len(least)*len(after):]
		for a := range least {
			lowest := math.Inf(1)
			for k, value := range values[a*len(after):][:len(after)] {
				lowest = min(lowest, float64(weight*value)+after[k])
			}
			least[a] = min(least[a], lowest+before)
		}
		w.work += len(least) * (2 + len(after)*2/3)
	}
}

// sumLoans returns, in the memory of sums, the sum of the loans for each labeling of the members from..to-1.
func (g *Graph) sumLoans(sums []float64, c *clique, from, to int, labels []int32) []float64 {
	sums = append(sums[:0], 0)
	for position := to - 1; position >= from; position-- {
		v, run := c.Scope[position], len(sums)
		loans := g.costs[c.loans[position]:][:g.counts[v]]
		sums = slices.Grow(sums, run*len(loans))[:run*len(loans)]
		for label := len(loans) - 1; label >= 0; label-- {
			loan := loans[label]
			if labels != nil && labels[v] >= 0 && int(labels[v]) != label {
				loan = math.Inf(1)
			}
			for k, sum := range sums[:run] {
				sums[label*run+k] = sum + loan
			}
		}
	}
	return sums
}
