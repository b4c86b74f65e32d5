package auto

import (
	"context"

	"github.com/quench-mrf/quench/solvers/anneal"
	"github.com/quench-mrf/quench/solvers/cluster"
	"github.com/quench-mrf/quench/solvers/exact"
	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/lns"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/tabu"
	"github.com/quench-mrf/quench/solvers/trws"
	"github.com/quench-mrf/quench/solvers/vcycle"
)

// plan is the lanes for a model. Shares and delays come from the benchmarks; the team then favours whatever gains.
type plan struct {
	model   *mrf.Model
	seed    uint64
	threads int
	pass    float64

	structure string // what was seen in the model, in words
	lanes     []portfolio.Lane
	prover    *impatient // nil where no proof is tried
}

func newPlan(ctx context.Context, m *mrf.Model, settings mrf.Settings) *plan {
	p := &plan{model: m, seed: settings.Seed, threads: settings.Threads, pass: passWork(m)}
	switch {
	case isTiny(m):
		p.structure = "the model is tiny"
		p.exact(1, 0, mostProofWork)
	case spin.Fits(m):
		p.spins(ctx)
	case tabu.Exchanges(m):
		p.constraints()
	case isClustering(m):
		p.clustering()
	case isImage(m):
		p.image()
	case isSmoothing(m):
		p.smoothing()
	case m.NumVariables() < smallVariables:
		p.small()
	default:
		p.large()
	}
	for i, lane := range p.lanes {
		if (lane.Name == "anneal" || lane.Name == "vcycle") && hasBulkyTables(m) {
			p.lanes[i].Cost = 2
		}
	}
	return p
}

// spins plans for a binary pairwise model, whose lanes share one reduction of it.
func (p *plan) spins(ctx context.Context) {
	reduction, n := spin.Prepare(ctx, p.model), p.model.NumVariables()
	cycles := func(m *mrf.Model, seed uint64) search.Search {
		return vcycle.Solver{}.NewSharedSearch(m, reduction, seed)
	}
	anneals := func(m *mrf.Model, seed uint64) search.Search {
		return anneal.Solver{}.NewSharedSearch(m, reduction, seed)
	}
	provable := n < smallVariables
	if meanDegree(p.model) <= latticeDegree {
		p.structure = "the model is binary, frustrated and sparse"
		p.twins("vcycle", cycles, 1, 0)
		p.twins("anneal", anneals, 0.25, 20*p.pass)
	} else {
		p.structure, provable = "the model is binary, frustrated and dense", n <= denseProvable
		p.twins("anneal", anneals, 1, 0)
		p.twins("vcycle", cycles, 0.5, 10*p.pass)
	}
	if provable {
		p.exact(1, max(20*p.pass, 2e6), 1e8)
	} else {
		p.trws(portfolio.Lane{Share: 0.1, Delay: 10 * p.pass, Optional: true})
	}
}

func (p *plan) constraints() {
	p.structure = "many labels must differ"
	if p.model.NumVariables() < smallVariables {
		p.add("tabu", tabu.NewSearch, 1, 0)
		p.exact(1, 0, 2e8)
	}
	p.add("anneal", anneal.Solver{}.NewSearch, 0.5, 0)
	p.add("vcycle", vcycle.Solver{}.NewSearch, 0.25, 0)
	if p.model.NumVariables() >= smallVariables {
		p.exact(0.25, 10*p.pass, 1e8)
	}
}

func (p *plan) clustering() {
	p.structure = "the labels are interchangeable"
	p.twins("cluster", cluster.NewSearch, 1, 0)
	if p.model.MaxLabels() > 64 {
		return
	}
	p.add("anneal", anneal.Solver{}.NewSearch, 0.5, p.pass)
	if p.model.NumVariables() < smallVariables {
		p.add("tabu", tabu.NewSearch, 0.25, 10*p.pass)
		p.exact(0.25, 20*p.pass, 2e7)
	}
}

