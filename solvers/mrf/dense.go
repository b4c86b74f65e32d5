package mrf

// A dense term joins every pair of some variables, and stays implicit: it takes memory for each variable, not for each pair.
//
// The contract:
//
//   - Its pairs are in none of Edges, NumEdges, Adjacency or SizeOf. Score, Parts, Conditional and Rebuild do count them.
//   - So code that reads a model's factors must look at DenseTerms, and then take them, work on Listed, or refuse.
//     A solver that is no DenseSolver refuses.
//   - Up to MaxExactPairs, a term's energy is summed exactly. Beyond that it is estimated (dense_sample.go), and
//     EnergyError is not zero. No bound may rest on an estimate.

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/quench-mrf/quench/internal/parallel"
)

// FewPairs is the most pairs that are better off as edges, which every solver takes as they are.
const FewPairs = 1 << 21

// MaxExactPairs is the most pairs of a dense term whose energy is summed exactly, which takes about 0.1 s.
const MaxExactPairs = 1 << 24

// denseSliceSize is sliceSize for a model with dense terms, whose variables are most of what it has to score.
const denseSliceSize = 1 << 14

// MaxFeature is the largest size of a feature, at which a float64 still resolves a small share of the Gaussian's width.
const MaxFeature = 1e12

// DenseTerm is the cost, summed over all points i < j, of
//
//	Left[i] · Right[j] · exp(-|f_i - f_j|² / 2) · Table(x_i, x_j).
//
// Point i is the variable First+i. The term does not change once NewDenseTerm has made it, so models may share it.
type DenseTerm struct {
	Name        string
	First       int32
	Points      int
	Axes        int
	Features    []float64 // Axes numbers for each point
	Left, Right []float64 // nil for a factor of 1
	// Table is square and finite. Only its size and its Values need be given or, for Potts, its Kind, Same and Apart.
	Table Table
	// Seed chooses the pairs that an estimate samples. Different seeds make the errors of terms independent.
	Seed uint64

	sample     *lazySample
	exactPairs int // the most that are summed
}

// NewDenseTerm checks and completes a term. It keeps the slices.
func NewDenseTerm(t DenseTerm) (*DenseTerm, error) {
	fits := func(factors []float64) bool { return factors == nil || len(factors) == t.Points }
	isSquare := t.Table.Rows == t.Table.Cols && t.Table.Rows > 0 &&
		(t.Table.Kind == Potts || len(t.Table.Values) == int(t.Table.Rows)*int(t.Table.Cols))
	switch {
	case t.Points < 0 || t.Axes < 0 || len(t.Features) != t.Points*t.Axes || !fits(t.Left) || !fits(t.Right) || !isSquare:
		return nil, fmt.Errorf("the arrays of the dense term %s do not fit its %d points and its labels", t.Name, t.Points)
	case !allFinite(t.Left) || !allFinite(t.Right) || !allFinite(t.Table.Costs()):
		return nil, fmt.Errorf("the dense term %s has a factor or a cost that is not finite", t.Name)
	}
	for _, feature := range t.Features {
		if !(math.Abs(feature) <= MaxFeature) {
			return nil, fmt.Errorf("the dense term %s has a feature of %v widths, and the limit is %g", t.Name, feature, MaxFeature)
		}
	}
	if size := int(t.Table.Rows) * int(t.Table.Cols); t.Table.Values == nil && size <= maxDensePotts {
		values := make([]float64, size)
		for i := range int32(size) {
			values[i] = t.Table.At(i/t.Table.Cols, i%t.Table.Cols)
		}
		t.Table.Values = values
	} else if t.Table.Values != nil {
		t.Table.classify()
	}
	t.sample, t.exactPairs = &lazySample{}, MaxExactPairs
	return &t, nil
}

type lazySample struct {
	once sync.Once
	*pairSample
}

// Pairs returns the number of pairs.
func (t *DenseTerm) Pairs() int { return t.Points * (t.Points - 1) / 2 }

// IsEstimated reports whether the term has too many pairs for an exact energy.
func (t *DenseTerm) IsEstimated() bool { return t.Pairs() > t.exactPairs }

// Bytes returns the memory of the term's numbers.
func (t *DenseTerm) Bytes() int {
	return 8 * (len(t.Features) + len(t.Left) + len(t.Right) + len(t.Table.Values))
}

// Factors returns the left and the right factor of a point.
func (t *DenseTerm) Factors(i int) (left, right float64) {
	left, right = 1, 1
	if t.Left != nil {
		left = t.Left[i]
	}
	if t.Right != nil {
		right = t.Right[i]
	}
	return left, right
}

// Gaussian returns exp(-|f_i - f_j|² / 2).
func (t *DenseTerm) Gaussian(i, j int) float64 { return gaussian(t.squaredDistance(i, j)) }

func (t *DenseTerm) squaredDistance(i, j int) (squared float64) {
	here, there := t.Features[i*t.Axes:][:t.Axes], t.Features[j*t.Axes:][:t.Axes]
	for axis, x := range here {
		squared += (x - there[axis]) * (x - there[axis])
	}
	return squared
}

