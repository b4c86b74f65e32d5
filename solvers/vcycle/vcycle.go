// Package vcycle is multiscale minimisation: Meir, Galun, Yagev, Basri and Yavneh, "A Multiscale Variable-grouping
// Framework for MRF Energy Minimization".
//
// A cycle improves a labeling, groups the variables, and does the same on the model of the groups. On the way back up it
// interpolates and improves again. Grouping by agreement among several labelings follows Houdayer and Martin,
// "Renormalization for Discrete Optimization".
//
// Invariant: a coarse labeling has the energy of its interpolation, and the best labeling survives each grouping,
// so no cycle raises the energy. Each level costs time linear in its size, besides the inner solver's.
//
// One driver (driver.go) runs the cycles on either of two hierarchies. A binary pairwise model has levels that are spin
// glasses, with 16 replicas and exact reductions on each (glasses.go). Any other has levels that are models (models.go),
// made by one of three groupings:
//
//   - Agreement joins neighbours that several short anneals relate in the same way. The worst labelings lose their vote
//     until the level shrinks. A group may flip if it is binary, may take any label where the tables compare labels,
//     and otherwise chooses among the labelings.
//   - Bonds joins each variable to the neighbour whose edge the labeling satisfies most strongly.
//   - Entropy is the paper's rule. With it and with Bonds, a group has the labels of its seed.
//
// With the paper's settings, this differs from the paper in four ways:
//
//   - The temperature of the entropy comes from the tables, and the bins span the entropies that occur, so the scale of
//     the energy does not matter.
//   - A member's interpolation also looks at its other neighbours' current labels. Keeping only the k best coarse labels,
//     the paper's other proposal, gave no lower energies and is not offered.
//   - Where a table for each coarse edge would take far more memory than the model, as in stereo, members take their
//     seed's very label, and tables stay shared. So do the ends of a Potts edge with over 64 labels or no unary costs.
//   - After a cycle that gains nothing, the next starts from no labeling, unless the solve was given a start.
package vcycle

import (
	"cmp"
	"context"
	"fmt"

	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// The groupings.
const (
	Agreement = "agreement" // variables that several good labelings relate in the same way
	Bonds     = "bonds"     // variables whose edge the labeling satisfies most strongly
	Entropy   = "entropy"   // the paper's: variables that are nearly certain given a neighbour
)

// DefaultBins is the paper's number of bins.
const DefaultBins = 20

// patience is how many cycles in a row may gain nothing before progress has ended.
const patience = 12

// Solver takes any model. The zero Solver chooses everything from the model's structure.
type Solver struct {
	// Inner runs on each level, from one goroutine at a time. Where it refuses a level, icm runs.
	Inner mrf.Solver
	// Cycles limits the cycles. With 0, they go on while they gain, or while the budget lasts.
	Cycles int
	// Bins is the number of classes into which Entropy sorts the edges. Within a class their order is random.
	Bins     int
	Grouping string
}

// Name implements mrf.Solver.
func (Solver) Name() string { return "vcycle" }

// Accepts implements mrf.Solver.
func (s Solver) Accepts(*mrf.Model) error {
	switch s.Grouping {
	case "", Agreement, Bonds, Entropy:
		return nil
	}
	return fmt.Errorf("there is no grouping %q", s.Grouping)
}

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := search.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	chosen, watched := s.chosenFor(m), &watcher{}
	construct := func(setup search.Setup) search.Search {
		d := &driver{options: chosen}
		watched.drivers = append(watched.drivers, d)
		return d.start(setup)
	}
	// A given inner solver is promised one call at a time. Cuts use two threads better than two searches would.
	cutsOnFewWorkers := chosen.Inner != nil && run.Workers() <= mrf.DefaultWorkers
	if s.Inner != nil || cutsOnFewWorkers {
		watched.Search = construct(run.Setup())
	} else {
		watched.Search = portfolio.OfCopies(run, construct)
	}
	defer search.Close(watched.Search)
	run.Drive(watched)
	for _, d := range watched.drivers {
		if d.note != "" {
			run.Note("%s", d.note)
		}
		err = cmp.Or(err, d.err)
	}
	result := run.Result()
	if err != nil {
		return nil, err
	}
	result.Levels = watched.levels
	if result.Levels == nil {
		result.Levels = []mrf.Level{levelOf(m)}
	}
	result.Levels[0].Energy = result.Energy
	return result, nil
}

func levelOf(m *mrf.Model) mrf.Level {
	return mrf.Level{Variables: m.NumVariables(), Edges: m.NumEdges()}
}

// NewSearch returns one search, which recombines each labeling that it is offered with its own.
func (s Solver) NewSearch(setup search.Setup) search.Search {
	return (&driver{options: s.chosenFor(setup.Model)}).start(setup)
}

func (s Solver) usesSpins(m *mrf.Model) bool { return s.Grouping == Agreement && spin.Fits(m) }

// start returns the driver's search, on the layout that suits the model.
func (d *driver) start(setup search.Setup) search.Search {
	cycles, attempts := d.options.Cycles, patience
	if cycles > 0 {
		attempts = search.Finite
	}
	return search.New(setup, attempts, func(c *search.Coroutine) {
		d.Coroutine = c
		if !d.options.usesSpins(c.Model) {
			d.run(newModels(d), cycles)
			return
		}
		reduction := spin.SharedReduction(c)
		if reduction == nil {
			return
		}
		if reduction.Core.Len() == 0 {
			cycles = 1 // the reduction has solved the model
		}
		d.run(newGlasses(d, reduction), cycles)
	})
}

// watcher keeps the best levels of the rounds that count.
type watcher struct {
	search.Search
	drivers []*driver
	levels  []mrf.Level
}

func (w *watcher) Advance(ctx context.Context) search.Round {
	round := w.Search.Advance(ctx)
	if ctx.Err() != nil {
		return round
	}
	for _, d := range w.drivers {
		if d.shown != nil && (w.levels == nil || d.shown[0].Energy < w.levels[0].Energy) {
			w.levels = d.shown
		}
	}
	return round
}
