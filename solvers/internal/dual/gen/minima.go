package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Both kernels need four columns at least. The last four overlap the ones before, which a minimum does not mind.
const minimaSignature = "func(least, costs, values *float64, rows, cols int, weight float64)"

// minimaParams returns the bytes of a row, where its last four columns are, and the weight in every lane.
func minimaParams() (pitch, last reg.Register, weight reg.VecVirtual) {
	pitch, weight = param("cols"), build.YMM()
	build.SHLQ(operand.U8(3), pitch)
	last = copyOf(pitch)
	build.SUBQ(operand.U8(32), last)
	build.VBROADCASTSD(build.Load(build.Param("weight"), build.XMM()), weight)
	return pitch, last, weight
}

func infinity() reg.VecVirtual {
	y := build.YMM()
	build.VPCMPEQQ(y, y, y)
	build.VPSRLQ(operand.U8(53), y, y)
	build.VPSLLQ(operand.U8(52), y, y)
	return y
}

func columnMinima() {
	declare("columnMinimaAVX2", minimaSignature)
	least, costs, values, rows := param("least"), param("costs"), param("values"), param("rows")
	pitch, last, weight := minimaParams()
	inf, column := infinity(), build.GP64()
	build.XORQ(column, column)

	build.Label("block")
	build.CMPQ(column, last)
	build.CMOVQGT(last, column)
	lowest, entry, cost := load(inf), copyOf(values), copyOf(costs)
	repeat("row", rows, func() {
		sum, added := build.YMM(), build.YMM()
		build.VMULPD(beside(entry, column), weight, sum)
		build.VBROADCASTSD(at(cost, 0), added)
		build.VADDPD(added, sum, sum)
		build.VMINPD(sum, lowest, lowest)
		advance(pitch, entry)
		advance(operand.U8(8), cost)
	})
	build.VMOVUPD(lowest, beside(least, column))
	advance(operand.U8(32), column)
	build.CMPQ(column, pitch)
	build.JLT(operand.LabelRef("block"))
	finish()
}

func rowMinima() {
	declare("rowMinimaAVX2", minimaSignature)
	least, costs, values, rows := param("least"), param("costs"), param("values"), param("rows")
	pitch, last, weight := minimaParams()
	sumAt := func(column reg.Register) reg.VecVirtual {
		sum := build.YMM()
		build.VMULPD(beside(values, column), weight, sum)
		build.VADDPD(beside(costs, column), sum, sum)
		return sum
	}
	repeat("row", rows, func() {
		lowest, column, half := sumAt(last), build.GP64(), build.XMM()
		build.XORQ(column, column)
		build.Label("block")
		build.VMINPD(sumAt(column), lowest, lowest)
		advance(operand.U8(32), column)
		build.CMPQ(column, last)
		build.JLT(operand.LabelRef("block"))

		build.VEXTRACTF128(operand.U8(1), lowest, half)
		build.VMINPD(half, lowest.AsX(), lowest.AsX())
		build.VUNPCKHPD(lowest.AsX(), lowest.AsX(), half)
		build.VMINSD(half, lowest.AsX(), half)
		build.VMOVSD(half, at(least, 0))
		advance(pitch, values)
		advance(operand.U8(8), least)
	})
	finish()
}
