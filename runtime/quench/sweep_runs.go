package quench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/atomicfile"
	"github.com/quench-mrf/quench/runtime/display"
	"github.com/quench-mrf/quench/runtime/quench/internal/journal"
	"github.com/quench-mrf/quench/runtime/quench/internal/summary"
)

// maxFailures is the most different failures that a sweep's error spells out.
const maxFailures = 20

// Runs is what a sweep found. It holds a few figures of each run, and reads the rest from the journal on demand.
type Runs struct {
	Total    int // the runs of the experiment
	Finished int
	Reused   int // of those finished, the ones that the journal had already
	Failed   int

	summary summary.Summary
	journal *journal.Journal
	numbers map[string]int // of each run's key
	grid    *grid
	dir     string
	folder  string // the journal's
}

// Run is a finished run of a sweep.
type Run struct {
	File     string // the model's path, or else its name
	Instance int    // its index in Experiment.Instances
	*Result
}

// All returns the finished runs, ordered by model, instance, varied params, solver and seed.
// They have labels only if the experiment asked for them.
func (r *Runs) All() ([]Run, error) {
	all := make([]Run, r.grid.size())
	err := r.read(func(number int, result *Result) {
		at := r.grid.at(number)
		all[number] = Run{r.grid.sources[at.source].name, at.instance, result}
	})
	return slices.DeleteFunc(all, func(run Run) bool { return run.Result == nil }), err
}

// read visits the journal's results that belong to this sweep.
func (r *Runs) read(visit func(number int, result *Result)) error {
	return r.journal.Each(func(key string, line []byte) error {
		number, ours := r.numbers[key]
		if !ours {
			return nil
		}
		result := new(Result)
		if err := result.UnmarshalJSON(line); err != nil {
			return err
		}
		if !slices.Contains([]string{"optimal", "feasible", "infeasible", "unknown"}, result.Status) {
			return fmt.Errorf("%.40q is not a status", result.Status)
		}
		result.dir = r.dir
		result.origin.readFrom(r.folder)
		if result.Labels != nil || !r.grid.labels {
			visit(number, result)
		}
		return nil
	})
}

// collect reads back what the journal has of the sweep.
func (s *sweep) collect() (*Runs, error) {
	r := &Runs{Reused: int(s.reused.Load()), journal: s.journal, numbers: map[string]int{}, grid: s.grid, dir: s.host.Dir, folder: s.keys.base}
	for number, run := range s.runs {
		if _, twice := r.numbers[run.key]; !twice && run.key != "" {
			r.numbers[run.key] = number
		}
	}
	finished := map[int]summary.Run{}
	err := r.read(func(number int, result *Result) { finished[number] = summarise(result) })
	if err = cmp.Or(err, s.journal.Sync()); err != nil {
		return nil, cmp.Or(context.Cause(s.ctx), err)
	}
	for _, a := range s.axes {
		if !a.isData {
			r.summary.Params = append(r.summary.Params, a.name)
		}
	}
	var failed []int
	for number, run := range s.runs {
		figures, found := finished[number]
		switch {
		case found:
			r.Finished++
		case run.err != nil:
			figures.Failed, failed = true, append(failed, number)
		case run.key != "" && r.numbers[run.key] != number:
			continue
		}
		if r.Total++; found || figures.Failed {
			r.summary.Runs = append(r.summary.Runs, s.situate(figures, number))
		}
	}
	r.Failed = len(failed)
	return r, errors.Join(s.failures(failed, r.Total), context.Cause(s.ctx))
}

func summarise(r *Result) summary.Run {
	trace := append(displayTrace(r.Trace), display.Point{Seconds: r.Seconds.Solve, Energy: r.Energy})
	if r.Status == "infeasible" || r.Status == "unknown" {
		trace = nil
	}
	return summary.Run{
		Energy: r.Energy, Proved: r.Status == "optimal" || r.Status == "infeasible", Seconds: r.Seconds.Solve,
		Reports: r.Reports, Trace: summary.Thinned(trace),
	}
}

