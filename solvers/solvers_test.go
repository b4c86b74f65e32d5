package solvers

import (
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
)

func TestEverySolverConforms(t *testing.T) {
	for _, entry := range All() {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			solver, err := entry.New(nil)
			if err != nil {
				t.Fatal(err)
			}
			if solver.Name() != entry.Name {
				t.Errorf("the solver calls itself %s", solver.Name())
			}
			conformance.Test(t, solver, conformance.Promises{})
		})
	}
}
