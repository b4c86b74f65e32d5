package main

// The loops of lanes.go, bond.go and band.go, which say what each computes.

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func receive() {
	declare("receiveAVX2", "func(sum, base, received, array, leaving *[16]int16, near, far, count, ahead int)")
	sum, base, received, near, far := param("sum"), param("base"), param("received"), param("near"), param("far")
	build.ADDQ(param("array"), near)
	build.ADDQ(param("array"), far)
	leaving, soon := load(at(param("leaving"), 0)), [2]reg.Register{copyOf(near), copyOf(far)}
	advance(param("ahead"), soon[:]...)
	eachVector("label", param("count"), func(i reg.Register) {
		build.PREFETCHT0(beside(soon[0], i))
		build.PREFETCHT0(beside(soon[1], i))
		y := load(beside(near, i))
		build.VPBLENDVB(leaving, beside(far, i), y, y)
		build.VMOVDQU(y, beside(received, i))
		build.VPADDUSW(beside(base, i), y, y)
		build.VMOVDQU(y, beside(sum, i))
	})
	finish()
}

// eachVector emits a loop whose body gets the offset in bytes of each of so many vectors.
func eachVector(label string, count reg.Register, body func(i reg.Register)) {
	i, end := build.GP64(), copyOf(count)
	build.XORQ(i, i)
	build.SHLQ(operand.U8(5), end)
	build.Label(label)
	body(i)
	build.ADDQ(operand.U8(vector), i)
	build.CMPQ(i, end)
	build.JLT(operand.LabelRef(label))
}

func share() {
	declare("shareAVX2", "func(costs, rest, belief, received *[16]int16, kept, count int)")
	costs, rest, belief, received := param("costs"), param("rest"), param("belief"), param("received")
	kept, highest := build.YMM(), filled(15)
	build.VMOVQ(param("kept"), kept.AsX())
	build.VPBROADCASTW(kept.AsX(), kept)
	eachVector("label", param("count"), func(i reg.Register) {
		y, left := load(beside(belief, i)), build.YMM()
		build.VPMULHUW(kept, y, left)
		build.VMOVDQU(left, beside(rest, i))
		build.VPSUBW(left, y, y)
		build.VPMINUW(highest, y, y)
		build.VPSUBW(beside(received, i), y, y)
		build.VMOVDQU(y, beside(costs, i))
	})
	finish()
}

func crossRamps() {
	declare("crossRampsAVX2", "func(costs, numbers *[16]int16, size, stride, lines, pitch int)")
	costs, numbers, size, stride, pitch := param("costs"), param("numbers"), param("size"), param("stride"), param("pitch")
	slope, highest := load(at(numbers, 0)), filled(15)
	repeat("line", param("lines"), func() {
		running, ceiling := load(highest), load(highest)
		repeat("rise", size, func() {
			cost := load(at(costs, 0))
			build.VPADDSW(slope, running, running)
			build.VPMINSW(cost, running, running)
			build.VPMINSW(cost, ceiling, ceiling)
			build.VMOVDQU(running, at(costs, 0))
			advance(stride, costs)
		})
		build.VPADDSW(at(numbers, vector), ceiling, ceiling)
		repeat("fall", size, func() {
			message := build.YMM()
			build.SUBQ(stride, costs)
			build.VPADDSW(slope, running, running)
			build.VPMINSW(at(costs, 0), running, running)
			build.VPMINSW(ceiling, running, message)
			build.VMOVDQU(message, at(costs, 0))
		})
		advance(pitch, costs)
	})
	finish()
}

// The layouts of block and tap.
const (
	blockLabels                                      = 4
	blockTaps, blockLowest, blockHighest, blockBytes = 4, 8, 12, 16
	tapBytes                                         = 4 + 4*blockLabels
)