// situate tells a run's figures where in the sweep they belong.
func (s *sweep) situate(figures summary.Run, number int) summary.Run {
	at := s.at(number)
	figures.Problem, figures.Trial, figures.Solver = at.problem, at.trial, s.solverName(number)
	s.eachAxis(at.setting, func(a axis, index int) {
		if !a.isData {
			figures.Setting = append(figures.Setting, a.texts[index])
		}
	})
	return figures
}

func (s *sweep) solverName(number int) string {
	if name := s.runs[number].solver; name != "" {
		return name
	}
	if tree, _ := parseSolver(s.solvers[s.at(number).solver]); tree != nil { // checked when the sweep began
		return tree.String()
	}
	return DefaultSolver
}

// failures reports each different failure once, at the first run that met it.
func (s *sweep) failures(failed []int, total int) error {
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

// String counts the runs in one line.
func (r *Runs) String() string {
	text := fmt.Sprintf("%d of %d runs finished", r.Finished, r.Total)
	if r.Reused > 0 {
		text += fmt.Sprintf(", %d of them earlier", r.Reused)
	}
	if r.Failed > 0 {
		text += fmt.Sprintf(", %d failed", r.Failed)
	}
	return text
}

// Table has a row for each solver and each setting of the varied params: the mean energy and seconds, the shares of runs
// that found the sweep's best energy and that proved their result, and the mean of each report.
func (r *Runs) Table() Table { return r.summary.Table(false) }

// Anytime plots each solver's mean gap to the best energy against time.
func (r *Runs) Anytime() Plot { return r.summary.Anytime() }

// Profile plots the share of each solver's runs that reach the best energy within a multiple of the fastest one's time.
func (r *Runs) Profile() Plot { return r.summary.Profile() }

// Display shows the table and both plots.
func (r *Runs) Display() (display.Bundle, error) {
	table, err := r.Table().Display()
	plots, plotErr := Row{{Value: r.Anytime()}, {Value: r.Profile()}}.Display()
	return display.Bundle{
		display.MIMEText: table.Text() + "\n" + r.String(),
		display.MIMEHTML: table.HTML() + "<div>" + r.String() + "</div>" + plots.HTML(),
	}, cmp.Or(err, plotErr)
}

// Format writes the table as text, markdown, latex or csv. CSV has every digit.
func (r *Runs) Format(format string) (string, error) {
	switch format {
	case "text":
		return r.Table().Text(), nil
	case "markdown":
		return r.Table().Markdown(), nil
	case "latex":
		return r.Table().LaTeX(), nil
	case "csv":
		return r.summary.Table(true).CSV(), nil
	}
	return "", fmt.Errorf("a summary is written as text, markdown, latex or csv, not %s", format)
}

// SummaryFormat returns the format that Runs.Save writes to a path.
func SummaryFormat(path string) (string, error) {
	formats := map[string]string{".txt": "text", ".md": "markdown", ".tex": "latex", ".csv": "csv"}
	if format, found := formats[strings.ToLower(filepath.Ext(path))]; found {
		return format, nil
	}
	return "", fmt.Errorf("%s: a summary is saved as .txt, .md, .tex or .csv", path)
}

// Save writes the table to a .txt, .md, .tex or .csv file, replacing it atomically.
func (r *Runs) Save(path string) error {
	format, err := SummaryFormat(path)
	if err != nil {
		return err
	}
	text, _ := r.Format(format)
	return atomicfile.WriteFile(resolve(r.dir, path), []byte(text))
}

// SavePlots writes the anytime plot and the performance profile as SVG. It skips an empty path.
func (r *Runs) SavePlots(anytime, profile string) error {
	save := func(path string, plot func() Plot) error {
		if path == "" {
			return nil
		}
		bundle, err := plot().Display()
		if err != nil {
			return err
		}
		return atomicfile.WriteFile(resolve(r.dir, path), []byte(bundle[display.MIMESVG]))
	}
	return errors.Join(save(anytime, r.Anytime), save(profile, r.Profile))
}