func (p *plan) image() {
	p.structure = "the model is an image with metric edges"
	p.trws(portfolio.Lane{Wide: true, First: true})
	p.twins("expand", newRestarts, 0.5, 0)
	p.twins("vcycle", vcycle.Solver{}.NewSearch, 0.5, 2*p.pass)
	if p.model.NumVariables() >= 4*largeVariables {
		for i := range p.lanes[1:] {
			p.lanes[1+i].Optional = true // trws has tried expansions itself
		}
	}
}

func (p *plan) smoothing() {
	p.structure = "the terms ask labels to agree"
	p.expandFirst()
	p.trws(portfolio.Lane{Share: 2})
	if p.model.NumVariables() < smallVariables {
		p.exact(1, 0, 2e8)
	}
	p.add("expand", newRestarts, 1, 0)
	p.add("vcycle", vcycle.Solver{}.NewSearch, 1, 0)
}

func (p *plan) small() {
	p.structure = "the model is small, with no structure that one solver is made for"
	p.exact(2, 0, 3e8)
	p.add("tabu", tabu.NewSearch, 0.5, 0)
	p.add("anneal", anneal.Solver{}.NewSearch, 0.5, 1e6)
	p.add("vcycle", vcycle.Solver{}.NewSearch, 0.5, 2e6)
	p.lns(0.5, 4e6)
	p.trws(portfolio.Lane{Share: 0.25, Delay: 2e6, Optional: true})
	if !p.model.IsBinary() {
		p.add("expand", newRestarts, 0.1, 4e6)
	}
}

func (p *plan) large() {
	m := p.model
	p.structure = "the model is large, with no structure that one solver is made for"
	boundDelay := 0.0
	switch {
	case m.NumCliques() > 0:
		boundDelay = 50 * p.pass // its first round tabulates them, and would hold up the searches
	case m.Edges().Len() < m.NumVariables(): // likely a forest, where trws is exact
		p.trws(portfolio.Lane{Wide: true, First: true})
	case m.NumVariables() >= largeVariables:
		p.expandFirst()
	}
	p.add("anneal", anneal.Solver{}.NewSearch, 0.5, 0)
	p.add("vcycle", vcycle.Solver{}.NewSearch, 1, 0)
	p.trws(portfolio.Lane{Share: 0.5, Delay: boundDelay, Optional: true})
	p.lns(1, 0)
	p.exact(0.25, 10*p.pass, 1e8)
}

func (p *plan) add(name string, search func(*mrf.Model, uint64) search.Search, share, delay float64) {
	p.lanes = append(p.lanes, portfolio.Lane{Name: name, Search: search(p.model, 2*p.seed), Share: share, Delay: delay})
}

// twins lets one kind of search take both places of a round.
func (p *plan) twins(name string, search func(*mrf.Model, uint64) search.Search, share, delay float64) {
	p.add(name, search, share, delay)
	p.lanes = append(p.lanes, portfolio.Lane{Name: name, Search: search(p.model, 2*p.seed+1), Share: share, Delay: delay})
}

func (p *plan) expandFirst() {
	p.lanes = append(p.lanes, portfolio.Lane{Name: "expand", Search: expand.Solver{}.NewSearch(p.model, p.seed, p.threads), Wide: true, First: true})
}

func (p *plan) trws(lane portfolio.Lane) {
	threads := 1
	if lane.Wide {
		threads = p.threads
	}
	if solver := (trws.Solver{}); solver.Accepts(p.model) == nil {
		lane.Name, lane.Search = "trws", solver.NewSearch(p.model, p.seed, threads)
		p.lanes = append(p.lanes, lane)
	}
}

func (p *plan) lns(share, delay float64) {
	if solver := (lns.Solver{}); solver.Accepts(p.model) == nil {
		p.twins("lns", func(m *mrf.Model, seed uint64) search.Search { return solver.NewSearch(m, seed, 1) }, share, delay)
	}
}

// exact adds the prover where it takes the model. It gets this much work at least before a run with no budget may end.
func (p *plan) exact(share, delay, patience float64) {
	if solver := (exact.Solver{}); solver.Accepts(p.model) == nil {
		p.prover = newImpatient(p.model, solver.NewSearch(p.model, p.seed, 1), patience)
		p.lanes = append(p.lanes, portfolio.Lane{Name: "exact", Search: p.prover, Share: share, Delay: delay})
	}
}
