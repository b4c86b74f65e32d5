// Package solvers is the table of solvers and their options. It turns a name and options into an mrf.Solver.
package solvers

import (
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// Entry describes one solver.
type Entry struct {
	Name    string
	Summary string // one sentence: what it is for, and what it guarantees
	Options []Option
	// build makes the solver from checked values, with every default filled in.
	build func(Values) mrf.Solver
}

// Find returns the solver of this name.
func Find(name string) (Entry, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(e Entry) bool { return e.Name == name }); i >= 0 {
		return all[i], true
	}
	return Entry{}, false
}

// New makes the solver with these options. The others keep their defaults.
func (e Entry) New(given Values) (mrf.Solver, error) {
	values, err := e.Complete(given)
	if err != nil {
		return nil, err
	}
	return e.build(values), nil
}