// crossTable skips the blocks that read only labels which are at the ceiling in every lane, since those lower nothing.
func crossTable() {
	declare("crossTableAVX2", "func(costs, line, numbers *[16]int16, blocks, taps *int32, size, stride int)")
	line, size, stride := param("line"), param("size"), param("stride")
	costs, weight, ceiling := param("costs"), load(at(param("numbers"), 0)), filled(15)
	eachVector("copy", size, func(i reg.Register) {
		cost := load(at(costs, 0))
		build.VMOVDQU(cost, beside(line, i))
		build.VPMINSW(cost, ceiling, ceiling)
		advance(stride, costs)
	})
	build.VPADDSW(at(param("numbers"), vector), ceiling, ceiling)
	first, last := rangeBelow(line, size, ceiling)

	block := param("blocks")
	build.MOVQ(param("costs"), costs)
	build.Label("block")
	var least [blockLabels]reg.VecVirtual
	for k := range least {
		least[k] = load(ceiling)
	}
	build.CMPL(at(block, blockHighest), first.As32())
	build.JLT(operand.LabelRef("store"))
	build.CMPL(at(block, blockLowest), last.As32())
	build.JGT(operand.LabelRef("store"))
	tap, count := build.GP64(), build.GP64()
	build.MOVL(at(block, 0), tap.As32())
	build.IMUL3Q(operand.U8(tapBytes), tap, tap)
	build.ADDQ(param("taps"), tap)
	build.MOVL(at(block, blockTaps), count.As32())
	repeat("tap", count, func() {
		source := build.GP64()
		build.MOVL(at(tap, 0), source.As32())
		cost := load(beside(line, source))
		for k := range least {
			sum := build.YMM()
			build.VPBROADCASTD(at(tap, 4+4*k), sum)
			build.VPMULHUW(weight, sum, sum)
			build.VPADDSW(cost, sum, sum)
			build.VPMINSW(sum, least[k], least[k])
		}
		advance(operand.U8(tapBytes), tap)
	})
	build.Label("store")
	storeBlock(least[:], costs, stride, size)
	advance(operand.U8(blockBytes), block)
	build.JMP(operand.LabelRef("block"))
	build.Label("done")
	finish()
}

// rangeBelow finds the first label and the last that are below the ceiling in some lane. With none, it ends at the far label.
func rangeBelow(line, size reg.Register, ceiling reg.VecVirtual) (first, last reg.GPVirtual) {
	first, last = build.GP64(), build.GP64()
	build.XORQ(first, first)
	build.LEAQ(at(size, -1), last)
	search := func(name string, label reg.GPVirtual, step int8) {
		build.Label(name)
		build.CMPQ(first, last)
		build.JGE(operand.LabelRef(name + "Found"))
		offset, below := copyOf(label), build.YMM()
		build.SHLQ(operand.U8(5), offset)
		build.VPCMPGTW(beside(line, offset), ceiling, below)
		build.VPTEST(below, below)
		build.JNZ(operand.LabelRef(name + "Found"))
		build.ADDQ(operand.I8(step), label)
		build.JMP(operand.LabelRef(name))
		build.Label(name + "Found")
	}
	search("first", first, 1)
	search("last", last, -1)
	return first, last
}

func crossBand() {
	const bandLabels = 8
	declare("crossBandAVX2", "func(costs, padded, numbers *[16]int16, band *uint32, reach, size, stride int)")
	line, reach, size, stride := param("padded"), param("reach"), param("size"), param("stride")
	costs, weight, ceiling, highest := param("costs"), load(at(param("numbers"), 0)), filled(15), filled(15)
	pad := func(name string, to, count reg.Register) {
		repeat(name, count, func() {
			build.VMOVDQU(highest, at(to, 0))
			advance(operand.U8(vector), to)
		})
	}
	pad("before", line, reach)
	end, after := copyOf(line), copyOf(reach)
	repeat("copy", size, func() {
		cost := load(at(costs, 0))
		build.VMOVDQU(cost, at(end, 0))
		build.VPMINSW(cost, ceiling, ceiling)
		advance(stride, costs)
		advance(operand.U8(vector), end)
	})
	advance(operand.U8(bandLabels), after)
	pad("after", end, after)
	build.VPADDSW(at(param("numbers"), vector), ceiling, ceiling)

	build.MOVQ(param("costs"), costs)
	build.Label("block")
	var least [bandLabels]reg.VecVirtual
	for k := range least {
		least[k] = build.YMM()
		build.VPMINSW(at(line, k*vector), ceiling, least[k])
	}
	left, right, entry := copyOf(line), copyOf(line), param("band")
	repeat("distance", reach, func() {
		advance(operand.I8(-vector), left)
		advance(operand.U8(vector), right)
		cost := build.YMM()
		build.VPBROADCASTD(at(entry, 0), cost)
		build.VPMULHUW(weight, cost, cost)
		for k := range least {
			sum := load(at(left, k*vector))
			build.VPMINSW(at(right, k*vector), sum, sum)
			build.VPADDSW(cost, sum, sum)
			build.VPMINSW(sum, least[k], least[k])
		}
		advance(operand.U8(4), entry)
	})
	storeBlock(least[:], costs, stride, size)
	advance(operand.U32(bandLabels*vector), line)
	build.JMP(operand.LabelRef("block"))
	build.Label("done")
	finish()
}

