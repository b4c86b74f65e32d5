package notebook

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/quench-mrf/quench/internal/record"
	"github.com/quench-mrf/quench/runtime"
)

// Options says how to run a notebook.
type Options struct {
	Parameters []Parameter
	// Check repeats each stored solve, and fails if the stored outputs are no longer true of the cells.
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
	count, check := 0, newChecker(f.name)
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
			check.cell(name, stored[i], solves)
		}
	}
	if options.Check {
		return check.finish(options.Stdout)
	}
	return nil
}

// takeOutputs empties the code cells. For a check, it returns the solves that each had stored.
func (f *File) takeOutputs(check bool) (stored [][]record.Solve, err error) {
	stored = make([][]record.Solve, len(f.cells))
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
