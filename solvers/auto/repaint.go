package auto

import (
	"math"

	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

const repaintPatience = 16

// repainter runs expand again and again, from the best labeling with a region painted in one label. That leaves minima
// which no single expansion can, such as a junction of three labels in the wrong place.
type repainter struct{ expand.Solver }

func (e repainter) NewSearch(setup search.Setup) search.Search {
	return search.New(setup, repaintPatience, func(c *search.Coroutine) {
		labels := c.Model.CheapestLabels()
		copy(labels, c.Best()) // the first attempt takes the labeling as it is
		for {
			e.descend(c, labels)
			c.EndAttempt()
			copy(labels, c.Best())
			paint(c, labels)
		}
	})
}

// descend runs expansion from the labels until no move gains, and changes them.
func (e repainter) descend(c *search.Coroutine, labels []int32) {
	moves := e.Solver.NewSearch(search.NewSetup(c.Model, c.Rng.Uint64(), c.Threads))
	moves.Offer(labels, math.Inf(1))
	c.Spend(passWork(c.Model))
	for exhausted := false; !exhausted; {
		round := moves.Advance(c.Context())
		copy(labels, round.Labels)
		if round.Labels != nil || c.Best() == nil {
			c.Report(labels)
		}
		c.Spend(round.Work + search.ScoreWork(c.Model))
		exhausted = round.Exhausted
	}
}

// paint gives one label to the variables nearest a random one: all of them, or down to a sixty-fourth.
func paint(c *search.Coroutine, labels []int32) {
	n, counts := len(labels), c.Model.LabelCounts()
	label, size := labels[c.Rng.IntN(n)], 1+n>>c.Rng.IntN(7)
	if c.Rng.IntN(2) == 0 {
		label = c.Rng.Int32N(int32(c.Model.MaxLabels()))
	}
	seen := make([]bool, n)
	var queue []int32
	visit := func(v int32) {
		if !seen[v] {
			seen[v], queue = true, append(queue, v)
		}
	}
	for head, next := 0, c.Rng.IntN(n); head < min(size, n); head++ {
		for ; head == len(queue); next = (next + 1) % n {
			visit(int32(next))
		}
		v := queue[head]
		if label < counts[v] {
			labels[v] = label
		}
		for _, arc := range c.Model.Adjacency().Of(v) {
			visit(arc.To)
		}
	}
}
