package quench

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/quench-mrf/quench/internal/record"
	"github.com/quench-mrf/quench/runtime/data"
	"github.com/quench-mrf/quench/runtime/display"
)

// Host connects the API to the notebook or the command line that calls it. Programs need none: each function of this
// package that shares its name with a method calls that method on the zero Host. The callbacks are optional, and may
// be called from several goroutines.
type Host struct {
	// Dir is where relative paths start. Empty means the working directory.
	Dir string
	// Format is that of the file given to Load or SolveFile, such as "uai", where its name does not say. Empty means that it does.
	Format string
	// Context returns the context that interrupts the work now running.
	Context func() context.Context
	// Output shows a bundle, and ClearOutput removes what has been shown.
	Output      func(display.Bundle)
	ClearOutput func()
	// Watch is called when a solve turns out to be long, with its time limit or 0.
	// The solve then calls update a few times a second, and end once.
	Watch func(limit time.Duration) (update func(display.Progress), end func())
	// WatchSweep is Watch for a sweep.
	WatchSweep func() (update func(SweepProgress), end func())
	// WatchLearn is Watch for a fit.
	WatchLearn func() (update func(LearnProgress), end func())
	// Steps is asked before each solve. A positive answer replaces its time and steps.
	Steps func() int
	// Solved sees each result.
	Solved func(*Result)
	// CellsRun counts the cells that a notebook has begun, each of which may change what its functions return.
	CellsRun func() int64
	// Ledger stores each solve in a notebook, and recalls it for a check.
	Ledger record.Ledger
}

// Functions returns, by name, the methods that stand in for this package's functions in a notebook.
func (h *Host) Functions() map[string]any {
	return map[string]any{
		"Load": h.Load, "Compile": h.Compile, "Read": h.Read, "Write": h.Write, "Save": h.Save, "Show": h.Show, "Clear": h.Clear,
		"NewBuilder": h.NewBuilder, "FromMRF": h.FromMRF, "LoadResult": h.LoadResult, "Replay": h.Replay, "Eval": h.Eval,
		"Sweep": h.Sweep, "LoadDistribution": h.LoadDistribution, "LoadFit": h.LoadFit,
	}
}

// Read is the function Read.
func (h *Host) Read(path string) (Array, error) {
	a, _, err := data.Read(resolve(h.Dir, path))
	return a, err
}

// Write is the function Write.
func (h *Host) Write(path string, a Array) error { return data.Write(resolve(h.Dir, path), a) }

// Show is the function Show.
func (h *Host) Show(values ...any) {
	for _, value := range values {
		if h.Output == nil {
			text, err := display.Text(value)
			if err != nil {
				text = "Show: " + err.Error()
			}
			fmt.Println(text)
			continue
		}
		bundle, err := display.Of(value)
		if err != nil {
			bundle = display.Bundle{display.MIMEText: "Show: " + err.Error()}
		}
		h.Output(bundle)
	}
}

// Clear is the function Clear.
func (h *Host) Clear() {
	if h.ClearOutput != nil {
		h.ClearOutput()
	}
}

func (h *Host) context() context.Context {
	if h.Context == nil {
		return context.Background()
	}
	return h.Context()
}

// resolve returns a path that was named relative to dir.
func resolve(dir, path string) string {
	if dir == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
