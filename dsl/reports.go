package dsl

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/dsl/internal/vm"
)

// Reporter evaluates a model's reports on one labeling after another, without compiling them each time as Score does.
// It serves one goroutine.
type Reporter struct {
	env      *vm.Env
	reports  []report
	machines []*vm.Machine
	// Work is about the nanoseconds that one labeling takes.
	Work float64
}

// ReportNames returns the names of the reports in the order declared.
func (c *Compiled) ReportNames() (names []string) {
	for _, r := range c.reports {
		names = append(names, r.name)
	}
	return names
}

// NewReporter compiles the reports.
func (c *Compiled) NewReporter(ctx context.Context) (*Reporter, error) {
	const callWork, stepWork = 200, 4
	r := &Reporter{env: &vm.Env{Context: ctx, Threads: 1, Labels: make([]int32, c.model.NumVariables())}, reports: c.reports}
	return r, r.env.Catch(func() {
		for _, report := range c.reports {
			program := vm.Compile(nil, nil, report.value)
			r.env.Allow(program.Work())
			r.machines, r.Work = append(r.machines, r.env.NewMachine(program)), r.Work+callWork+stepWork*program.Work()
		}
	})
}

// Evaluate writes the value of each report under a solver's labeling. One that has no value is NaN.
func (r *Reporter) Evaluate(labels []int32, values []float64) error {
	copy(r.env.Labels, labels)
	err := r.env.Catch(func() {
		for i, machine := range r.machines {
			machine.Run(nil, func() { values[i] = machine.Output(0)[0] })
		}
	})
	for i := 0; i < len(values) && err == nil; i++ {
		if math.IsNaN(values[i]) {
			_, err = r.reports[i].evaluate(r.env) // which tells an index out of range from a mean of nothing
		}
	}
	return err
}
