package auto

// The searches of the portfolio. To add one, write a function that describes it for a model, and list it in candidates.
//
// A prior is only the first guess at a search's share of the work, so there are few grades of it. The costs of first
// results were measured, and need to be right only within a factor of two or three.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/anneal"
	"github.com/quench-mrf/quench/solvers/auto/internal/breed"
	"github.com/quench-mrf/quench/solvers/auto/internal/clauses"
	"github.com/quench-mrf/quench/solvers/auto/internal/tour"
	"github.com/quench-mrf/quench/solvers/cluster"
	"github.com/quench-mrf/quench/solvers/constrained"
	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/flipper"
	"github.com/quench-mrf/quench/solvers/internal/linear"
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
	favoured = 3.0  // it wins on most
	leading  = 20.0 // it is made for them, and gets a head start
)

// What first results cost, in passes over the model.
const (
	imageMessagePasses = 2
	descentPasses      = 5  // to a local minimum
	annealPasses       = 10 // with the temperatures, and the shortest anneal
	cutPasses          = 30 // of a cycle of expansions
)

// proofTrial is the work that a likely prover gets on a small model before a run with no budget may end.
const proofTrial = 1e8

// candidates returns the searches that apply to a model.
func candidates(t *traits) (all []portfolio.Candidate) {
	if t.structure == hugeDense {
		return []portfolio.Candidate{annealing(t)} // the others would first have to list every variable's neighbours
	}
	records := []func(*traits) portfolio.Candidate{provers}
	if t.structure != tiny {
		records = append(records, clusterMoves, annealing, reheating, vCycles, tabuSearch, pairFlips, messagePassing, expansion, repainting, neighbourhoods, breeding)
		records = append(records, clauseWeights, tours, schedules, cliqueBound, cycleBound, assignmentBound, facilityBound, leastCosts)
	}
	for _, record := range records {
		if candidate := record(t); candidate.Prior != never {
			all = append(all, candidate)
		}
	}
	if t.structure != tiny && !hasManyFollowers(t.Setup) && !t.isDensePacking() && !t.isFacilityLocation() {
		all = append(all, constraintSearches(t)...)
	}
	return all
}

// constraintSearches returns the searches of linear rows, and clause learning.
func constraintSearches(t *traits) []portfolio.Candidate {
	isPuzzle, learning := linear.IsPuzzle(t.Model), favoured
	isTight := t.structure == constraints && linear.IsProgram(t.Setup) && linear.IsTightlyConstrained(t.Model)
	if isTight || isPuzzle && t.structure != conflicts {
		learning = leading
	}
	learners := constrained.Satisfier(t.Setup, learning)
	if isPuzzle && t.structure != constraints && learners != nil {
		return learners // writing the rows would take as long as solving it
	}
	return append(constrained.Candidates(t.Setup, t.workers, t.prior(longShot, priors{constraints: leading, packed: likely})), learners...)
}

// priors gives a search's prior on some structures.
type priors map[structure]float64

func (t *traits) prior(otherwise float64, special priors) float64 {
	if prior, listed := special[t.structure]; listed {
		return prior
	}
	if t.structure == constraints && !t.hasEdgesBesideLimits() {
		return min(otherwise, possible) // the others see a limit only as a wall
	}
	return otherwise
}

// hasEdgesBesideLimits reports whether a model with limits has so many edges with costs that they may matter more.
func (t *traits) hasEdgesBesideLimits() bool {
	return t.structure == constraints && 2*t.Model.NumEdges() >= t.Model.NumVariables() && !linear.IsProgram(t.Setup)
}

// bySize returns the first prior on a small model, and the second on any other.
func (t *traits) bySize(small, large float64) float64 {
	if t.small {
		return small
	}
	return large
}

// byDegree returns the first prior where variables have so few edges that regions can be solved exactly, and else the second.
func (t *traits) byDegree(few, many float64) float64 {
	const thinDegree = 16
	if 2*t.Model.NumEdges() <= thinDegree*t.Model.NumVariables() {
		return few
	}
	return many
}

// copies describes a solver that runs an independent search on each worker that it gets.
func (t *traits) copies(solver searcher, prior float64, firstWork int64) portfolio.Candidate {
	return portfolio.Candidate{
		Name: solver.Name(), Prior: prior, FirstWork: firstWork, Bytes: t.bytes(solver),
		Source: portfolio.Copies(t.Setup, t.workers, solver.NewSearch),
	}
}

// single describes a solver that runs one search, which goes its own way.
func (t *traits) single(solver searcher, prior float64, firstWork int64) portfolio.Candidate {
	c := t.copies(solver, prior, firstWork)
	c.Source, c.Independent = portfolio.Copies(t.Setup, 1, solver.NewSearch), true
	return c
}

// mostParts is the width of a search that cuts a large model into parts for its threads.
const mostParts = 8

type searcher interface {
	mrf.Solver
	NewSearch(search.Setup) search.Search
}

