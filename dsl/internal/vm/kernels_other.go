//go:build !amd64

package vm

import "github.com/quench-mrf/quench/dsl/internal/ir"

func vectorKernel(ir.Op) kernel { return nil }

func choose(out, condition, yes, no []float64) { portableChoose(out, condition, yes, no) }

func stretch(out, from []float64, times int) { portableStretch(out, from, times) }

func lookUpFloats(out, indexes, entries []float64, stride, offset int) {
	lookUp(out, indexes, entries, stride, offset)
}

func lookUpInts(out, indexes []float64, entries []int32, stride, offset int) {
	lookUp(out, indexes, entries, stride, offset)
}

func (t *Tally) addFours(numbers []float64) { t.portableAdd(numbers) }
