package notebook

// A check holds each solve of a run against the one that the notebook has stored.
//
// What this build stored must be repeated exactly. Another build takes other steps, so of its work only two things fail
// the check: a model that has changed, and a bound that contradicts an energy. All else is listed.

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/record"
	"github.com/quench-mrf/quench/runtime"
	"github.com/quench-mrf/quench/runtime/quench"
)

type checker struct {
	notebook string
	running  record.Build
	checked  int
	failures []error
	listed   []string
	authors  []string // the other builds

	// Once a solve has found another labeling, whatever the cells compute from it differs too. So from then on, a value
	// from Go is taken for the stored one only if it has the stored hash, or was in use before.
	diverged bool
	settled  map[string]bool // the values in use until then
}

func newChecker(notebook string) *checker {
	release := record.Build{Version: quench.Version()}.Release()
	return &checker{notebook: notebook, running: record.Running(release), settled: map[string]bool{}}
}

func (c cell) solves() (solves []record.Solve, err error) {
	for _, output := range c.outputs() {
		bundle := toBundle(output["data"])
		carried, err := record.ParseSolves(bundle[runtime.SolvesMIME])
		if err != nil {
			return nil, err
		}
		if len(carried) == 1 && !hasRequest(carried[0]) {
			recoverProof(&carried[0], bundle.Text())
		}
		solves = append(solves, carried...)
	}
	return solves, nil
}

// recoverProof gives a solve of 0.1.0, which stored no bound, the one that its result showed as a proof.
func recoverProof(solve *record.Solve, shown string) {
	const shownDigits = 1e-5
	var energy float64
	_, err := fmt.Sscanf(shown, "status: optimal, energy %g", &energy)
	if err == nil && record.Near(energy, float64(solve.Energy), shownDigits) && strings.Contains(shown, solve.Model+" with "+solve.Solver+",") {
		solve.Bound = new(solve.Energy)
	}
}

// cell compares the solves of one cell, and keeps the first failure.
func (c *checker) cell(name string, stored, found []record.Solve) {
	where := fmt.Sprintf("%s: cell %s", c.notebook, name)
	c.checked += len(found)
	byAnother := len(stored) > 0 && stored[0].Build != c.running // one run wrote all of a cell
	if byAnother && !slices.Contains(c.authors, stored[0].Beside(c.running)) {
		c.authors = append(c.authors, stored[0].Beside(c.running))
	}
	var failure error
	pairs := pairUp(stored, found)
	for i, now := range found {
		if pairs[i] == nil {
			continue
		}
		which := fmt.Sprintf("%s differs in solve %d (%s with %s)", where, i+1, now.Model, now.Solver)
		switch difference, fails := c.solve(*pairs[i], now); {
		case fails && failure == nil:
			failure = fmt.Errorf("%s: %s", which, difference)
		case !fails && difference != "":
			c.listed = append(c.listed, which+": "+difference)
		}
	}
	miscount := fmt.Sprintf("%s has %d stored solves, but now runs %d", where, len(stored), len(found))
	switch {
	case len(stored) == len(found):
	case byAnother || c.diverged: // a loop may run until its results settle
		c.listed = append(c.listed, miscount)
	case len(stored) == 0:
		failure = fmt.Errorf("%s solves a model, but has no stored result to check; run the notebook and save its outputs first", where)
	default:
		failure = errors.New(miscount)
	}
	if failure != nil {
		c.failures = append(c.failures, failure)
	}
}

// pairUp returns for each solve the stored one that is most like it, or nil. Those that are equally alike pair in order.
func pairUp(stored, found []record.Solve) []*record.Solve {
	pairs, taken := make([]*record.Solve, len(found)), make([]bool, len(stored))
	for _, key := range []func(record.Solve) string{
		func(s record.Solve) string { return fmt.Sprint(s.Model, s.Request, s.Labels) },
		func(s record.Solve) string { return fmt.Sprint(s.Model, s.Request) },
		func(s record.Solve) string { return s.Model + " " + s.Solver },
		func(record.Solve) string { return "" },
	} {
		waiting := map[string][]int{}
		for i, solve := range stored {
			if !taken[i] {
				waiting[key(solve)] = append(waiting[key(solve)], i)
			}
		}
		for i, solve := range found {
			if queue := waiting[key(solve)]; pairs[i] == nil && len(queue) > 0 {
				pairs[i], taken[queue[0]], waiting[key(solve)] = &stored[queue[0]], true, queue[1:]
			}
		}
	}
	return pairs
}

// solve says how a solve differs from the stored one, if it does, and whether that fails the check.
func (c *checker) solve(was, now record.Solve) (difference string, fails bool) {
	difference = firstDifference(was, now)
	if !c.diverged {
		for _, value := range now.Data {
			c.settled[value] = true
		}
	}
	mayFollow := c.mayFollowFromResults(was, now)
	c.diverged = c.diverged || was.Build != now.Build && was.Labels != now.Labels
	switch {
	case difference == "":
		return "", false
	case was.Build == now.Build:
		return difference, !mayFollow || changedSource(was, now) != ""
	case changedSource(was, now) != "":
		return changedSource(was, now), true
	case mayFollow:
		return difference + "; its data may come from an earlier solve that differs", false
	case was.Overlapped: // 0.1.0 stored nothing that tells which solve this was
		return difference, false
	case changedData(was, now) != "":
		return changedData(was, now), true
	}
	if was.Labels == now.Labels && !sameEnergy(was, now) {
		return fmt.Sprintf("the model has changed: the stored labeling has the energy %v, but %v is stored", now.Energy, was.Energy), true
	}
	if contradiction := record.Contradiction(was.Outcome(), now.Outcome(), now.Size); contradiction != "" {
		return contradiction, true
	}
	return difference, false
}

