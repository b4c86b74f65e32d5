package learn

// The signs under which every factor stays submodular. With more than two labels, a pair keeps the same inequality on each two of
// them, cost(a, a) + cost(b, b) ≤ cost(a, b) + cost(b, a), and a larger clique is left free.

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// The tables that are listed are those of pairs with up to 256 labels, or in a binary model those of up to 9 variables.
// The model checks a larger one itself.
const mostListed, mostListedBinary = 1 << 16, 1 << 9

// SubmodularSigns returns the sign that each weight must keep. One whose feature is submodular under neither sign is an error.
func SubmodularSigns(ctx context.Context, examples []Example, weights, threads int) ([]Sign, error) {
	l := &learner{Settings: Settings{Threads: threads}, ctx: ctx, examples: examples}
	firsts, found := l.firstAlike(), make([]map[int32]Sign, len(examples))
	err := l.each(func(i, threads int) (err error) {
		if firsts[i] == i {
			found[i], err = signsOf(ctx, examples[i].Energy, weights, threads)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	signs := make([]Sign, weights)
	for _, own := range found {
		for j, sign := range own {
			signs[j] |= sign
		}
	}
	if j := slices.Index(signs, NonNegative|NonPositive); j >= 0 {
		return nil, fmt.Errorf("no sign of %s keeps the model submodular: what it multiplies favours agreement in some places, and disagreement in others", examples[0].Energy.Name(j))
	}
	return signs, nil
}

func signsOf(ctx context.Context, energy Energy, weights, threads int) (map[int32]Sign, error) {
	fixed, limit := energy.Fixed(), mostListed
	if fixed.IsBinary() {
		limit = mostListedBinary
		if err := fixed.CheckSubmodular(); err != nil {
			return nil, fmt.Errorf("no signs keep the model submodular, since the part of it that is not fitted is not: %w", err)
		}
	}
	f := signFinder{signs: map[int32]Sign{}, counts: fixed.LabelCounts()}
	isUnlisted, isTooLarge := make([]bool, weights), false
	err := energy.Factors(ctx, limit, func(scope, positions []int32, amounts []float64) {
		isBinary := !slices.ContainsFunc(scope, func(v int32) bool { return f.counts[v] != 2 })
		switch {
		case len(scope) < 2 || len(scope) > 2 && !isBinary:
		case amounts != nil:
			f.addTable(scope, positions, amounts)
		case positions == nil || !fixed.IsBinary():
			isTooLarge = true
		default:
			isUnlisted[positions[0]] = true
		}
	})
	if err == nil && isTooLarge {
		err = fmt.Errorf("the signs that keep the model submodular cannot be found, since a fitted factor has over %d labelings: name the params that must not be negative", limit)
	}
	for j := 0; j < weights && err == nil; j++ {
		if isUnlisted[j] {
			err = f.addCompiled(ctx, energy, j, weights, threads)
		}
	}
	return f.signs, err
}

type signFinder struct {
	signs  map[int32]Sign
	counts []int32
}

// addCompiled asks the model which signs of one weight are submodular.
func (f *signFinder) addCompiled(ctx context.Context, energy Energy, j, weights, threads int) error {
	for _, trial := range []struct {
		weight float64
		unless Sign
	}{{1, NonPositive}, {-1, NonNegative}} {
		alone := make([]float64, weights)
		alone[j] = trial.weight
		m, err := energy.Model(ctx, alone, threads)
		if err != nil {
			return err
		}
		if m.CheckSubmodular() != nil {
			f.signs[int32(j)] |= trial.unless
		}
	}
	return nil
}

func (f *signFinder) addTable(scope, positions []int32, amounts []float64) {
	if len(scope) == 2 {
		columns := int(f.counts[scope[1]])
		for b := range min(int(f.counts[scope[0]]), columns) {
			for a := range b {
				f.addSquare([4]int{a*columns + b, b*columns + a, a*columns + a, b*columns + b}, positions, amounts)
			}
		}
		return
	}
	for set := range amounts {
		for second := 1; second < len(amounts); second *= 2 {
			for first := 1; first < second; first *= 2 {
				if set&(first|second) == 0 {
					f.addSquare([4]int{set | first, set | second, set, set | first | second}, positions, amounts)
				}
			}
		}
	}
}

// addSquare limits the weights of four entries, of which the first two must together cost no less than the others.
func (f *signFinder) addSquare(entries [4]int, positions []int32, amounts []float64) {
	const rounding = 1e-12
	for _, entry := range entries {
		j, excess, size := positions[entry], 0.0, 0.0
		for corner, other := range entries {
			if positions[other] == j {
				excess, size = excess+amounts[other]*[4]float64{1, 1, -1, -1}[corner], size+math.Abs(amounts[other])
			}
		}
		if excess > rounding*size {
			f.signs[j] |= NonNegative
		} else if excess < -rounding*size {
			f.signs[j] |= NonPositive
		}
	}
}