func (t *traits) bytes(solver mrf.Solver) int64 { return int64(mrf.FootprintOf(solver, t.Model).Peak) }

func clusterMoves(t *traits) portfolio.Candidate {
	const workPerTerm = 200
	return t.copies(cluster.Solver{}, t.prior(never, priors{clustering: leading}), workPerTerm*t.terms)
}

func annealing(t *traits) portfolio.Candidate {
	prior := t.prior(likely, priors{
		unstructured: favoured / 2, sparseSpins: leading / 4, denseSpins: leading, image: longShot, smoothing: possible,
		hugeDense: leading, followers: leading, packed: t.bySize(likely, leading), tiered: t.byDegree(longShot, likely),
	})
	if t.hasEdgesBesideLimits() && !edgesAgree(t.Model) { // where they agree, repair anneals whole regions
		prior = favoured
	}
	return t.copies(anneal.Solver{}, prior, annealPasses*t.pass)
}

func reheating(t *traits) portfolio.Candidate {
	const fewestVariables = 200 // with fewer, the regions that change are seldom apart
	if t.Model.NumVariables() < fewestVariables {
		return portfolio.Candidate{Prior: never}
	}
	c := annealing(t)
	c.Name, c.Prior, c.FirstWork = "reheating", t.byDegree(min(c.Prior, likely), never), 2*c.FirstWork
	c.Source = portfolio.Copies(t.Setup, t.workers, anneal.Reheating)
	return c
}

func vCycles(t *traits) portfolio.Candidate {
	prior := t.prior(likely, priors{
		unstructured: favoured, sparseSpins: leading, denseSpins: leading / 2, matching: possible, clustering: possible,
		followers: longShot, packed: possible, conflicts: possible, tiered: possible,
	})
	if t.structure == image || t.structure == smoothing {
		return t.copies(vcycle.Solver{}, prior, cutPasses*t.pass) // its inner solver is expand
	}
	const cyclePasses, longestTrial = 300, 2e8
	c := t.copies(vcycle.Solver{}, prior, annealPasses*t.pass)
	c.FairWork = min(cyclePasses*t.terms*int64(10+t.Model.MaxLabels()), longestTrial) // its gains come late in a cycle
	return c
}

func tabuSearch(t *traits) portfolio.Candidate {
	prior := t.prior(t.bySize(likely, possible), priors{
		sparseSpins: longShot, denseSpins: longShot, image: longShot, matching: favoured,
		followers: longShot, packed: t.bySize(leading, longShot), conflicts: leading, tiered: t.byDegree(likely, favoured),
	})
	return t.copies(tabu.Solver{}, prior, descentPasses*t.pass)
}

// pairFlips moves two neighbours at once, which frees what a few heavy edges have frozen. On a small model, tabu and lns do that.
func pairFlips(t *traits) portfolio.Candidate {
	const fewLabels, passesPerLabel = 16, 5
	m, isSymbolic := t.Model, func(p mrf.Potential) bool { return !p.IsTable() }
	if t.structure != unstructured || t.small || m.MaxLabels() > fewLabels || m.HasPotential(isSymbolic) {
		return portfolio.Candidate{Prior: never}
	}
	c := t.copies(flipper.Solver{}, t.byDegree(likely, never), passesPerLabel*int64(m.MaxLabels())*t.pass)
	c.Source = portfolio.Copies(t.Setup, 1, flipper.Solver{}.NewSearch)
	return c
}

// clauseWeights leaves models with no cliques to anneal, which is faster on edges.
func clauseWeights(t *traits) portfolio.Candidate {
	const workPerLiteral, bytesPerLiteral = 100, 30
	if t.Model.NumCliques() == 0 || clauses.Size(t.Setup) == 0 {
		return portfolio.Candidate{Prior: never}
	}
	size := int64(clauses.Size(t.Setup))
	return portfolio.Candidate{
		Name: "clause weighting", Prior: t.prior(favoured, priors{unstructured: leading / 2, constraints: leading / 2}),
		Source:    portfolio.Copies(t.Setup, t.workers, clauses.NewSearch),
		FirstWork: workPerLiteral * size, Bytes: bytesPerLiteral * size,
	}
}

func tours(t *traits) portfolio.Candidate {
	const workPerLeg, bytesPerLeg = 50, 8
	if !tour.Fits(t.Setup) {
		return portfolio.Candidate{Prior: never}
	}
	legs := int64(t.Model.NumVariables()) * int64(t.Model.NumVariables())
	return portfolio.Candidate{
		Name: "tour moves", Prior: 2 * leading, Source: portfolio.Copies(t.Setup, t.workers, tour.NewSearch),
		FirstWork: workPerLeg * legs, Bytes: bytesPerLeg * legs,
	}
}

