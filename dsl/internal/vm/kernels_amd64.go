package vm

import (
	"math"

	"golang.org/x/sys/cpu"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// vectorKernel returns an operation in AVX2, or nil.
func vectorKernel(op ir.Op) kernel {
	if !cpu.X86.HasAVX2 {
		return nil
	}
	return [ir.ShiftRight + 1]kernel{
		ir.Add: vectorAdd, ir.Sub: vectorSub, ir.Mul: vectorMul, ir.Div: vectorDiv, ir.Min: vectorMin, ir.Max: vectorMax,
		ir.Eq: vectorEq, ir.Ne: vectorNe, ir.Lt: vectorLt, ir.Le: vectorLe, ir.Quot: vectorQuot, ir.Rem: vectorRem,
		ir.Check: vectorCheck, ir.Neg: vectorNeg, ir.Abs: vectorAbs, ir.Sqrt: vectorSqrt, ir.Floor: vectorFloor,
	}[op]
}

func choose(out, condition, yes, no []float64) {
	if cpu.X86.HasAVX2 {
		vectorChoose(out, yes, no, condition)
	} else {
		portableChoose(out, condition, yes, no)
	}
}

func lookUpFloats(out, indexes, entries []float64, stride, offset int) {
	if cpu.X86.HasAVX2 && len(entries) <= math.MaxInt32 {
		vectorLookUp(out, indexes, entries, float64(stride), float64(offset), float64(len(entries)))
	} else {
		lookUp(out, indexes, entries, stride, offset)
	}
}

func lookUpInts(out, indexes []float64, entries []int32, stride, offset int) {
	if cpu.X86.HasAVX2 && len(entries) > 0 && len(entries) <= math.MaxInt32 {
		vectorLookUpInts(out, indexes, entries, float64(stride), float64(offset), float64(len(entries)))
	} else {
		lookUp(out, indexes, entries, stride, offset)
	}
}

// addFours takes a multiple of four numbers.
func (t *Tally) addFours(numbers []float64) {
	if cpu.X86.HasAVX2 && len(numbers) > 0 {
		vectorTally(t, numbers)
	} else {
		t.portableAdd(numbers)
	}
}

func stretch(out, from []float64, times int) {
	if cpu.X86.HasAVX2 {
		vectorStretch(out, from, times)
	} else {
		portableStretch(out, from, times)
	}
}

func vectorStretch(out, from []float64, times int)
func vectorAdd(out, a, b []float64)
func vectorSub(out, a, b []float64)
func vectorMul(out, a, b []float64)
func vectorDiv(out, a, b []float64)
func vectorMin(out, a, b []float64)
func vectorMax(out, a, b []float64)
func vectorEq(out, a, b []float64)
func vectorNe(out, a, b []float64)
func vectorLt(out, a, b []float64)
func vectorLe(out, a, b []float64)
func vectorQuot(out, a, b []float64)
func vectorRem(out, a, b []float64)
func vectorCheck(out, a, b []float64)
func vectorNeg(out, a, b []float64)
func vectorAbs(out, a, b []float64)
func vectorSqrt(out, a, b []float64)
func vectorFloor(out, a, b []float64)
func vectorChoose(out, a, b, condition []float64)
func vectorLookUp(out, indexes, entries []float64, stride, offset, size float64)
func vectorLookUpInts(out, indexes []float64, entries []int32, stride, offset, size float64)

//go:noescape
func vectorTally(t *Tally, numbers []float64)
