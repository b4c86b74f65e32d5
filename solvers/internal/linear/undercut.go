package linear

// Where only a few variables cost anything, as with a schedule's length, or constraints far outnumber the variables, a model is
// mostly logic. Clause learning then minimises it: it asks again and again for a labeling that beats the best, until there is none.
//
// Invariant: what is learnt under one limit holds under every lower one.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/linear/internal/sat"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// charge is what a label costs above its variable's cheapest.
type charge struct {
	variable, label int32
	amount          int64
}

// fewCharges returns the charges of a model in which nothing else costs, if they are whole and few. Otherwise it returns nil.
func fewCharges(m *mrf.Model) (charges []charge) {
	const mostCharges, variablesPerCharged, largest = 2000, 4, 1 << 40
	charged := 0
	for v := range int32(m.NumVariables()) {
		least, before := slices.Min(m.Unary(v)), len(charges)
		for label, cost := range m.Unary(v) {
			if isForbidden(cost) {
				continue
			}
			if cost != math.Floor(cost) || math.Abs(cost) > largest || len(charges) > mostCharges {
				return nil
			}
			if cost > least {
				charges = append(charges, charge{v, int32(label), int64(cost - least)})
			}
		}
		charged += min(len(charges)-before, 1)
	}
	isLogic := variablesPerCharged*charged <= m.NumVariables() || IsTightlyConstrained(m)
	if !isLogic || !factorsOnlyForbid(m) {
		return nil
	}
	return charges
}

func factorsOnlyForbid(m *mrf.Model) bool {
	tableCosts := func(t mrf.Table) bool { return !onlyForbids(t.Costs()) }
	cliqueCosts := func(p mrf.Potential) bool {
		if p.IsTable() {
			return !onlyForbids(p.Values)
		}
		return !isWalls(&p)
	}
	return !slices.ContainsFunc(m.Tables(), tableCosts) && !m.HasPotential(cliqueCosts)
}

// IsPuzzle reports whether a model is not binary, and has only constraints and at most a few charges. Clause learning alone
// can then find and prove its optimum.
func IsPuzzle(m *mrf.Model) bool {
	if m.IsBinary() || !m.HasInf() {
		return false
	}
	for v := range int32(m.NumVariables()) {
		if !onlyForbids(m.Unary(v)) {
			return fewCharges(m) != nil
		}
	}
	return factorsOnlyForbid(m)
}

// IsTightlyConstrained reports whether a model has several cliques for each variable. If those are constraints, few labelings are feasible.
func IsTightlyConstrained(m *mrf.Model) bool {
	const cliquesPerVariable = 3
	return m.NumCliques() >= cliquesPerVariable*m.NumVariables()
}

// undercut requires a solution to have lower charges than a labeling.
func (f *formula) undercut(charges []charge, labels []int32) {
	total := int64(0)
	f.terms = f.terms[:0]
	for _, c := range charges {
		f.terms = append(f.terms, sat.Term{Literal: f.literals[f.system.First[c.variable]+c.label], Amount: c.amount})
		if labels[c.variable] == c.label {
			total += c.amount
		}
	}
	f.Restrict(f.terms, total-1)
}
