package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/quench-mrf/quench/runtime/quench/internal/summary"
)

// maxFailures is the most different failures that a sweep's error spells out.
const maxFailures = 20

// Figures is what a sweep keeps in memory of a finished run.
type Figures struct {
	summary.Run
	Labeled bool     // its line has the labeling
	Release string   // that made it
	Facts   []string // the value of each of Grid.By, or "" where it has none
}

// Outcome is what the journal has of a sweep.
type Outcome struct {
	Total, Finished, Reused, Failed int

	Releases map[string]int // how many runs each made
	Summary  summary.Summary

	sweep   *Sweep
	numbers map[string]int // of each run's key
}

// Each visits the lines that belong to the sweep, in the journal's order. Number is the run's place in the grid's.
func (o *Outcome) Each(visit func(number, source, instance int, line []byte) error) error {
	return o.sweep.journal.Each(func(key string, line []byte) error {
		number, ours := o.numbers[key]
		if !ours {
			return nil
		}
		at := o.sweep.at(number)
		return visit(number, at.source, at.instance, line)
	})
}

// collect reads back what the journal has of the sweep.
func (s *Sweep) collect() (*Outcome, error) {
	o := &Outcome{Reused: int(s.reused.Load()), Releases: map[string]int{}, sweep: s, numbers: map[string]int{}}
	for number, run := range s.runs {
		if _, twice := o.numbers[run.key]; !twice && run.key != "" {
			o.numbers[run.key] = number
		}
	}
	finished, facts := map[int]Figures{}, map[int][]string{}
	err := o.Each(func(number, source, _ int, line []byte) error {
		figures, err := s.lab.Read(source, line)
		if err == nil && (figures.Labeled || !s.Labels) {
			finished[number], facts[s.at(number).problem] = figures, figures.Facts
		}
		return err
	})
	if err = cmp.Or(err, s.journal.Sync()); err != nil {
		return nil, cmp.Or(context.Cause(s.ctx), err)
	}
	var failed []int
	for number, run := range s.runs {
		figures, found := finished[number]
		switch {
		case found:
			o.Finished++
			o.Releases[figures.Release]++
		case run.err != nil:
			figures.Failed, figures.Facts = true, facts[s.at(number).problem]
			failed = append(failed, number)
		case run.key != "" && o.numbers[run.key] != number:
			continue
		}
		o.Total++
		if found || figures.Failed {
			o.Summary.Runs = append(o.Summary.Runs, s.situate(figures, number))
		}
	}
	o.Failed, o.Summary.Params = len(failed), s.columns()
	slices.SortStableFunc(o.Summary.Runs, func(a, b summary.Run) int {
		return slices.CompareFunc(a.Setting[:len(s.By)], b.Setting[:len(s.By)], compareFacts)
	})
	return o, errors.Join(s.failures(failed, o.Total), context.Cause(s.ctx))
}

// compareFacts puts sizes in their order, in which 10 follows 9.
func compareFacts(a, b string) int {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	switch {
	case errX == nil && errY == nil:
		return cmp.Compare(x, y)
	case errX == nil:
		return -1
	case errY == nil:
		return 1
	}
	return cmp.Compare(a, b)
}

// columns names what tells the rows of the summary apart, beside the solver.
func (g *Grid) columns() []string {
	names := slices.Clone(g.By)
	for _, a := range g.Axes {
		if !a.Averaged {
			names = append(names, a.Name)
		}
	}
	return names
}

// situate tells a run's figures where in the sweep they belong.
func (s *Sweep) situate(figures Figures, number int) summary.Run {
	at, run := s.at(number), figures.Run
	run.Problem, run.Trial, run.Solver = at.problem, at.trial, s.solverName(number)
	run.Setting = slices.Repeat([]string{"-"}, len(s.By))
	for i, fact := range figures.Facts {
		run.Setting[i] = cmp.Or(fact, "-")
	}
	s.eachAxis(at.setting, func(a Axis, index int) {
		if !a.Averaged {
			run.Setting = append(run.Setting, a.Texts[index])
		}
	})
	return run
}

func (s *Sweep) solverName(number int) string {
	return cmp.Or(s.runs[number].solver, s.Solvers[s.at(number).solver])
}

// failures reports each different failure once, at the first run that met it.
func (s *Sweep) failures(failed []int, total int) error {
	if len(failed) == 0 {
		return nil
	}
	type cause struct {
		source  int
		message string
	}
	causeOf := func(number int) cause { return cause{s.at(number).source, s.runs[number].err.Error()} }
	counts, firsts := map[cause]int{}, []int{}
	for _, number := range failed {
		if counts[causeOf(number)]++; counts[causeOf(number)] == 1 {
			firsts = append(firsts, number)
		}
	}
	errs := []error{fmt.Errorf("%d of %d runs failed; the same sweep will try them again", len(failed), total)}
	for _, number := range firsts[:min(len(firsts), maxFailures)] {
		where := s.describe(s.at(number)) + ", " + s.solverName(number)
		if others := counts[causeOf(number)] - 1; others > 0 {
			where += fmt.Sprintf(" (and %d more)", others)
		}
		errs = append(errs, fmt.Errorf("%s: %w", where, s.runs[number].err))
	}
	if len(firsts) > maxFailures {
		errs = append(errs, fmt.Errorf("and %d other failures", len(firsts)-maxFailures))
	}
	return errors.Join(errs...)
}
