package notebook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/runtime"
)

// Options says how to run a notebook.
type Options struct {
	Parameters []Parameter
	// Check replays each stored solve by its steps, and fails if an energy or a labeling differs.
	Check bool
	// Stdout and Stderr take the plain text of the outputs as they come.
	Stdout, Stderr io.Writer
}

// CellError is the failure of a notebook that has begun to run. The file then holds the outputs up to it.
type CellError struct{ error }

func (e CellError) Unwrap() error { return e.error }

// Run runs the code cells in order, in a fresh state, and replaces their outputs. It stops at the first that fails.
// Cells' paths start at the working directory, which should be Dir.
func (f *File) Run(ctx context.Context, options Options) error {
	if err := f.claim(); err != nil {
		return err
	}
	injected, declared := -1, false
	if len(options.Parameters) > 0 {
		injected, declared = f.makeRoom()
	}
	stored, err := f.takeOutputs(options.Check)
	if err != nil {
		return err
	}
	state := runtime.New()
	defer state.Close()
	count, checked := 0, 0
	var differences []error
	for i, c := range f.cells {
		if i == injected {
			if err := f.inject(c, declared, options.Parameters, state.Scope()); err != nil {
				return err
			}
		}
		if c.kind() != "code" || strings.TrimSpace(c.source()) == "" || c.tagged("skip-execution") {
			continue
		}
		count++
		name := fmt.Sprintf("In[%d]", count)
		front := &recorder{stdout: options.Stdout, stderr: options.Stderr}
		state.Replay(stored[i])
		value, err := state.Execute(ctx, name, c.source(), front)
		c["execution_count"], c["outputs"] = count, front.finish(count, value, err)
		if ctx.Err() != nil {
			return CellError{fmt.Errorf("%s: interrupted in cell %s", f.name, name)}
		}
		if err != nil {
			if !c.tagged("raises-exception") {
				return CellError{fmt.Errorf("%s: cell %s failed:\n%w", f.name, name, err)}
			}
			fmt.Fprintln(options.Stdout, err)
		}
		if options.Check {
			solves, _ := c.solves() // just written
			if difference := compare(stored[i], solves); difference != "" {
				differences = append(differences, fmt.Errorf("%s: cell %s %s", f.name, name, difference))
			}
			checked += len(solves)
		}
	}
	if differences != nil {
		return CellError{errors.Join(differences...)}
	}
	if options.Check {
		fmt.Fprintf(options.Stdout, "%s: every solve repeats its stored energy and labeling (%d checked)\n", f.name, checked)
	}
	return nil
}

// takeOutputs empties the code cells. For a check, it returns the solves that each had stored.
func (f *File) takeOutputs(check bool) (stored [][]runtime.Solve, err error) {
	stored = make([][]runtime.Solve, len(f.cells))
	for i, c := range f.cells {
		if c.kind() != "code" {
			continue
		}
		if check {
			if stored[i], err = c.solves(); err != nil {
				return nil, fmt.Errorf("%s: cell %d: %w", f.name, i+1, err)
			}
		}
		c["execution_count"], c["outputs"] = nil, []any{}
		delete(child(c, "metadata"), "execution") // the times of an earlier run
	}
	return stored, nil
}

func (c cell) solves() ([]runtime.Solve, error) {
	var record strings.Builder
	for _, output := range c.outputs() {
		record.WriteString(toBundle(output["data"])[runtime.SolvesMIME])
	}
	return runtime.ParseSolves(record.String())
}

// compare says how a cell's solves differ from the stored ones, or returns "".
func compare(stored, found []runtime.Solve) string {
	if len(stored) == 0 && len(found) > 0 {
		return "solves a model, but has no stored result to check; run the notebook and save its outputs first"
	}
	if len(stored) != len(found) {
		return fmt.Sprintf("has %d stored solves, but now runs %d", len(stored), len(found))
	}
	if slices.ContainsFunc(slices.Concat(stored, found), func(s runtime.Solve) bool { return s.Overlapped }) {
		for _, solves := range [][]runtime.Solve{stored, found} {
			slices.SortFunc(solves, func(a, b runtime.Solve) int { return strings.Compare(a.Labels+a.Energy, b.Labels+b.Energy) })
		}
	}
	for i, was := range stored {
		now := found[i]
		which := fmt.Sprintf("differs in solve %d (%s with %s)", i+1, now.Model, now.Solver)
		if !sameEnergy(was.Energy, now.Energy) {
			return fmt.Sprintf("%s: the energy is %s, but %s is stored", which, now.Energy, was.Energy)
		}
		if was.Labels != now.Labels {
			return fmt.Sprintf("%s: the energy is still %s, but the labeling is another", which, now.Energy)
		}
	}
	return ""
}

// sameEnergy allows for the last digits, in which exp and log differ between processors.
func sameEnergy(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && (x == y || math.Abs(x-y) <= 1e-12*min(math.Abs(x), math.Abs(y)))
}
