package dsl_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/runtime/quench"
)

// positions returns a labeling as solvers see it.
func (m *decimalModel) positions(x labeling) (labels []int32) {
	for i, label := range x {
		if i >= m.sites || m.mask[i] {
			labels = append(labels, int32(label))
		}
	}
	return labels
}

func (m *decimalModel) values(x labeling) map[string]quench.Array {
	all := quench.Zeros(len(x))
	for i, label := range x {
		all.Data[i] = float64(m.labels[label])
	}
	return map[string]quench.Array{"x": {Shape: []int{m.sites}, Data: all.Data[:m.sites]}, "z": {Shape: []int{2}, Data: all.Data[m.sites:]}}
}

func isAbout(got, want, magnitude float64) bool {
	return got == want || math.Abs(got-want) <= 1e-9*magnitude
}

// probes returns the planted labeling, some of its neighbours, and some others.
func (m *decimalModel) probes() []labeling {
	list := []labeling{m.planted}
	for range 4 {
		near := slices.Clone(m.planted)
		near[choice(m.Rand, m.group...)] = m.IntN(len(m.labels))
		list = append(list, near, m.labeling())
	}
	return list
}

// checkCosts compares the compiled model, the terms as written and a report with exact arithmetic.
func (m *decimalModel) checkCosts(instance *quench.Instance, x labeling) error {
	want, magnitude := m.energy(x)
	if got := instance.MRF().Energy(m.positions(x)); !isAbout(got, want, 100*magnitude) {
		return fmt.Errorf("the compiled energy is %v, want %v, at %v", got, want, x)
	}
	result, err := instance.Evaluate(m.values(x))
	if err != nil {
		return err
	}
	if !isAbout(result.Energy, want, magnitude) {
		return fmt.Errorf("the energy is %v, want %v, at %v", result.Energy, want, x)
	}
	if want, _ := m.clique.value(x).Float64(); !isAbout(result.Reports["value"], want, math.Abs(want)) {
		return fmt.Errorf("the report is %v, want %v, at %v", result.Reports["value"], want, x)
	}
	return nil
}

// best returns the best labeling that it finds: of all, for a small model, and otherwise by descent from the planted one.
func (m *decimalModel) best(model *quench.MRF) labeling {
	x, best := slices.Clone(m.planted), slices.Clone(m.planted)
	least := model.Energy(m.positions(x))
	try := func() {
		if energy := model.Energy(m.positions(x)); energy < least {
			least = energy
			copy(best, x)
		}
	}
	labelings := math.Pow(float64(len(m.labels)), float64(len(x)))
	for code := 0; labelings <= 1<<14 && code < int(labelings); code++ {
		for i, rest := 0, code; i < len(x); i, rest = i+1, rest/len(m.labels) {
			x[i] = rest % len(m.labels)
		}
		try()
	}
	for i := range min(len(x), 70) {
		for label := range m.labels {
			copy(x, best)
			x[i] = label
			try()
		}
	}
	return best
}

// checkClaims checks that a solve's energy is true, and that no labeling contradicts its bound.
func (m *decimalModel) checkClaims(instance *quench.Instance) error {
	result, err := instance.Solve("auto(steps = 6)")
	if err != nil {
		return err
	}
	var found labeling
	for _, value := range slices.Concat(result.Var("x").Data, result.Var("z").Data) {
		found = append(found, slices.Index(m.labels, int(value)))
	}
	if want, magnitude := m.energy(found); !isAbout(result.Energy, want, magnitude) || strings.Contains(fmt.Sprint(result.Notes), "internal error") {
		return fmt.Errorf("the result's energy is %v, want %v, at %v; %v", result.Energy, want, found, result.Notes)
	}
	best := m.best(instance.MRF())
	if energy, magnitude := m.energy(best); result.Bound > energy && !isAbout(result.Bound, energy, magnitude) {
		return fmt.Errorf("the result is %s with the bound %v, but %v costs %v; %v", result.Status, result.Bound, best, energy, result.Notes)
	}
	return nil
}

func (m *decimalModel) check() error {
	model, err := quench.Compile(m.text())
	if err != nil {
		return err
	}
	instance, err := model.Bind(nil)
	if err != nil {
		return err
	}
	for _, x := range m.probes() {
		if err := m.checkCosts(instance, x); err != nil {
			return err
		}
	}
	return m.checkClaims(instance)
}

// Steps, wells and comparisons of sums have the answers of exact arithmetic at every size, under masks and label axes too,
// huge weights hide no small cost, and no bound is false.
func TestRandomDecimals(t *testing.T) {
	count := *programs / 2
	if testing.Short() {
		count /= 16
	}
	for seed := *firstProgram; seed < *firstProgram+uint64(count); seed++ {
		m := newDecimalModel(seed)
		if err := m.check(); err != nil {
			t.Errorf("seed %d: %d labels, %d members, weights like %v, %s * %s\n%.600v", seed, len(m.labels), len(m.group), m.weights[:3], m.factor, m.clique.text, err)
		}
	}
}