func sameEnergy(was, now record.Solve) bool {
	a, b := float64(was.Energy), float64(now.Energy)
	return !record.Exceeds(a, b, now.Size) && !record.Exceeds(b, a, now.Size)
}

func (c *checker) mayFollowFromResults(was, now record.Solve) bool {
	if !c.diverged {
		return false
	}
	for name, value := range now.Data {
		if value == record.Function || strings.HasPrefix(value, record.FromGo) && was.Data[name] != value && !c.settled[value] {
			return true
		}
	}
	return now.Source == "" // Go code built the model
}

// hasRequest is false for a solve that 0.1.0 stored.
func hasRequest(s record.Solve) bool { return s.Settings != "" }

func changedSource(was, now record.Solve) string {
	if was.Model != now.Model {
		return fmt.Sprintf("the model has changed: the stored one is %s", was.Model)
	}
	if hasRequest(was) && was.Source != now.Source {
		return "the model has changed since its outputs were stored"
	}
	return ""
}

func changedData(was, now record.Solve) string {
	names := slices.Concat(slices.Sorted(maps.Keys(now.Data)), slices.Sorted(maps.Keys(was.Data)))
	for _, name := range names {
		if hasRequest(was) && was.Data[name] != now.Data[name] {
			return fmt.Sprintf("the model has changed: it has other data for %s", name)
		}
	}
	return ""
}

// firstDifference names what a reader of the stored outputs would be misled about. Other data is no difference where it
// gives the same results, since its last digits depend on the processor.
func firstDifference(was, now record.Solve) string {
	switch {
	case changedSource(was, now) != "":
		return changedSource(was, now)
	case hasRequest(was) && was.Settings != now.Settings:
		return fmt.Sprintf("it now asks for %s, but the stored one had %s", now.Settings, was.Settings)
	case !near(was.Energy, now.Energy):
		return fmt.Sprintf("the energy is %v, but %v is stored", now.Energy, was.Energy)
	case was.Labels != now.Labels:
		return fmt.Sprintf("the energy is still %v, but the labeling is another", now.Energy)
	case was.Steps != now.Steps:
		return fmt.Sprintf("it takes %d steps, but %d are stored", now.Steps, was.Steps)
	case !hasRequest(was):
		return ""
	}
	if !near(record.Number(was.Outcome().Bound), record.Number(now.Outcome().Bound)) {
		return fmt.Sprintf("the bound is %v, but %v is stored", now.Outcome().Bound, was.Outcome().Bound)
	}
	for _, name := range slices.Sorted(maps.Keys(now.Reports)) {
		if stored, found := was.Reports[name]; !found || !near(stored, now.Reports[name]) {
			return fmt.Sprintf("the report %s is %v, but %v is stored", name, now.Reports[name], stored)
		}
	}
	return cmp.Or(changedSolutions(was.Solutions, now.Solutions), changedMinMarginals(was.MinMarginals, now.MinMarginals))
}

func near(a, b record.Number) bool {
	return record.Near(float64(a), float64(b), record.BetweenProcessors)
}

func changedSolutions(was, now *record.Solutions) string {
	switch {
	case was == nil || now == nil:
	case was.Count != now.Count:
		return fmt.Sprintf("it lists %d solutions, but %d are stored", now.Count, was.Count)
	case !near(was.Last, now.Last):
		return fmt.Sprintf("the last solution has the energy %v, but %v is stored", now.Last, was.Last)
	case was.Labels != now.Labels:
		return "it lists other solutions than are stored"
	case was.Proved != now.Proved:
		return fmt.Sprintf("solutions_proved is %v, but %v is stored", now.Proved, was.Proved)
	}
	return ""
}

func changedMinMarginals(was, now *record.MinMarginals) string {
	switch {
	case was == nil || now == nil:
	case was.Exact != now.Exact:
		return fmt.Sprintf("min_marginals_exact is %v, but %v is stored", now.Exact, was.Exact)
	case was.Finite != now.Finite || !near(was.Size, now.Size):
		return "it finds other min-marginals than are stored"
	}
	return ""
}

// finish prints the verdict, or returns the failures.
func (c *checker) finish(out io.Writer) error {
	for _, difference := range c.listed {
		fmt.Fprintln(out, difference)
	}
	switch {
	case c.failures != nil:
		return CellError{errors.Join(c.failures...)}
	case c.listed != nil:
		fmt.Fprintf(out, "%s: stored by %s, so the differences above are allowed: no model has changed, and no bound contradicts an energy (%d checked)\n",
			c.notebook, strings.Join(c.authors, " and "), c.checked)
	default:
		fmt.Fprintf(out, "%s: every solve repeats its stored energy and labeling (%d checked)\n", c.notebook, c.checked)
	}
	return nil
}
