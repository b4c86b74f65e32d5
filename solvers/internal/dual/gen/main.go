// Command gen writes the AVX2 kernels of package dual. It is a module of its own, so that quench does not depend on avo.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	columnMinima()
	rowMinima()
	passMessages()
	receive()
	share()
	crossRamps()
	crossTable()
	crossBand()
	normalise()
	allowOnly()
	addRamp()
	cheapest()
	markWithin()
	build.Generate()
}

func declare(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}

// param loads an integer or a pointer.
func param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func copyOf(r reg.Register) reg.Register {
	other := build.GP64()
	build.MOVQ(r, other)
	return other
}

func negated(r reg.Register) reg.Register {
	other := copyOf(r)
	build.NEGQ(other)
	return other
}

func at(base reg.Register, bytes int) operand.Mem { return operand.Mem{Base: base, Disp: bytes} }

func beside(base, bytes reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: bytes, Scale: 1}
}

func load(from operand.Op) reg.VecVirtual {
	y := build.YMM()
	build.VMOVDQU(from, y)
	return y
}

// repeat emits a loop that runs the body count times, which must be once at least.
func repeat(label string, count reg.Register, body func()) {
	left := copyOf(count)
	build.Label(label)
	body()
	build.DECQ(left)
	build.JNZ(operand.LabelRef(label))
}

func advance(bytes operand.Op, pointers ...reg.Register) {
	for _, p := range pointers {
		build.ADDQ(bytes, p)
	}
}
