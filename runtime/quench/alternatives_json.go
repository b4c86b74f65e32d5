package quench

// Alternatives in a stored result, a replay and a notebook's record. Their keys are absent unless they were asked for,
// so they need no new format.

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/record"
)

type storedAlternatives struct {
	SolutionsProved   *bool                      `json:"solutions_proved,omitempty"`
	MinMarginalsExact *bool                      `json:"min_marginals_exact,omitempty"`
	Solutions         []storedSolution           `json:"solutions,omitzero"`
	MinMarginals      map[string]json.RawMessage `json:"min_marginals,omitzero"`
}

type storedSolution struct {
	Energy  finite                     `json:"energy"`
	Terms   map[string]finite          `json:"terms"`
	Reports map[string]finite          `json:"reports"`
	Named   namedLabels                `json:"named,omitempty"`
	Labels  map[string]json.RawMessage `json:"labels,omitzero"`
}

// storedAlternatives leaves out whatever grows with the model, if it is to have no labels.
func (r *Result) storedAlternatives(labels bool) (s storedAlternatives) {
	if r.Solutions != nil {
		s.Solutions, s.SolutionsProved = []storedSolution{}, &r.SolutionsProved
	}
	for _, solution := range r.Solutions {
		whole := solution.stored(labels, "")
		s.Solutions = append(s.Solutions, storedSolution{whole.Energy, whole.Terms, whole.Reports, whole.Named, whole.Labels})
	}
	if r.HasMinMarginals() {
		s.MinMarginalsExact = &r.MinMarginalsExact
	}
	if r.HasMinMarginals() && labels {
		s.MinMarginals = map[string]json.RawMessage{}
		for i, values := range r.minMarginals {
			s.MinMarginals[r.variables[i].Name] = appendNumbers(nil, values.Data, values.Shape)
		}
	}
	return s
}

// loadAlternatives follows the loading of everything else.
func (r *Result) loadAlternatives(s storedResult) error {
	if s.Solutions != nil {
		r.Solutions, r.SolutionsProved = []*Result{}, s.SolutionsProved != nil && *s.SolutionsProved
	}
	for place, stored := range s.Solutions {
		own := s
		own.storedAlternatives, own.Terms, own.Reports, own.Named, own.Labels = storedAlternatives{}, stored.Terms, stored.Reports, stored.Named, stored.Labels
		var read Result
		if err := read.load(own, nil); err != nil {
			return fmt.Errorf("solution %d: %w", place+1, err)
		}
		listed := r.solution(place, stored.Energy.or(math.Inf(1)))
		listed.Terms, listed.Reports, listed.order = read.Terms, read.Reports, read.order
		listed.Labels, listed.variables, listed.positions, listed.namedByFile = read.Labels, read.variables, read.positions, read.namedByFile
		if listed.origin != nil {
			listed.origin.Labels = hashLabels(listed.Labels)
		}
		r.Solutions = append(r.Solutions, listed)
	}
	r.MinMarginalsExact = s.MinMarginalsExact != nil && *s.MinMarginalsExact
	if s.MinMarginals == nil || s.Labels == nil {
		return nil
	}
	// Null is a label that no labeling has. But where the solve has no bound, it may be one of which nothing is known.
	null := math.Inf(1)
	if math.IsInf(r.Bound, -1) {
		null = r.Bound
	}
	r.minMarginals = []Array{}
	for _, v := range r.variables {
		values, err := readByLabel(s.MinMarginals[v.Name], v.Sites(), null)
		if err != nil {
			return fmt.Errorf("the min-marginals of %s: %w", v.Name, err)
		}
		r.minMarginals = append(r.minMarginals, values)
	}
	return nil
}

// checkRepeated reports where a repeated run's alternatives are not the stored ones.
func (r *Result) checkRepeated(stored *Result) error {
	isSame := func(a, b *Result) bool {
		return a.Energy == b.Energy && (b.Labels == nil || slices.Equal(a.Labels, b.Labels))
	}
	if !slices.EqualFunc(r.Solutions, stored.Solutions, isSame) || r.SolutionsProved != stored.SolutionsProved {
		return errors.New("the same inputs gave other solutions than are stored")
	}
	isSameNumber := func(a, b float64) bool { return a == b || isNotFinite(a) && isNotFinite(b) }
	isSameArray := func(a, b Array) bool { return slices.EqualFunc(a.Data, b.Data, isSameNumber) }
	if stored.HasMinMarginals() && !slices.EqualFunc(r.minMarginals, stored.minMarginals, isSameArray) || r.MinMarginalsExact != stored.MinMarginalsExact {
		return errors.New("the same inputs gave other min-marginals than are stored")
	}
	return nil
}

// rescoreSolutions checks the energy of each stored solution, and gives the result the list. Its proof is not checked.
func (r replay) rescoreSolutions(instance *Instance, result *Result) error {
	for place, stored := range r.stored.Solutions {
		scored, err := instance.Evaluate(stored)
		if err != nil {
			return fmt.Errorf("solution %d does not fit the model: %w", place+1, err)
		}
		if size := scored.termSize(); record.Exceeds(scored.Energy, stored.Energy, size) || record.Exceeds(stored.Energy, scored.Energy, size) {
			return fmt.Errorf("solution %d has the energy %v, but %s stored %v", place+1, scored.Energy, r.author(), stored.Energy)
		}
		scored.Solver = stored.Solver
		result.Solutions = append(result.Solutions, scored)
	}
	if r.stored.HasMinMarginals() {
		result.Notes = append(result.Notes, "the stored min-marginals were not checked, and are left out")
	}
	return nil
}

func (r *Result) recordOfSolutions() *record.Solutions {
	if r.Solutions == nil {
		return nil
	}
	summary := record.Solutions{Count: len(r.Solutions), Proved: r.SolutionsProved}
	var hashes strings.Builder
	for _, solution := range r.Solutions {
		summary.Last = record.Number(solution.Energy)
		hashes.WriteString(shortHashOfLabels(solution.Labels))
	}
	summary.Labels = shortened(hashText(hashes.String()))
	return &summary
}

func (r *Result) recordOfMinMarginals() *record.MinMarginals {
	if !r.HasMinMarginals() {
		return nil
	}
	summary := record.MinMarginals{Exact: r.MinMarginalsExact}
	for _, values := range r.minMarginals {
		for _, value := range values.Data {
			if !isNotFinite(value) {
				summary.Finite++
				summary.Size += record.Number(math.Abs(value))
			}
		}
	}
	return &summary
}
