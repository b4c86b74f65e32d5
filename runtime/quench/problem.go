package quench

import (
	"slices"

	"github.com/quench-mrf/quench/solvers"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is what the solver's text may name beside the built-in ones.
type Solver = mrf.Solver

// NewSolver makes a solver of a function that returns a labeling, usually its argument improved. A worse labeling is
// ignored. A notebook variable that holds such a function is a solver without this call.
func NewSolver(name string, improve func(p *Problem, labels []int) []int) Solver {
	return solvers.Func(name, func(m *MRF, start []int32, seed uint64) []int32 {
		p := &Problem{MRF: m, Seed: int(seed >> 1), view: make([]int32, len(start))}
		labels := make([]int, len(start))
		for v, label := range start {
			labels[v] = int(label)
		}
		return narrowed(improve(p, labels))
	})
}

// Problem is the model that a solver written in Go sees: the user's own, or a coarse level of it. Variables and labels
// are numbered from 0. Like slices, its methods panic on a number out of range.
type Problem struct {
	MRF  *MRF
	Seed int     // for the solver's own randomness
	view []int32 // the labels that a method needs, converted
}

// Size returns the number of variables.
func (p *Problem) Size() int { return p.MRF.NumVariables() }

// Labels returns how many labels variable v has.
func (p *Problem) Labels(v int) int { return int(p.MRF.LabelCounts()[v]) }

// Energy returns the energy of a labeling.
func (p *Problem) Energy(labels []int) float64 {
	narrow := narrowed(labels)
	if err := p.MRF.CheckLabels(narrow); err != nil {
		panic(err)
	}
	return p.MRF.Energy(narrow)
}

// Neighbours returns the variables that share a term with v, in order.
func (p *Problem) Neighbours(v int) []int {
	var neighbours []int
	for _, arc := range p.MRF.Adjacency().Of(int32(v)) {
		neighbours = append(neighbours, int(arc.To))
	}
	for _, place := range p.MRF.Incidence().Of(int32(v)) {
		for _, member := range p.MRF.Members(place.Clique) {
			neighbours = append(neighbours, int(member))
		}
	}
	slices.Sort(neighbours)
	return slices.DeleteFunc(slices.Compact(neighbours), func(u int) bool { return u == v })
}

// Costs returns, for each label of v, the cost of the terms that read v while the other variables keep their labels.
func (p *Problem) Costs(labels []int, v int) []float64 {
	for _, u := range p.Neighbours(v) {
		if labels[u] < 0 || labels[u] >= p.Labels(u) {
			panic(p.MRF.CheckLabels(narrowed(labels)))
		}
		p.view[u] = int32(labels[u])
	}
	return p.MRF.Conditional(p.view, int32(v))
}

// narrowed converts numbers to int32, with -1, which is never an index, for those that do not fit.
func narrowed(numbers []int) []int32 {
	narrow := make([]int32, len(numbers))
	for i, number := range numbers {
		if narrow[i] = int32(number); int(narrow[i]) != number {
			narrow[i] = -1
		}
	}
	return narrow
}
