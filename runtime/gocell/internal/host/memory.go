package host

import (
	"fmt"
	"image"
	"reflect"
	"runtime/debug"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/quench-mrf/quench/internal/memory"
)

const (
	// Large is the size in bytes from which an allocation is checked.
	Large  = memory.Small
	growth = 1.25 // of a large slice, by append
)

// memoryLimit returns the bytes that cells may use.
func memoryLimit() uint64 { return uint64(memory.Limit()) }

// A memoryGuard notices a cell that keeps allocating.
type memoryGuard struct {
	limit func() uint64
	floor uint64 // what was in use at the first look, which is not this cell's fault
}

func (g *memoryGuard) check() error {
	if g.floor == 0 {
		g.floor = memoryInUse()
	}
	ceiling := max(g.limit(), g.floor+g.floor/16)
	if memoryInUse() <= ceiling {
		return nil
	}
	if debug.FreeOSMemory(); memoryInUse() <= ceiling/4*3 {
		return nil
	}
	return fmt.Errorf("out of memory: the cell reached the limit of %.3g GB", float64(g.limit())/1e9)
}

func memoryInUse() uint64 { return uint64(memory.InUse()) }

// reserve panics if count things of some size do not fit in memory.
func (r *Runtime) reserve(count float64, size uintptr) {
	bytes := count * float64(size)
	fits := func() bool { return bytes+float64(memoryInUse()) <= float64(r.memoryLimit()) }
	if bytes < Large || fits() {
		return
	}
	if debug.FreeOSMemory(); !fits() {
		panic(RuntimeError(fmt.Sprintf("out of memory: this needs %.3g GB, while %.3g GB of the limit of %.3g GB are in use",
			bytes/1e9, float64(memoryInUse())/1e9, float64(r.memoryLimit())/1e9)))
	}
}

// Make returns the built-in make, which takes the sizes.
func (r *Runtime) Make(t reflect.Type) Op {
	return func(in []reflect.Value) []reflect.Value {
		length, capacity := 0, 0
		if len(in) > 0 {
			length, capacity = int(in[0].Int()), int(in[len(in)-1].Int())
		}
		switch {
		case t.Kind() == reflect.Map:
			r.reserve(2*float64(capacity), t.Key().Size()+t.Elem().Size()+1)
			return one(reflect.MakeMapWithSize(t, max(capacity, 0)))
		case t.Kind() == reflect.Chan && capacity < 0:
			panic(RuntimeError("makechan: size out of range"))
		case length < 0:
			panic(RuntimeError("runtime error: makeslice: len out of range"))
		case capacity < length:
			panic(RuntimeError("runtime error: makeslice: cap out of range"))
		}
		r.reserve(float64(capacity), t.Elem().Size())
		if t.Kind() == reflect.Chan {
			return one(reflect.MakeChan(reflect.ChanOf(reflect.BothDir, t.Elem()), capacity))
		}
		return one(reflect.MakeSlice(t, length, capacity))
	}
}

// memoryOverrides guard the library's usual ways to make something large.
func (r *Runtime) memoryOverrides() map[string]any {
	area := func(rows, columns int, size uintptr) { r.reserve(float64(rows)*float64(columns), size) }
	return map[string]any{
		"strings.Repeat": func(s string, count int) string { area(len(s), count, 1); return strings.Repeat(s, count) },
		"image.NewGray":  func(b image.Rectangle) *image.Gray { area(b.Dx(), b.Dy(), 1); return image.NewGray(b) },
		"image.NewRGBA":  func(b image.Rectangle) *image.RGBA { area(b.Dx(), b.Dy(), 4); return image.NewRGBA(b) },
		"gonum.org/v1/gonum/mat.NewDense": func(rows, columns int, data []float64) *mat.Dense {
			area(rows, columns, 8)
			return mat.NewDense(rows, columns, data)
		},
		"gonum.org/v1/gonum/mat.NewSymDense": func(n int, data []float64) *mat.SymDense { area(n, n, 8); return mat.NewSymDense(n, data) },
		"gonum.org/v1/gonum/mat.NewVecDense": func(n int, data []float64) *mat.VecDense { area(n, 1, 8); return mat.NewVecDense(n, data) },
	}
}

// Append takes two slices, and appends the second to the first.
func (r *Runtime) Append(in []reflect.Value) []reflect.Value {
	if length := in[0].Len() + in[1].Len(); length > in[0].Cap() {
		r.reserve(growth*float64(length), in[0].Type().Elem().Size())
	}
	return one(reflect.AppendSlice(in[0], in[1]))
}
