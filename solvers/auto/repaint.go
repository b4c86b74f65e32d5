package auto

import (
	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

const repaintPatience = 16

// repainter runs expand again and again, from the best labeling with a region painted in one label. That leaves minima
// which no single expansion can, such as a junction of three labels in the wrong place.
type repainter struct{ expand.Solver }

// Name differs from that of expand, since the notes and the portfolio tell searches apart by their names.
func (repainter) Name() string { return "repainting with expand" }

func (e repainter) NewSearch(setup search.Setup) search.Search {
	return search.New(setup, repaintPatience, func(c *search.Coroutine) {
		labels := c.Model.CheapestLabels()
		copy(labels, c.Best()) // the first attempt takes the labeling as it is
		for {
			c.Descend(e.Solver.NewSearch, c.Model, labels)
			c.EndAttempt()
			copy(labels, c.Best())
			paint(c, labels)
		}
	})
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