func messagePassing(t *traits) portfolio.Candidate {
	const rowsPerThread, widePass = 16, 5e6
	m, solver := t.Model, trws.Solver{}
	prior := t.prior(likely, priors{
		smoothing: favoured, sparseSpins: possible, denseSpins: longShot, matching: longShot, clustering: longShot,
		followers: favoured, packed: longShot, conflicts: longShot, tiered: longShot,
	})
	if t.hasEdgesBesideLimits() {
		prior = favoured
	}
	switch {
	case solver.Accepts(m) != nil:
		return portfolio.Candidate{Prior: never}
	case t.structure == image:
		c := t.single(solver, leading, imageMessagePasses*t.pass)
		c.Width = int(math.Sqrt(float64(m.NumVariables()))) / rowsPerThread
		if t.messages != nil {
			c.Source = portfolio.Copies(t.Setup, 1, func(search.Setup) search.Search { return t.messages })
		}
		return c
	case m.NumCliques() == 0 && m.NumEdges() < m.NumVariables() && !t.structure.isSpins():
		prior = leading // likely a forest, where it is exact
	}
	// Its messages are set up, and passed once each way.
	const perMessage, perCliqueMessage, perEntry, perTerm = 10, 30, 4, 100
	size := mrf.SizeOf(m)
	messages := perMessage*(size.EdgeLabels+size.Labels) + perCliqueMessage*size.MemberLabels + perEntry*size.TableEntries
	c := t.single(solver, prior, int64(messages)+perTerm*t.terms)
	c.FirstRound = c.FirstWork
	if len(m.Shape()) > 1 && t.pass > widePass {
		c.Width = mostParts
	}
	return c
}

func expansion(t *traits) portfolio.Candidate {
	prior := t.prior(never, priors{smoothing: leading, unstructured: t.bySize(longShot, likely)})
	if slices.ContainsFunc(t.Model.Tables(), func(table mrf.Table) bool { return table.GoesByDistance() && !table.IsPotts() && !table.Attracts(1) }) {
		prior = min(prior, likely) // its moves are exact only on a metric
	}
	c := t.single(expand.Solver{}, prior, descentPasses*t.pass)
	const widePass = 5e5
	if prior == leading && t.pass > widePass && t.Model.NumCliques() == 0 { // hubs are found on one thread
		c.Width = mostParts
	}
	return c
}

func repainting(t *traits) portfolio.Candidate {
	prior := t.prior(longShot, priors{image: likely, smoothing: likely, sparseSpins: never, denseSpins: never, matching: never, packed: never, conflicts: never})
	if t.structure == constraints && t.Model.NumEdges() == 0 {
		prior = never // there are no regions, and a move would tabulate each limit
	}
	return t.copies(repainter{}, prior, cutPasses*t.pass)
}

// tables describes a search of the model as plain tables.
func (t *traits) tables(name string, prior float64, source func() portfolio.Source) portfolio.Candidate {
	const manyEntries = 1 << 23        // from here on, each step of such a search is slow
	const perEntry, perTerm = 20, 1000 // the work of writing the tables and simplifying them
	switch {
	case t.entries == 0:
		return portfolio.Candidate{Prior: never}
	case t.entries > manyEntries:
		prior = min(prior, possible)
	}
	first := perEntry*t.entries + int64(treesearch.Slowness(t.Model.NumEdges()+t.Model.NumCliques())*float64(perTerm*t.terms))
	return portfolio.Candidate{Name: name, Prior: prior, FirstWork: first, Bytes: t.bytes(lns.Solver{}), Source: source()}
}

func neighbourhoods(t *traits) portfolio.Candidate {
	prior := t.prior(longShot, priors{unstructured: likely, smoothing: possible, packed: possible, tiered: t.byDegree(likely, possible)})
	return t.tables("lns", prior, func() portfolio.Source { return treesearch.Improvers(t.Setup, lns.Improve) })
}

func breeding(t *traits) portfolio.Candidate {
	if t.structure != tiered {
		return portfolio.Candidate{Prior: never}
	}
	const soonProved = 50 // variables, up to which a head start would only delay the proof
	prior := leading
	if t.Model.NumVariables() <= soonProved {
		prior = likely
	}
	return portfolio.Candidate{
		Name: "breeding", Prior: t.byDegree(prior, never), Source: portfolio.Copies(t.Setup, t.workers, breed.NewSearch),
		FirstWork: breed.FirstSize * descentPasses * t.pass, Bytes: breed.Bytes,
	}
}

func provers(t *traits) portfolio.Candidate {
	prior := t.prior(favoured, priors{
		sparseSpins: likely, denseSpins: likely, matching: likely, clustering: possible, packed: likely, conflicts: likely,
		tiered: t.byDegree(favoured, likely),
	})
	trial := int64(prior * proofTrial)
	if t.isThin && t.structure == unstructured {
		prior = leading // what is left is often thin enough for elimination
	}
	if !t.small || t.structure == denseSpins && t.Model.NumVariables() > denseProvable {
		prior, trial = t.prior(longShot, priors{unstructured: possible}), 0
	}
	c := t.tables("exact", prior, func() portfolio.Source { return treesearch.Provers(t.Setup, t.workers) })
	c.ProofTrial = max(trial, c.FirstWork)
	return c
}
