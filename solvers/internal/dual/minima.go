package dual

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/internal/vec"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// The minima of a factor are, for each label of one variable, its least cost with the other variables' messages.

// entriesPerMiss is how many costs come from memory in the time of one wait for it.
const entriesPerMiss = 100

func (w *worker) edgeMinima(least []float64, t *mrf.Table, l *link, theirs []float64) {
	weight := l.weight
	if len(least) == 2 && len(theirs) == 2 {
		v := t.Values[:4]
		across, back := v[1], v[2]
		if l.column {
			across, back = back, across
		}
		least[0] = min(weight*v[0]+theirs[0], weight*across+theirs[1])
		least[1] = min(weight*back+theirs[0], weight*v[3]+theirs[1])
		w.work += 8
		return
	}
	if work := t.Minima(least, theirs, weight, &w.envelope); work > 0 {
		w.work += work
	} else if l.column {
		ColumnMinima(least, theirs, t.Values, weight)
		w.work += 20 + 2*len(least) + len(t.Values)/5
	} else {
		RowMinima(least, theirs, t.Values, weight)
		w.work += 20 + 3*len(least) + len(t.Values)/5
	}
}

// cliqueMinima fills least. Where labels is not nil, a member that has a label there keeps it.
func (g *Graph) cliqueMinima(w *worker, l *link, least []float64, labels []int32) {
	c, position := &g.cliques[l.term], int(l.theirs)
	w.before = g.sumMessages(w.before, c, 0, position, labels)
	w.after = g.sumMessages(w.after, c, position+1, len(c.Scope), labels)
	w.work += 30 + 2*(len(w.before)+len(w.after))
	w.minimaBetween(least, c.Values, l.weight)
}

// minimaBetween reads a table as a row for each labeling of the members before, in which each label has a run for those after.
func (w *worker) minimaBetween(least, values []float64, weight float64) {
	const lanes = 4 // of a vector, so that reading every row takes as long as reading one in so many entry by entry
	width, liveRows := len(least)*len(w.after), 0
	for _, before := range w.before {
		liveRows += vec.Bit(before < math.Inf(1))
	}
	if width >= FewestColumns && liveRows > 1 && lanes*liveRows > len(w.before) {
		w.row = buffer.Resized(w.row, width)
		ColumnMinima(w.row, w.before, values, weight)
		RowMinima(least, w.after, w.row, 1)
		w.work += 20 + 3*len(least) + (len(values)+2*width)/5
		return
	}
	vec.Fill(least, math.Inf(1))
	w.row = buffer.Resized(w.row, len(least))
	for outer, before := range w.before {
		if before < math.Inf(1) {
			RowMinima(w.row, w.after, values[outer*width:], weight)
			for a, lowest := range w.row {
				least[a] = min(least[a], lowest+before)
			}
		}
	}
	w.work += liveRows * (5 + 3*len(least) + width/4)
}

// sumMessages returns, in the memory of sums, the sum of the messages for each labeling of the members from..to-1.
func (g *Graph) sumMessages(sums []float64, c *clique, from, to int, labels []int32) []float64 {
	sums = append(sums[:0], 0)
	for position := to - 1; position >= from; position-- {
		v, run := c.Scope[position], len(sums)
		messages := g.costs[c.messages[position]:][:g.counts[v]]
		sums = slices.Grow(sums, run*len(messages))[:run*len(messages)]
		for label := len(messages) - 1; label >= 0; label-- {
			message := messages[label]
			if labels != nil && labels[v] >= 0 && int(labels[v]) != label {
				message = math.Inf(1)
			}
			extended := sums[label*run:][:run]
			for k, sum := range sums[:run] {
				extended[k] = sum + message
			}
		}
	}
	return sums
}
