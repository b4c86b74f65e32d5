package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// outcome is how a solver did on a model.
type outcome struct {
	Model, Solver string
	Energy        float64
	Seconds       float64 // to that energy
	proved        bool
}

// runs keeps outcomes by model, in a file with one on each line if it has a path.
type runs struct {
	path    string
	byModel map[string]outcome
}

func openRuns(path string) (*runs, error) {
	r := &runs{path: path, byModel: map[string]outcome{}}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range strings.Lines(string(text)) {
		var o outcome
		if _, err := fmt.Sscan(line, &o.Model, &o.Solver, &o.Energy, &o.Seconds); err != nil {
			return nil, fmt.Errorf("%s: %q: %w", path, line, err)
		}
		r.byModel[o.Model] = o
	}
	return r, nil
}

func (r *runs) find(model string) (outcome, bool) {
	o, found := r.byModel[model]
	return o, found
}

// keep names the outcome's model, and adds it to the file.
func (r *runs) keep(model string, o *outcome) error {
	o.Model = model
	if r.path == "" {
		return nil
	}
	file, err := os.OpenFile(r.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, o.Model, o.Solver, o.Energy, o.Seconds)
	return errors.Join(err, file.Close())
}
