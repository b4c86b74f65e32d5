// Package constrained minimises models with linear constraints: limits on sums and counts, one-hot rows, clauses, and
// labels that must differ. The searches are in package linear.
package constrained

import (
	"context"
	"errors"
	"strings"

	"github.com/quench-mrf/quench/solvers/hybrid"
	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/maxflow"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/qpbo"
	"github.com/quench-mrf/quench/solvers/trws"
)

// Solver is the solver `constrained`.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "constrained" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(m *mrf.Model) error {
	if linear.Of(m) == nil {
		return errors.New("it has no constraint on a sum, and is not made of unary costs and constraints alone")
	}
	return nil
}

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	const perLabel, perEntry, forTrees = 120, 60, 250 << 20
	size := mrf.SizeOf(m)
	least := perLabel*size.Labels + perEntry*(size.Members+size.Edges)
	return mrf.Fixed(least).Plus(mrf.Optional(min(forTrees, 100*least)))
}

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := search.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	candidates := append(Candidates(run.Setup(), run.Workers(), 1), Satisfier(run.Setup(), 1)...)
	p := portfolio.New(run.Setup(), run.Workers(), candidates...)
	defer p.Close()
	p.EndWhenSlow()
	run.Drive(p)
	run.Mend(linear.Nearest)
	if len(p.Ran) > 0 {
		run.Note("these ran: %s", strings.Join(p.Ran, ", "))
	}
	return run.Result(), nil
}

// Satisfier describes the search for a first feasible labeling, if the model forbids any combination of labels.
func Satisfier(setup search.Setup, prior float64) []portfolio.Candidate {
	const workPerEntry, bytesPerEntry, mostEntries = 150, 100, 1 << 26
	const trial = 3e9 // with nothing feasible, a user would rather wait some seconds
	entries := linear.HardSize(setup.Model)
	size := entries + int64(mrf.SizeOf(setup.Model).Labels)
	if entries == 0 || size > mostEntries {
		return nil
	}
	return []portfolio.Candidate{{
		Name: "clause learning", Prior: prior, Source: portfolio.Copies(setup, 1, linear.Satisfy),
		FirstWork: workPerEntry * size, Bytes: bytesPerEntry * size, ProofTrial: trial,
	}}
}

func candidate(system *linear.System, name string, prior float64, source portfolio.Source) portfolio.Candidate {
	const firstWork = 50 // for each literal and entry
	return portfolio.Candidate{
		Name: name, Prior: prior, Source: source,
		FirstWork: firstWork * int64(system.Size()), Bytes: int64(Solver{}.Footprint(system.Model).Least),
	}
}

// Candidates describes the searches for a model's constraints, if it has any, and for the program that it becomes with helpers.
func Candidates(setup search.Setup, workers int, prior float64) []portfolio.Candidate {
	system := linear.Shared(setup)
	if system != nil && system.IsSeparable() {
		return ofProgram(setup, workers, prior, func(s search.Search) search.Search { return s })
	}
	var all []portfolio.Candidate
	if extension := linear.Linearise(setup.Model); extension != nil {
		extended := search.NewSetup(extension.Model, setup.Seed, setup.Threads)
		if linear.IsProgram(extended) {
			all = ofExtension(extended, extension, workers, prior)
		}
	}
	// The linear relaxation bounds penalties as well as multipliers would.
	if system != nil || all == nil {
		all = append(all, multipliers(setup, prior)...)
	}
	if system != nil {
		all = append(all, candidate(system, "repair", prior, portfolio.Copies(setup, workers, linear.Repair)))
	}
	return all
}

// multipliers describes the search that prices a model's constraints and penalties, if it has any.
func multipliers(setup search.Setup, prior float64) []portfolio.Candidate {
	priced := linear.Price(setup.Model, linear.Shared(setup))
	if priced == nil {
		return nil
	}
	oracle, isTight := oracleFor(priced.Rest)
	if oracle.Solver == nil {
		return nil
	}
	if priced.HasPenalties() {
		const onlyOneForThem = 20 // the other searches see a penalty as any clique
		prior = max(prior, onlyOneForThem)
	}
	if !isTight {
		prior /= 8
	}
	oracle.Chooser = Solver{}
	c := candidate(priced.System, "multipliers with "+oracle.Solver.Name(), prior, portfolio.Copies(setup, 1, linear.Relax(priced, oracle)))
	const solves, longestTrial = 20, 2e9 // so many find the best multipliers of a few rows, and each row may need another
	c.ProofTrial, c.FirstRound = solves*oracle.Work, oracle.Work
	if isTight {
		c.ProofTrial += min(int64(priced.Len())*oracle.Work, longestTrial)
	}
	return []portfolio.Candidate{c}
}

