package quench

// What a result says where it has no feasible labeling.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/solvers"
	"github.com/quench-mrf/quench/solvers/auto"
	"github.com/quench-mrf/quench/solvers/conflict"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Violation is a constraint that a labeling breaks: its term, where, and by how much.
type Violation = dsl.Violation

// Requirement is a constraint in a conflict. At is as in a Violation, and is empty for a whole term.
type Requirement struct {
	Term string `json:"term"`
	At   string `json:"at"`
}

const (
	// mostViolations is how many a result lists for each term, or for a model file.
	mostViolations = 100
	// mostOfOneTerm is how many of a term's constraints a conflict names one by one.
	mostOfOneTerm = 12
	// largestConflict is the most requirements that are worth reading.
	largestConflict = 60
	// fixedTerm stands for evidence, and for Fix.
	fixedTerm = "fixed"
)

// listViolations fills in what a labeling breaks. The model is the instance's own, or that with evidence.
func (in *Instance) listViolations(ctx context.Context, r *Result, model *MRF, score dsl.Score) error {
	if !math.IsInf(r.Energy, 1) {
		return nil
	}
	total := 0
	if compiled, ok := in.compiled.(*dsl.Compiled); ok {
		var err error
		if r.Violations, total, err = compiled.Violations(ctx, r.positions, score, mostViolations); err != nil {
			return err
		}
	} else {
		own := in.compiled.MRF()
		conflict.Broken(own, r.positions, func(f conflict.Factor, by float64) bool {
			if total++; total <= mostViolations {
				r.Violations = append(r.Violations, Violation{Term: f.Term(own), At: f.Place(own), By: by})
			}
			return true
		})
	}
	if total > len(r.Violations) {
		r.Notes = append(r.Notes, fmt.Sprintf("the labeling has %d violations, of which %d are listed", total, len(r.Violations)))
	}
	for v, label := range r.positions {
		if model.Unary(int32(v))[label] != in.compiled.MRF().Unary(int32(v))[label] {
			r.Violations = append(r.Violations, Violation{Term: fixedTerm, At: model.VariableName(int32(v)), By: 1})
		}
	}
	return nil
}

// findConflict returns a few requirements that are proved to conflict, or nil. It keeps within the solve's time limit.
func (in *Instance) findConflict(ctx context.Context, model *MRF, found *mrf.Result, settings mrf.Settings) []Requirement {
	if settings.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, settings.Time-time.Duration(found.Seconds*float64(time.Second)))
		defer cancel()
	}
	var terms []string
	byTerm := map[string][]conflict.Factor{}
	for _, factor := range conflict.Find(ctx, model, solvers.WithinMemory(auto.Solver{}), found.Steps, settings.Threads) {
		for _, term := range in.termsOf(model, factor) {
			if byTerm[term] == nil {
				terms = append(terms, term)
			}
			byTerm[term] = append(byTerm[term], factor)
		}
	}
	var list []Requirement
	for _, term := range terms {
		var places []string
		for _, factor := range byTerm[term][:min(len(byTerm[term]), mostOfOneTerm+1)] {
			places = append(places, in.placesOf(model, factor)...)
		}
		if places = slices.Compact(places); len(places) > mostOfOneTerm || len(byTerm[term]) > mostOfOneTerm {
			places = []string{""}
		}
		for _, at := range places {
			list = append(list, Requirement{term, at})
		}
	}
	if len(list) > largestConflict {
		return nil
	}
	return list
}

// termsOf returns the terms behind a factor. A model adds up the unary costs, and the constants, of several.
func (in *Instance) termsOf(model *MRF, factor conflict.Factor) (terms []string) {
	compiled, isCompiled := in.compiled.(*dsl.Compiled)
	switch {
	case isCompiled && factor.Kind == conflict.Constant:
		return compiled.TermsForbidding(-1)
	case factor.Kind != conflict.Unary:
		return []string{factor.Term(model)}
	}
	own := in.compiled.MRF().Unary(factor.Index)
	if isCompiled {
		terms = compiled.TermsForbidding(factor.Index)
	} else if slices.Contains(own, math.Inf(1)) {
		terms = []string{factor.Term(model)}
	}
	if !slices.Equal(own, model.Unary(factor.Index)) {
		terms = append(terms, fixedTerm)
	}
	return terms
}

func (in *Instance) placesOf(model *MRF, factor conflict.Factor) []string {
	if compiled, ok := in.compiled.(*dsl.Compiled); ok && factor.Kind == conflict.Clique && model.NumCliques() == compiled.MRF().NumCliques() {
		if bindings := compiled.BindingsOf(factor.Index); bindings != nil {
			return bindings
		}
	}
	return []string{factor.Place(model)}
}