func gaussian(squared float64) float64 {
	const underflow = 1500 // a squared distance at which the result is 0
	if squared > underflow {
		return 0
	}
	return math.Exp(-squared / 2)
}

// Weight returns the weight of the points i < j.
func (t *DenseTerm) Weight(i, j int) float64 { return t.timesFactors(t.Gaussian(i, j), i, j) }

func (t *DenseTerm) timesFactors(weight float64, i, j int) float64 {
	if t.Left != nil {
		weight *= t.Left[i]
	}
	if t.Right != nil {
		weight *= t.Right[j]
	}
	return weight
}

// Score returns the term's energy under a labeling of the model, and the sum of the sizes of its costs. Both are
// estimates if IsEstimated, and the variance is then that of the energy.
func (t *DenseTerm) Score(threads int, labels []int32) (energy, magnitude, variance float64) {
	if t.IsEstimated() {
		return t.sampled(threads).score(threads, &t.Table, labels[t.First:])
	}
	return t.ExactScore(threads, labels)
}

// ExactScore is Score from all the pairs, however long that takes.
func (t *DenseTerm) ExactScore(threads int, labels []int32) (energy, magnitude, variance float64) {
	total := t.tally(threads, labels[t.First:][:t.Points])
	return total.Value(), total.magnitude, 0
}

// tally sums all the pairs, given the labels of the points.
func (t *DenseTerm) tally(threads int, labels []int32) (total tally) {
	const rowsPerJob = 64
	parts := make([]tally, t.Points/rowsPerJob+1)
	parallel.Spans(threads, t.Points, rowsPerJob, func(from, to int) {
		var part tally
		for i := from; i < to; i++ {
			for j := i + 1; j < len(labels); j++ {
				if cost := t.Table.At(labels[i], labels[j]); cost != 0 {
					part = part.plus(cost * t.Weight(i, j))
				}
			}
		}
		parts[from/rowsPerJob] = part
	})
	for _, part := range parts {
		total = total.merged(part)
	}
	return total
}

// addConditional adds the cost of each label of v while the other variables keep theirs.
func (t *DenseTerm) addConditional(costs []float64, labels []int32, v int32) {
	own := int(v - t.First)
	if own < 0 || own >= t.Points {
		return
	}
	for other, label := range labels[t.First:][:t.Points] {
		if other < own {
			t.Table.AddRow(costs, label, t.Weight(other, own))
		} else if other > own {
			t.Table.AddColumn(costs, label, t.Weight(own, other))
		}
	}
}

// AddDenseTerm adds a term from NewDenseTerm.
func (b *Builder) AddDenseTerm(t *DenseTerm) {
	m := &b.model
	if t.sample == nil || t.First < 0 || int(t.First)+t.Points > len(m.counts) {
		b.fail("the dense term %s is not from NewDenseTerm, or has variables that the model lacks", t.Name)
		return
	}
	if slices.ContainsFunc(m.counts[t.First:][:t.Points], func(count int32) bool { return count != t.Table.Rows }) {
		b.fail("the variables of the dense term %s must all have %d labels", t.Name, t.Table.Rows)
		return
	}
	m.dense = append(m.dense, t)
}

// DenseTerms returns the terms over all pairs that are kept implicit.
func (m *Model) DenseTerms() []*DenseTerm { return m.dense }

// DensePairs returns the number of pairs in all the dense terms.
func (m *Model) DensePairs() (pairs int) {
	for _, t := range m.dense {
		pairs += t.Pairs()
	}
	return pairs
}

// IsEstimated reports whether the model's energies are estimates.
func (m *Model) IsEstimated() bool { return slices.ContainsFunc(m.dense, (*DenseTerm).IsEstimated) }

// Estimated returns the model with estimates for all dense terms of more than FewPairs, for a search that scores many labelings.
// That is m itself if it changes nothing.
func (m *Model) Estimated() *Model {
	if !slices.ContainsFunc(m.dense, func(t *DenseTerm) bool { return t.Pairs() > FewPairs && !t.IsEstimated() }) {
		return m
	}
	estimated := m.terms
	estimated.dense = nil
	for _, t := range m.dense {
		own := *t
		own.exactPairs = FewPairs
		estimated.dense = append(estimated.dense, &own)
	}
	return newModel(estimated)
}

// EnergyError returns the standard error of Energy, which is 0 unless the model IsEstimated.
func (m *Model) EnergyError(labels []int32) float64 {
	total := 0.0
	for _, t := range m.dense {
		if t.IsEstimated() {
			_, _, variance := t.Score(0, labels)
			total += variance
		}
	}
	return math.Sqrt(total)
}

func (m *Model) tallyDense(threads int, labels []int32) (total tally) {
	parts := make([]tally, len(m.dense))
	parallel.For(threads, len(parts), func(_, i int) {
		parts[i].total, parts[i].magnitude, _ = m.dense[i].Score(threads, labels)
	})
	for _, part := range parts {
		total = total.merged(part)
	}
	return total
}
