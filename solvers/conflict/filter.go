package conflict

// A deletion filter (Chinneck and Dravnieks, "Locating minimal infeasible constraint sets in linear programs"). It drops
// whole terms, and then ever shorter runs of factors, wherever a solver proves that the rest still conflict.
//
// Invariant: the factors that are kept have been proved to conflict. So the filter may stop at any time.
// Finding k of n factors takes about k log n solves, and their steps are counted against a budget.

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// baseSteps is the budget beside what the first proof took. It is about a second's work.
	baseSteps = 2000
	// repeats is how many times over the filter may spend the steps of the first proof.
	repeats = 4
	// leastTrial is the fewest steps that one solve is given.
	leastTrial = 24
	// membersPerStep is how many members take about a step's time to build a model of, and to set a solver up for.
	membersPerStep = 2000
	// mostTerms is how many terms are worth a trial each.
	mostTerms = 32
)

type filter struct {
	ctx     context.Context
	model   *mrf.Model
	solver  mrf.Solver
	threads int
	budget  int // the steps that are left
	trial   int // the steps of one solve
	kept    []Factor
}

// Find returns factors that no labeling keeps together, given a model that was proved infeasible in so many steps. They are
// as few as its budget finds. It returns nil if the solver does not repeat the proof.
func Find(ctx context.Context, m *mrf.Model, solver mrf.Solver, steps, threads int) []Factor {
	if math.IsInf(m.Constant(), 1) {
		return []Factor{{Kind: Constant}}
	}
	if v := m.WithNoLabel(); v >= 0 {
		return []Factor{{Unary, v}}
	}
	if !mrf.Affords(m, 2*m.TableBytes()) {
		return nil
	}
	f := filter{ctx: ctx, model: m, solver: solver, threads: threads, budget: baseSteps + repeats*steps}
	f.trial = f.budget / 4
	hard, opaque := forbidding(m)
	if !f.keepIfProved(hard) && (opaque == nil || !f.keepIfProved(slices.Concat(hard, opaque))) {
		return nil
	}
	var terms []string
	for i := 0; i < len(f.kept) && len(terms) <= mostTerms; i++ {
		if term := f.kept[i].Term(m); !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	for i := 0; i < len(terms) && len(terms) <= mostTerms; i++ {
		f.keepIfProved(slices.DeleteFunc(slices.Clone(f.kept), func(factor Factor) bool { return factor.Term(m) == terms[i] }))
	}
	for run := len(f.kept); run > 1 && f.mayGoOn(); {
		run = (min(run, len(f.kept)) + 1) / 2
		// From the end, so that the first of several conflicts is the one that stays.
		for end := len(f.kept); end > 0 && f.mayGoOn(); end -= run {
			f.keepIfProved(slices.Concat(f.kept[:max(end-run, 0)], f.kept[end:]))
		}
	}
	return f.kept
}

func (f *filter) mayGoOn() bool { return f.budget > 0 && f.ctx.Err() == nil }

func (f *filter) keepIfProved(factors []Factor) bool {
	if len(factors) == 0 || !f.mayGoOn() {
		return false
	}
	m, members, err := only(f.model, factors)
	if err != nil {
		return false
	}
	f.budget -= members / membersPerStep
	result, err := f.solver.Solve(f.ctx, m, mrf.Settings{Steps: f.trial, Threads: f.threads})
	if err != nil {
		f.budget = 0
		return false
	}
	f.budget -= result.Steps
	if result.Status != mrf.Infeasible {
		return false
	}
	f.kept, f.trial = factors, max(leastTrial, 2*result.Steps)
	return true
}

func hasInf(costs []float64) bool { return slices.Contains(costs, math.Inf(1)) }

// forbidding returns the factors that forbid something, and those that are functions and so may.
func forbidding(m *mrf.Model) (hard, opaque []Factor) {
	for v := range int32(m.NumVariables()) {
		if hasInf(m.Unary(v)) {
			hard = append(hard, Factor{Unary, v})
		}
	}
	if slices.ContainsFunc(m.Tables(), func(t mrf.Table) bool { return t.HasInf }) {
		for e, table := range m.Edges().Table {
			if m.Tables()[table].HasInf {
				hard = append(hard, Factor{Edge, int32(e)})
			}
		}
	}
	isHard := make([]bool, len(m.Potentials()))
	for i, p := range m.Potentials() {
		isHard[i] = hasInf(p.Values) || slices.ContainsFunc(p.Curves, func(c mrf.Curve) bool { return c.Wall != nil || hasInf(c.Values) })
	}
	for c := range int32(m.NumCliques()) {
		p := m.PotentialOf(c)
		if isHard[m.Clique(c).Potential] {
			hard = append(hard, Factor{Clique, c})
		} else if p.CallsFunction() || slices.ContainsFunc(p.Curves, func(c mrf.Curve) bool { return c.Func != nil }) {
			opaque = append(opaque, Factor{Clique, c})
		}
	}
	return hard, opaque
}

// wall returns 0 for every cost but +Inf.
func wall(cost float64) float64 {
	if math.IsInf(cost, 1) {
		return cost
	}
	return 0
}

func walls(costs []float64) []float64 {
	costs = slices.Clone(costs)
	for i := range costs {
		costs[i] = wall(costs[i])
	}
	return costs
}

func wallsOf(p mrf.Potential) mrf.Potential {
	p.Values, p.Curves, p.Promised = walls(p.Values), slices.Clone(p.Curves), false
	if cost := p.Func; cost != nil {
		p.Func = func(on []bool) float64 { return wall(cost(on)) }
	}
	for i, curve := range p.Curves {
		if own := &p.Curves[i]; curve.Func == nil {
			own.Values, own.Scale = walls(curve.Values), math.Abs(curve.Scale)
		} else if curve.Wall == nil {
			*own = mrf.Curve{Scale: 1, Low: curve.Low, High: curve.High, HasLeast: true, Func: func(sum float64) float64 { return wall(curve.At(sum)) }}
		}
	}
	return p
}

// once returns the value for a key, which it makes the first time.
func once(known map[int32]int32, key int32, add func() int32) int32 {
	if _, isKnown := known[key]; !isKnown {
		known[key] = add()
	}
	return known[key]
}

// only returns what some factors forbid, as a model of their variables with no other cost. It also counts their members.
func only(m *mrf.Model, factors []Factor) (model *mrf.Model, members int, err error) {
	var counts []int32
	positions := map[int32]int32{}
	scopes := make([][]int32, len(factors))
	for i, factor := range factors {
		for _, v := range factor.variables(m) {
			scopes[i] = append(scopes[i], once(positions, v, func() int32 {
				counts = append(counts, m.LabelCounts()[v])
				return int32(len(counts) - 1)
			}))
		}
		members += len(scopes[i])
	}
	b := mrf.NewBuilder(counts)
	tables, potentials, labelMaps := map[int32]int32{}, map[int32]int32{}, map[int32]int32{}
	for i, factor := range factors {
		switch scope := scopes[i]; factor.Kind {
		case Unary:
			b.AddUnary(scope[0], walls(m.Unary(factor.Index)))
		case Edge:
			index := m.Edges().Table[factor.Index]
			b.AddEdge(scope[0], scope[1], once(tables, index, func() int32 { return addWalls(b, &m.Tables()[index]) }), 1)
		default:
			c := m.Clique(factor.Index)
			c.Members, c.Weight, c.Maps = scope, 1, slices.Clone(c.Maps)
			c.Potential = once(potentials, c.Potential, func() int32 { return b.AddPotential(wallsOf(*m.PotentialOf(factor.Index))) })
			for position, index := range c.Maps {
				c.Maps[position] = once(labelMaps, index, func() int32 { return b.AddLabelMap(m.LabelMaps()[index]) })
			}
			b.AddClique(c)
		}
	}
	model, err = b.Build()
	return model, members, err
}

func addWalls(b *mrf.Builder, t *mrf.Table) int32 {
	if t.IsPotts() {
		return b.AddPotts(t.Rows, t.Cols, wall(t.Same), wall(t.Apart))
	}
	costs := make([]float64, 0, int(t.Rows)*int(t.Cols))
	for row := range t.Rows {
		for column := range t.Cols {
			costs = append(costs, wall(t.At(row, column)))
		}
	}
	return b.AdoptTable(t.Rows, t.Cols, costs)
}
