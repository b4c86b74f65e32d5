// Package expand minimises energies by alpha-expansion: in each move, any set of variables may take one label
// (Boykov, Veksler and Zabih, "Fast approximate energy minimization via graph cuts").
//
// Invariant: the energy never rises. Cost: one cut for each label in a cycle, and a few cycles.
package expand

import (
	"context"
	"errors"

	"github.com/quench-mrf/quench/solvers/internal/moves"
	"github.com/quench-mrf/quench/solvers/internal/stop"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the expand solver.
type Solver struct {
	// Cycles limits the passes over the labels. With 0, they go on until no label gains anything.
	Cycles int
}

// Name implements mrf.Solver.
func (Solver) Name() string { return "expand" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(m *mrf.Model) error {
	if m.NumCliques() > 0 {
		return errors.New("it takes only unary and pairwise terms")
	}
	return nil
}

// Solve implements mrf.Solver. A step is a cycle, or on a large model a few moves.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := stop.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	search := s.NewSearch(m, settings.Seed, settings.Threads)
	if settings.Start == nil {
		search.Offer(run.Best(), run.Energy())
	}
	run.Drive(search)
	return run.Result(), nil
}

// NewSearch returns the solver's work on a model, round by round.
func (s Solver) NewSearch(m *mrf.Model, seed uint64, threads int) stop.Search {
	return moves.NewSearch(m, seed, threads, s.Cycles, func(state *moves.State) moves.Cycle {
		return &cycle{state: state, tried: make([]int, m.MaxLabels())}
	})
}

type cycle struct {
	state   *moves.State
	alpha   int32
	tried   []int // the count of commits after each label's last move
	choices []moves.Choice
}

func (c *cycle) Reset() {
	c.alpha = 0
	for label := range c.tried {
		c.tried[label] = -1
	}
}

func (c *cycle) Next(ctx context.Context) bool {
	if len(c.tried) == 0 {
		return true
	}
	if c.tried[c.alpha] != c.state.Commits {
		c.expand(ctx)
		c.tried[c.alpha] = c.state.Commits
	}
	c.alpha = (c.alpha + 1) % int32(len(c.tried))
	return c.alpha == 0
}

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
