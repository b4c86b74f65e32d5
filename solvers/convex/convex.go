// Package convex minimises pairwise energies exactly where the labels are ordered and every edge is submodular on that
// order.
//
// If each edge is convex in the difference of its labels (profile.go) and each unary cost is convex, the method is descent
// by cuts on a graph of the model's own size (descent.go). Otherwise each table is taken apart into arcs (ladder.go), and
// the method is a cut of a graph with a layer for each label (layers.go).
//
// Invariant: both methods work on a stand-in for each table, which has been compared with every entry (fit.go). What the
// two differ by, beyond a share of the entry that counts as rounding, is taken off the bound.
package convex

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/quench-mrf/quench/internal/memory"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// span is how many variables or edges make one parallel job.
const span = 1 << 13

// negligibleGap is the share of a labeling's magnitude below which no other method is tried on a gap that rounding left.
const negligibleGap = 1e-9

// Solver is the convex solver. It has no options.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "convex" }

// Accepts implements mrf.Solver. It names a term that is not submodular, and the labels that show it.
func (Solver) Accepts(m *mrf.Model) error {
	_, err := NewPlan(m, 0)
	return err
}

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	if m.Formulas() != nil && Descends(m) {
		return descentFootprint(m, nil)
	}
	plan, err := NewPlan(m, 0)
	if err != nil {
		return mrf.Footprint{}
	}
	return plan.Footprint()
}

// Solve implements mrf.Solver. A step is a few cuts of the descent, or one cut of the layers.
func (Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	solver := &planner{threads: settings.Threads}
	run, err := search.Begin(ctx, solver, m, settings)
	if err != nil {
		return nil, err
	}
	solver.plan.Minimise(run)
	return run.Result(), nil
}

// planner is the solver of one run. It keeps the plan that accepted the model, which took a pass over all its numbers.
type planner struct {
	Solver
	threads int
	plan    *Plan
}

func (p *planner) Accepts(m *mrf.Model) (err error) {
	p.plan, err = NewPlan(m, p.threads)
	return err
}

// Plan is the method that suits a model, with the stand-ins for its tables. Those are indexed by signedTable.
type Plan struct {
	model    *mrf.Model
	threads  int
	profiles []profile // nil unless descent applies
	ladders  []*ladder
	layout   layout
	// roughUnaries says that some unary cost is convex only up to rounding.
	roughUnaries bool
}

// NewPlan reads a model's numbers, and returns how to solve it or why that cannot be done. It gives up at the first
// table that does not suit, so other models cost it little.
func NewPlan(m *mrf.Model, threads int) (*Plan, error) {
	if m.NumCliques() > 0 {
		return nil, fmt.Errorf("%s is a clique of %d variables, and it takes only unary and pairwise terms",
			cmp.Or(m.PotentialOf(0).Name, "a term"), len(m.Members(0)))
	}
	p := &Plan{model: m, threads: threads}
	if profiles := profilesOf(m.Stored(), threads); profiles != nil {
		if shape := shapeOfUnaries(m, threads); shape != notConvex && areFormulasConvex(m, threads) {
			p.profiles, p.roughUnaries = profiles, shape == nearlyConvex
			return p, nil
		}
	}
	return p, p.planLayers()
}

func (p *Plan) planLayers() (err error) {
	p.profiles = nil
	if bytes := p.model.TableBytes(); !mrf.Affords(p.model, 2*bytes) {
		return fmt.Errorf("its costs need a graph with a layer for each label, and tables that would take about %s of memory", memory.Format(bytes))
	}
	p.ladders, err = laddersOf(p.model)
	if err != nil {
		return err
	}
	p.layout = layOut(p.model, p.ladders)
	if !p.layout.fits(p.model) {
		return fmt.Errorf("its costs need a graph with a layer for each label, which would take about %s of memory", memory.Format(p.layout.bytes()))
	}
	return nil
}

// Descends reports whether the method is descent, whose memory does not grow with the labels.
func (p *Plan) Descends() bool { return p.profiles != nil }

// Footprint estimates the memory that Minimise takes.
func (p *Plan) Footprint() mrf.Footprint {
	if p.Descends() {
		return descentFootprint(p.model, p.profiles)
	}
	least, most := p.layout.bytes(), p.layout.with(p.layout.deferred).bytes()
	return mrf.Footprint{Least: least, Peak: max(least, min(most, mrf.MemoryLeft(p.model)))}
}

// Minimise takes the steps of a run on the plan's model. It reports whether they left nothing for another solver to gain.
func (p *Plan) Minimise(run *search.Run) (solved bool) {
	if p.Descends() && run.Continues() {
		p.descend(run)
		if settled(run) || !run.Continues() || p.planLayers() != nil {
			return settled(run)
		}
	}
	if run.Continues() {
		p.cutLayers(run)
	}
	return settled(run)
}

func settled(run *search.Run) bool {
	if run.Proved() {
		return true
	}
	near := run.Energy()-run.Bound() <= negligibleGap*magnitude(run)
	if near {
		run.Note("the costs are convex only up to their rounding, which leaves a gap of %.3g", run.Energy()-run.Bound())
	}
	return near
}

// magnitude returns the summed absolute costs of the best labeling, or the largest number if that is forbidden.
func magnitude(run *search.Run) float64 {
	if math.IsInf(run.Energy(), 1) {
		return math.MaxFloat64
	}
	return run.Tolerance() / mrf.ProofTolerance
}

// signedTable numbers a table under a positive weight, and after it the same table under a negative one.
func signedTable(table int32, weight float64) int {
	return 2*int(table) + int(math.Float64bits(weight)>>63)
}

// signedTablesInUse marks each signedTable that some edge has.
func signedTablesInUse(m *mrf.Model) []bool {
	used := make([]bool, 2*len(m.Tables()))
	for _, stencil := range m.Stencils() {
		for _, bond := range stencil.Bonds {
			for _, weight := range [...]float64{bond.Range.Low, bond.Range.High} {
				if weight != 0 {
					used[signedTable(bond.Table, weight)] = true
				}
			}
		}
	}
	listed := m.ListedEdges()
	for e, table := range listed.Table {
		used[signedTable(table, listed.Weight[e])] = true
	}
	return used
}

// costs is a table times the sign of a weight.
type costs struct {
	*mrf.Table
	sign float64
}

func costsOf(m *mrf.Model, signed int) costs {
	return costs{&m.Tables()[signed/2], float64(1 - 2*(signed%2))}
}

func (c costs) at(a, b int32) float64 { return c.sign * c.At(a, b) }

func isFinite(cost float64) bool { return cost <= math.MaxFloat64 }
