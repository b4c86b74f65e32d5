package expand

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/moves"
)

// cycle expands each label in turn, and skips one if nothing has changed since its last move.
type cycle struct {
	state   *moves.State
	alpha   int32
	tried   []int   // the count of commits after each label's last move
	metric  *metric // nil once a move has needed more than it can do
	choices []moves.Choice
}

func (s Solver) newCycle(state *moves.State) moves.Cycle {
	return &cycle{state: state, tried: make([]int, state.Model.MaxLabels()), metric: newMetric(state, s.Cycles != 1)}
}

func (c *cycle) Reset() {
	c.alpha = 0
	for label := range c.tried {
		c.tried[label] = -1
	}
	if c.metric != nil {
		c.metric.reset()
	}
}

func (c *cycle) Next(ctx context.Context) bool {
	if len(c.tried) == 0 {
		return true
	}
	if c.alpha == 0 && c.metric != nil && !c.metric.isPrecise() {
		c.metric = nil
		c.Reset()
	}
	if c.tried[c.alpha] != c.state.Commits {
		if c.metric == nil || !c.metric.expand(ctx, c.alpha) {
			c.metric = nil
			c.expand(ctx)
		}
		c.tried[c.alpha] = c.state.Commits
	}
	c.alpha = (c.alpha + 1) % int32(len(c.tried))
	return c.alpha == 0
}

// expand makes the move for any model.
func (c *cycle) expand(ctx context.Context) {
	counts := c.state.Model.LabelCounts()
	c.choices = c.choices[:0]
	for v, label := range c.state.Labels {
		if label != c.alpha && c.alpha < counts[v] {
			c.choices = append(c.choices, moves.Choice{Variable: int32(v), Labels: [2]int32{label, c.alpha}})
		}
	}
	c.state.Choose(ctx, c.choices)
}
