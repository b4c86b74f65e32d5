package mrf

import (
	"cmp"
	"slices"
)

// Assumption is what a bound that comes from submodularity rests on, where a Go function is too large to check.
type Assumption struct {
	Term string // "" where everything was checked
	// Promised says that the model's author vouches for every such term. Without that, no such bound is a proof.
	Promised bool
}

// Assumes returns the term of a binary model that CheckSubmodular could only sample. One without a promise comes first.
func (m *Model) Assumes() (assumption Assumption) {
	if !slices.ContainsFunc(m.potentials, func(p Potential) bool { return p.CallsFunction() }) {
		return assumption
	}
	var view CliqueView
	for c := range int32(m.NumCliques()) {
		potential := &m.potentials[m.cliques.records[c].potential]
		if !potential.CallsFunction() {
			continue
		}
		view.Reset(m, c)
		if len(view.Variables) <= MaxEnumeratedFunction {
			continue
		}
		name := cmp.Or(potential.Name, "with no name")
		if !m.KeepsPromise(c) {
			return Assumption{Term: name}
		}
		assumption = Assumption{cmp.Or(assumption.Term, name), true}
	}
	return assumption
}

// KeepsPromise reports whether clique c of a binary model is submodular if its potential's promise is true. That takes a
// positive weight, and members that label 1 either all turns on or all turns off.
func (m *Model) KeepsPromise(c int32) bool {
	clique := m.Clique(c)
	if !m.potentials[clique.Potential].Promised || clique.Weight < 0 {
		return false
	}
	var rises, falls bool
	for position, v := range clique.Members {
		first, _ := m.Contribution(&clique, position, 0)
		last, _ := m.Contribution(&clique, position, m.counts[v]-1)
		rises, falls = rises || first != 1 && last == 1, falls || first == 1 && last != 1
	}
	return !rises || !falls
}