// ofExtension describes the searches of the program that a model becomes with helpers.
func ofExtension(setup search.Setup, extension *linear.Extension, workers int, prior float64) []portfolio.Candidate {
	const quickSize = 100_000 // up to which the relaxation is solved soon, and often proves the model
	if linear.Shared(setup).Size() < quickSize {
		prior = max(prior, 1)
	}
	all := ofProgram(setup, workers, prior, func(s search.Search) search.Search { return search.Lifted(s, extension, extension.Model) })
	repair := &all[len(all)-1]
	repair.Name, repair.Prior = "repair with prices", prior/8 // the model's own local searches need no helpers
	return all
}

// ofProgram describes the searches of a separable system: the prover, the neighbourhoods, and repair.
func ofProgram(setup search.Setup, workers int, prior float64, seen func(search.Search) search.Search) []portfolio.Candidate {
	copies := func(most int, construct search.Constructor) portfolio.Source {
		return portfolio.Copies(setup, most, func(own search.Setup) search.Search { return seen(construct(own)) })
	}
	root := portfolio.NewJob(seen(linear.SolveRoot(setup)))
	prover := candidate(linear.Shared(setup), "linear branch and bound", prior, portfolio.After(root, copies(1, linear.Prove)))
	improver := candidate(linear.Shared(setup), "linear neighbourhoods", prior, portfolio.After(root, copies(workers, linear.Improve)))
	// Both wait for the relaxation, which takes longer the more rows it has. Repair has a labeling sooner.
	const rowsPerPass, trial = 200, 3e8
	improver.FirstWork *= int64(2 + linear.Shared(setup).Len()/rowsPerPass)
	prover.FirstWork, prover.ProofTrial = 2*improver.FirstWork, trial
	return []portfolio.Candidate{prover, improver, candidate(linear.Shared(setup), "repair", prior, copies(workers, linear.Repair))}
}

// oracleFor returns what bounds a model best under any unary costs.
func oracleFor(m *mrf.Model) (oracle linear.Oracle, isTight bool) {
	const cutWork, cliqueCutWork, passWork, passes = 60, 200, 6, 25 // for each term, or each label of one
	const gridSteps, gridWork = 6, 40
	size := mrf.SizeOf(m)
	terms := int64(size.Variables + size.Edges + size.Members)
	messages := linear.CountingSearch(trws.Solver{}, trws.Solver{}.NewSearch)
	switch {
	case m.IsBinary() && maxflow.Solver{}.Accepts(m) == nil:
		return linear.Oracle{Solver: maxflow.Solver{}, Counting: maxflow.Solver{}.SolveCounting, Work: cutWork * terms}, true
	case m.IsBinary() && hybrid.Solver{}.Accepts(m) == nil:
		return linear.Oracle{Solver: hybrid.Solver{}, Work: cliqueCutWork * terms}, true
	case m.IsBinary() && m.NumCliques() == 0 && isNearlySubmodular(m):
		roof := qpbo.Solver{Rounds: 1}
		return linear.Oracle{Solver: roof, Counting: linear.CountingSearch(roof, roof.NewSearch), Work: cliqueCutWork * terms}, true
	case trws.IsGrid(m):
		return linear.Oracle{Solver: trws.Solver{}, Counting: messages, Steps: gridSteps, Work: int64(gridWork * size.Labels)}, true
	case trws.Solver{}.Accepts(m) == nil:
		labels := int64(size.Labels + size.EdgeLabels + size.MemberLabels + size.TableEntries)
		return linear.Oracle{Solver: trws.Solver{}, Counting: messages, Steps: passes, Work: passes * passWork * labels}, false
	}
	return oracle, false
}

// isNearlySubmodular reports whether so few edges of a binary model repel that roof duality decides most variables.
func isNearlySubmodular(m *mrf.Model) bool {
	const few = 0.02
	repelling := 0
	for e := range int32(m.NumEdges()) {
		if m.EdgeCost(e, 0, 0)+m.EdgeCost(e, 1, 1) > m.EdgeCost(e, 0, 1)+m.EdgeCost(e, 1, 0) {
			repelling++
		}
	}
	return float64(repelling) <= few*float64(m.NumEdges())
}
