package tables

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

// blockSize is how many entries Join sums at a time, which keeps them in the nearest cache.
const blockSize = 256

// Joiner sums tables and minimises over variables. It keeps scratch memory between calls.
type Joiner struct {
	Meter *search.Meter

	strides, bases, digits []int
	offsets                []int32
	moving                 []int // the parts that differ from block to block
	steady, block          []float64
}

// Volume returns the number of labelings of a scope, or a number above 2^40 if there are more.
func Volume(counts, scope []int32) int {
	volume := 1
	for _, v := range scope {
		volume *= int(counts[v])
		if volume > 1<<40 || volume <= 0 {
			return 1 << 41
		}
	}
	return volume
}

// Join returns the sum of the parts as a table over the first keep variables of the scope, at its least over the
// others. The scope must hold every variable of the parts.
func (j *Joiner) Join(counts, scope []int32, keep int, parts []Factor) []float64 {
	outer, size := len(scope), 1
	for outer > 0 && (size == 1 || size*int(counts[scope[outer-1]]) <= blockSize) {
		outer--
		size *= int(counts[scope[outer]])
	}
	j.prepare(counts, scope, outer, size, parts)
	out, dropped := make([]float64, Volume(counts, scope[:keep])), Volume(counts, scope[keep:])
	for at := 0; at < len(out)*dropped; at += size {
		j.Meter.Spend(30 + size*(2+len(j.moving))*2/3)
		block := j.sumBlock(parts, size)
		switch {
		case dropped <= size:
			leastOfRuns(out[at/dropped:][:size/dropped], block, dropped)
		case at%dropped == 0:
			out[at/dropped] = slices.Min(block)
		default:
			out[at/dropped] = min(out[at/dropped], slices.Min(block))
		}
		j.nextBlock(counts, scope, outer)
	}
	return out
}

// prepare finds where each part's entries lie within a block, and sums the parts that are the same in every block.
func (j *Joiner) prepare(counts, scope []int32, outer, size int, parts []Factor) {
	j.Meter.Spend(len(parts) * (30 + 2*size))
	j.strides, j.bases, j.digits = buffer.Zeroed(j.strides, len(parts)*len(scope)), buffer.Zeroed(j.bases, len(parts)), buffer.Zeroed(j.digits, outer)
	j.offsets, j.steady, j.block = buffer.Zeroed(j.offsets, len(parts)*size), buffer.Zeroed(j.steady, size), buffer.Zeroed(j.block, size)
	j.moving = j.moving[:0]
	for p, part := range parts {
		strides, stride, moves := j.strides[p*len(scope):][:len(scope)], 1, false
		for _, v := range slices.Backward(part.Scope) {
			axis := slices.Index(scope, v)
			strides[axis], stride, moves = stride, stride*int(counts[v]), moves || axis < outer
		}
		offsets, filled := j.offsets[p*size:][:size], 1
		for axis := len(scope) - 1; axis >= outer; axis-- {
			run, step := filled, int32(strides[axis])
			filled *= int(counts[scope[axis]])
			for i := run; i < filled; i++ {
				offsets[i] = offsets[i-run] + step
			}
		}
		if moves {
			j.moving = append(j.moving, p)
		} else {
			gatherAdd(j.steady, j.steady, part.Values, offsets)
		}
	}
}

func (j *Joiner) sumBlock(parts []Factor, size int) []float64 {
	sum := j.steady
	for _, p := range j.moving {
		gatherAdd(j.block, sum, parts[p].Values[j.bases[p]:], j.offsets[p*size:][:size])
		sum = j.block
	}
	return sum
}

func (j *Joiner) nextBlock(counts, scope []int32, outer int) {
	for axis := outer - 1; axis >= 0; axis-- {
		step := 1
		j.digits[axis]++
		if j.digits[axis] == int(counts[scope[axis]]) {
			step, j.digits[axis] = 1-j.digits[axis], 0
		}
		for _, p := range j.moving {
			j.bases[p] += step * j.strides[p*len(scope)+axis]
		}
		if j.digits[axis] != 0 {
			return
		}
	}
}

func gatherAdd(out, in, values []float64, offsets []int32) {
	out, in = out[:len(offsets)], in[:len(offsets)]
	for i, offset := range offsets {
		out[i] = in[i] + values[offset]
	}
}

// leastOfRuns fills out with the least of each run of values.
func leastOfRuns(out, values []float64, run int) {
	switch run {
	case 1:
		copy(out, values)
	case 2:
		for i := range out {
			out[i] = min(values[2*i], values[2*i+1])
		}
	default:
		for i := range out {
			least := math.Inf(1)
			for _, value := range values[i*run:][:run] {
				least = min(least, value)
			}
			out[i] = least
		}
	}
}
