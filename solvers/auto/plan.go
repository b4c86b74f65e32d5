package auto

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/solvers/anneal"
	"github.com/quench-mrf/quench/solvers/cluster"
	"github.com/quench-mrf/quench/solvers/exact"
	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/internal/stop"
	"github.com/quench-mrf/quench/solvers/internal/team"
	"github.com/quench-mrf/quench/solvers/lns"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/tabu"
	"github.com/quench-mrf/quench/solvers/trws"
	"github.com/quench-mrf/quench/solvers/vcycle"
)

const (
	latticeDegree     = 7 // the mean number of neighbours up to which a graph counts as sparse
	provableVariables = 3000
	imageVariables    = 1000
	largeVariables    = 10_000 // from here on, a search that is not linear in the model has little chance
)

// wantsPresolve leaves out the models whose searches reduce them themselves, or would lose their symmetry.
func wantsPresolve(m *mrf.Model) bool { return !spin.Fits(m) && !isClustering(m) && !isImage(m) }

func isImage(m *mrf.Model) bool {
	return m.NumVariables() >= imageVariables && trws.IsGrid(m) && (trws.Solver{}).Accepts(m) == nil
}

func isClustering(m *mrf.Model) bool { return !m.IsBinary() && (cluster.Solver{}).Accepts(m) == nil }

// planner chooses the lanes for a model.
type planner struct {
	ctx     context.Context
	model   *mrf.Model
	seed    uint64
	threads int
	lanes   []team.Lane
}

// plan returns what it sees in the model, in words, and the lanes for that.
func (p *planner) plan() (structure string, lanes []team.Lane) {
	switch m := p.model; {
	case isTiny(m):
		structure = "the model is tiny"
		p.exact(1, 0, mostProofWork)
	case spin.Fits(m):
		structure = p.spins()
	case tabu.Exchanges(m):
		structure = p.matching()
	case isClustering(m):
		structure = p.clustering()
	case isImage(m):
		structure = p.grid()
	case m.NumVariables() >= largeVariables && !m.IsBinary():
		structure = p.large()
	default:
		structure = p.general()
	}
	return structure, p.lanes
}

func isTiny(m *mrf.Model) bool {
	labelings := 1.0
	for _, count := range m.LabelCounts() {
		labelings *= float64(count)
	}
	return labelings <= 1<<12 && (exact.Solver{}).Accepts(m) == nil
}

func (p *planner) degree() float64 {
	return 2 * float64(p.model.Edges().Len()) / float64(p.model.NumVariables())
}

// size is roughly the nanoseconds of one pass over the model.
func (p *planner) size() float64 {
	m := p.model
	return 10 * float64(m.NumVariables()+m.Edges().Len()+4*m.NumCliques()) * math.Min(float64(m.MaxLabels()), 32)
}

func (p *planner) spins() string {
	if p.degree() <= latticeDegree {
		p.twins("vcycle", vcycle.Solver{}.NewSearch, 1, 0)
		p.twins("anneal", anneal.Solver{}.NewSearch, 0.25, 100*p.size())
		if p.model.NumVariables() < largeVariables {
			p.exact(0.5, 20*p.size(), 5e7)
		}
		return "the model is binary, frustrated and sparse"
	}
	p.twins("anneal", anneal.Solver{}.NewSearch, 1, 0)
	p.twins("vcycle", vcycle.Solver{}.NewSearch, 0.5, 10*p.size())
	if p.model.NumVariables() <= 128 {
		p.exact(0.5, 1e7, 5e7)
	}
	return "the model is binary, frustrated and dense"
}

func (p *planner) matching() string {
	p.add("tabu", tabu.NewSearch(p.model, 2*p.seed), 1, 0)
	p.exact(1, 0, 2e8)
	p.add("tabu", tabu.NewSearch(p.model, 2*p.seed+1), 1, 1e7)
	return "many labels must differ"
}

func (p *planner) clustering() string {
	p.twins("cluster", cluster.NewSearch, 1, 0)
	if p.model.MaxLabels() <= 64 {
		p.add("anneal", anneal.Solver{}.NewSearch(p.model, p.seed), 0.5, 10*p.size())
		p.add("tabu", tabu.NewSearch(p.model, p.seed), 0.25, 10*p.size())
	}
	if p.model.NumVariables() < largeVariables && p.model.MaxLabels() <= 64 {
		p.exact(0.25, 20*p.size(), 2e7)
	}
	return "the labels are interchangeable"
}

func (p *planner) grid() string {
	p.lanes = append(p.lanes,
		team.Lane{Name: "trws", Search: trws.Solver{}.NewSearch(p.model, p.seed, p.threads), Wide: true, First: true},
		team.Lane{Name: "expand", Search: expand.Solver{}.NewSearch(p.model, p.seed, p.threads), Wide: true})
	for twin := range uint64(2) {
		search := vcycle.Solver{}.NewSearch(p.model, 2*p.seed+twin)
		p.lanes = append(p.lanes, team.Lane{Name: "vcycle", Search: search, Share: 0.5, Delay: 20 * p.size(), Optional: true})
	}
	return "the model is an image with metric edges"
}

func (p *planner) large() string {
	p.lanes = append(p.lanes, team.Lane{Name: "expand", Search: expand.Solver{}.NewSearch(p.model, p.seed, p.threads), Wide: true, First: true})
	p.trws(1, 0)
	p.twins("vcycle", vcycle.Solver{}.NewSearch, 1, 0)
	return "the model is large"
}

func (p *planner) general() string {
	if p.model.NumVariables() < provableVariables {
		p.exact(2, 0, 3e8)
		p.lns(0.5, 4e6)
	} else {
		p.lns(1, 0)
		p.exact(0.5, 1e6, 1e8)
	}
	p.add("tabu", tabu.NewSearch(p.model, p.seed), 0.5, 0)
	p.add("anneal", anneal.Solver{}.NewSearch(p.model, p.seed), 0.5, 1e6)
	p.add("vcycle", vcycle.Solver{}.NewSearch(p.model, p.seed), 0.5, 2e6)
	p.trws(0.25, 2e6)
	return "the model has no structure that one solver is made for"
}

func (p *planner) lns(share, delay float64) {
	if solver := (lns.Solver{}); solver.Accepts(p.model) == nil {
		p.twins("lns", func(m *mrf.Model, seed uint64) stop.Search { return solver.NewSearch(m, seed, 1) }, share, delay)
	}
}

func (p *planner) trws(share, delay float64) {
	if solver := (trws.Solver{}); solver.Accepts(p.model) == nil {
		p.add("trws", solver.NewSearch(p.model, p.seed, 1), share, delay)
	}
}

func (p *planner) add(name string, search stop.Search, share, delay float64) {
	p.lanes = append(p.lanes, team.Lane{Name: name, Search: search, Share: share, Delay: delay})
}

func (p *planner) twins(name string, search func(*mrf.Model, uint64) stop.Search, share, delay float64) {
	p.add(name, search(p.model, 2*p.seed), share, delay)
	p.add(name, search(p.model, 2*p.seed+1), share, delay)
}

// exact adds the prover where it takes the model. It gets this much work at least before a run with no budget may end.
func (p *planner) exact(share, delay, patience float64) {
	if solver := (exact.Solver{}); solver.Accepts(p.model) == nil {
		p.add("exact", p.impatient(solver.NewSearch(p.model, p.seed, 1), patience), share, delay)
	}
}
