package auto

// The searches of the portfolio. To add one, write a function that describes it for a model, and list it in candidates.
//
// A prior is only the first guess at a search's share of the work, so there are few grades of it. The costs of first
// results were measured, and need to be right only within a factor of two or three.

import (
	"github.com/quench-mrf/quench/solvers/anneal"
	"github.com/quench-mrf/quench/solvers/cluster"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
	"github.com/quench-mrf/quench/solvers/lns"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/tabu"
	"github.com/quench-mrf/quench/solvers/trws"
	"github.com/quench-mrf/quench/solvers/vcycle"
)

// The grades of prior.
const (
	never    = 0.0
	longShot = 0.1  // it seldom wins on such models
	possible = 0.35 // it wins on some
	likely   = 1.0
	leading  = 20.0 // it is made for them, and the others wait until it stalls
)

// proofTrial is the work that a prover gets on a small model before a run with no budget may end.
const proofTrial = 2e8

// candidates returns the searches that apply to a model.
func candidates(t *traits) (all []portfolio.Candidate) {
	records := []func(*traits) portfolio.Candidate{provers}
	if t.structure != tiny {
		records = append(records, clusterMoves, annealing, vCycles, tabuSearch, messagePassing, expansion, repainting, neighbourhoods)
	}
	for _, record := range records {
		if candidate := record(t); candidate.Prior != never {
			all = append(all, candidate)
		}
	}
	return all
}

// priors gives a search's prior on some structures.
type priors map[structure]float64

func (t *traits) prior(otherwise float64, special priors) float64 {
	if prior, listed := special[t.structure]; listed {
		return prior
	}
	return otherwise
}

// bySize returns the first prior on a small model, and the second on any other.
func (t *traits) bySize(small, large float64) float64 {
	if t.small {
		return small
	}
	return large
}

// copies describes a solver that runs an independent search on each worker that it gets.
func (t *traits) copies(solver searcher, prior float64, firstWork int64) portfolio.Candidate {
	return portfolio.Candidate{
		Name: solver.Name(), Prior: prior, FirstWork: firstWork, Bytes: t.bytes(solver),
		Source: portfolio.Copies(t.Setup, t.workers, solver.NewSearch),
	}
}

// single describes a solver that runs one search, which has all the threads where it leads.
func (t *traits) single(solver searcher, prior float64, firstWork int64) portfolio.Candidate {
	c := t.copies(solver, prior, firstWork)
	c.Source = portfolio.Copies(t.Setup, 1, solver.NewSearch)
	if prior == leading && t.pass >= widePass {
		c.Source, c.Wide = portfolio.Single(t.Setup, solver.NewSearch), true
	}
	return c
}

// widePass is the work of a pass from which a search gains by threads of its own.
const widePass = 1e6

type searcher interface {
	mrf.Solver
	NewSearch(search.Setup) search.Search
}

func (t *traits) bytes(solver mrf.Solver) int64 { return int64(mrf.FootprintOf(solver, t.Model).Peak) }

func clusterMoves(t *traits) portfolio.Candidate {
	return t.copies(cluster.Solver{}, t.prior(never, priors{clustering: leading}), 200*t.terms)
}

func annealing(t *traits) portfolio.Candidate {
	prior := t.prior(likely, priors{sparseSpins: leading / 4, denseSpins: leading, image: longShot, smoothing: possible})
	return t.copies(anneal.Solver{}, prior, 10*t.pass)
}

func vCycles(t *traits) portfolio.Candidate {
	prior := t.prior(likely, priors{sparseSpins: leading, denseSpins: leading / 2, matching: possible, clustering: possible})
	if t.structure == image || t.structure == smoothing {
		return t.copies(vcycle.Solver{}, prior, 40*t.pass) // its inner solver is expand
	}
	return t.copies(vcycle.Solver{}, prior, 10*t.pass)
}

func tabuSearch(t *traits) portfolio.Candidate {
	prior := t.prior(t.bySize(likely, possible), priors{sparseSpins: longShot, denseSpins: longShot, image: longShot, matching: 3 * likely})
	return t.copies(tabu.Solver{}, prior, 5*t.pass)
}

func messagePassing(t *traits) portfolio.Candidate {
	m := t.Model
	prior := t.prior(possible, priors{image: leading, smoothing: 2 * likely, denseSpins: longShot, matching: longShot, clustering: longShot})
	switch {
	case trws.Solver{}.Accepts(m) != nil:
		prior = never
	case m.NumCliques() == 0 && m.Edges().Len() < m.NumVariables() && !t.structure.isSpins():
		prior = leading // likely a forest, where it is exact
	}
	firstWork := 8*t.pass + 2*t.entries
	if t.structure == image {
		firstWork = 2 * t.pass
	}
	return t.single(trws.Solver{}, prior, firstWork)
}

func expansion(t *traits) portfolio.Candidate {
	return t.single(expansions{}, t.prior(never, priors{smoothing: leading}), 5*t.pass)
}

func repainting(t *traits) portfolio.Candidate {
	prior := t.prior(longShot, priors{image: likely, smoothing: likely, sparseSpins: never, denseSpins: never, matching: never})
	return t.copies(expansions{repaints: true}, prior, 20*t.pass)
}

// tableWork is about what it takes to write the model as plain tables and simplify those.
func (t *traits) tableWork() int64 { return 20*t.entries + 1000*t.terms }

func neighbourhoods(t *traits) portfolio.Candidate {
	prior := t.prior(likely, priors{sparseSpins: longShot, denseSpins: longShot, image: longShot, matching: longShot, clustering: longShot, smoothing: possible})
	if t.entries == 0 {
		return portfolio.Candidate{Prior: never}
	}
	return portfolio.Candidate{Name: "lns", Prior: prior, FirstWork: t.tableWork(), Bytes: t.bytes(lns.Solver{}), Source: treesearch.Improvers(t.Setup, lns.Improve)}
}

func provers(t *traits) portfolio.Candidate {
	if t.entries == 0 {
		return portfolio.Candidate{Prior: never}
	}
	c := portfolio.Candidate{Name: "exact", FirstWork: t.tableWork(), Bytes: t.bytes(lns.Solver{}), Source: treesearch.Provers(t.Setup, t.workers)}
	c.Prior, c.Trial = t.prior(3*likely, priors{sparseSpins: likely, denseSpins: likely, matching: likely, clustering: possible}), proofTrial
	if !t.small || t.structure == denseSpins && t.Model.NumVariables() > denseProvable {
		c.Prior, c.Trial = t.prior(longShot, priors{unstructured: possible}), c.FirstWork
	}
	return c
}