// storeBlock writes a block of a message, and jumps to done after the last of the labels that are left.
func storeBlock(least []reg.VecVirtual, costs, stride, left reg.Register) {
	for _, y := range least {
		build.VMOVDQU(y, at(costs, 0))
		advance(stride, costs)
		build.DECQ(left)
		build.JZ(operand.LabelRef("done"))
	}
}

func normalise() {
	declare("normaliseAVX2", "func(costs, limit *[16]int16, count, ahead int) int")
	soon := beside(param("limit"), param("ahead"))
	build.PREFETCHT0(soon)
	build.PREFETCHT0(soon.Offset(2 * vector))
	costs, count, limit, lowest := param("costs"), param("count"), load(at(param("limit"), 0)), filled(15)
	eachVector("least", count, func(i reg.Register) { build.VPMINSW(beside(costs, i), lowest, lowest) })
	eachVector("lower", count, func(i reg.Register) {
		y := load(beside(costs, i))
		build.VPSUBSW(lowest, y, y)
		build.VPMINSW(limit, y, y)
		build.VMOVDQU(y, beside(costs, i))
	})
	build.VPMADDWD(filled(1), lowest, lowest)
	returnSum(lowest)
}

func allowOnly() {
	declare("allowOnlyAVX2", "func(costs, labels *[16]int16, count int)")
	costs, labels, label, one, highest := param("costs"), load(at(param("labels"), 0)), zero(), filled(1), filled(15)
	eachVector("label", param("count"), func(i reg.Register) {
		y := build.YMM()
		build.VPCMPEQW(label, labels, y)
		build.VPANDN(highest, y, y)
		build.VMOVDQU(y, beside(costs, i))
		build.VPADDW(one, label, label)
	})
	finish()
}

func addRamp() {
	declare("addRampAVX2", "func(costs, labels, numbers *[16]int16, count int)")
	costs, distance, one, none := param("costs"), load(at(param("labels"), 0)), filled(1), zero()
	slope, limit := load(at(param("numbers"), 0)), load(at(param("numbers"), vector))
	eachVector("label", param("count"), func(i reg.Register) {
		cost, overflow := build.YMM(), build.YMM()
		build.VPABSW(distance, cost)
		build.VPMULHUW(slope, cost, overflow)
		build.VPMULLW(slope, cost, cost)
		build.VPCMPGTW(none, overflow, overflow)
		build.VPOR(overflow, cost, cost)
		build.VPMINUW(limit, cost, cost)
		build.VPADDUSW(beside(costs, i), cost, cost)
		build.VMOVDQU(cost, beside(costs, i))
		build.VPSUBW(one, distance, distance)
	})
	finish()
}

func cheapest() {
	declare("cheapestAVX2", "func(best, lowest, costs *[16]int16, count int)")
	costs, label, best, lowest, one := param("costs"), zero(), zero(), filled(16), filled(1)
	eachVector("label", param("count"), func(i reg.Register) {
		lower, same := build.YMM(), build.YMM()
		build.VPMINUW(beside(costs, i), lowest, lower)
		build.VPCMPEQW(lower, lowest, same)
		build.VPBLENDVB(same, best, label, best)
		build.VMOVDQU(lower, lowest)
		build.VPADDW(one, label, label)
	})
	build.VMOVDQU(best, at(param("best"), 0))
	build.VMOVDQU(lowest, at(param("lowest"), 0))
	finish()
}

func markWithin() {
	declare("markWithinAVX2", "func(marks *uint32, costs, limit *[16]int16, count int)")
	marks, costs, limit := param("marks"), param("costs"), load(at(param("limit"), 0))
	eachVector("label", param("count"), func(i reg.Register) {
		y, bits := build.YMM(), build.GP32()
		build.VPMAXUW(beside(costs, i), limit, y)
		build.VPCMPEQW(y, limit, y)
		build.VPMOVMSKB(y, bits)
		build.ANDL(operand.U32(0x55555555), bits)
		build.MOVL(bits, at(marks, 0))
		advance(operand.U8(4), marks)
	})
	finish()
}
