package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vector is the bytes of sixteen lanes.
const vector = 32

// filled returns a vector with 2^bits - 1 in each 16-bit lane.
func filled(bits int) reg.VecVirtual {
	y := build.YMM()
	build.VPCMPEQW(y, y, y)
	build.VPSRLW(operand.U8(16-bits), y, y)
	return y
}

func zero() reg.VecVirtual {
	y := build.YMM()
	build.VPXOR(y, y, y)
	return y
}

// shifted loads the vector near the base, but the lane that the mask picks from far off, in another strip.
func shifted(base, near, far reg.Register, mask operand.Op) reg.VecVirtual {
	y := load(beside(base, near))
	build.VPBLENDVB(mask, beside(base, far), y, y)
	return y
}

// passMessages is all the loops of a pass in one, for a bond along the rows and any other, with one ramp each.
func passMessages() {
	declare("passMessagesAVX2", "func(unary, across, down, acrossEdges, downEdges, masks, beliefs *[16]int16, labels, steps, stride, near, far, edgeStride, rewind int) int")
	const limit, slope = 0, vector // where an edge has its numbers, of which the ramp's cap is the limit again
	unary, across, down := param("unary"), param("across"), param("down")
	numbers := [2]reg.Register{param("acrossEdges"), param("downEdges")}
	maskAhead, maskBehind := load(at(param("masks"), 0)), load(at(param("masks"), vector))
	stride, near, far := param("stride"), param("near"), param("far")
	backStride, backNear, backFar := negated(stride), negated(near), negated(far)
	beliefs := param("beliefs")
	total, highest := zero(), build.AllocLocal(vector)
	allButLast := filled(15)
	build.VPADDW(allButLast, allButLast, allButLast)
	build.VMOVDQU(allButLast, highest)

	repeat("step", param("steps"), func() {
		messages := [2]reg.Register{across, down}
		running, lowest := [2]reg.VecVirtual{filled(15), filled(15)}, [2]reg.VecVirtual{filled(15), filled(15)}
		slopes := [2]reg.VecVirtual{load(at(numbers[0], slope)), load(at(numbers[1], slope))}
		repeat("rise", param("labels"), func() {
			ahead := [2]reg.VecVirtual{load(beside(across, stride)), shifted(down, near, far, maskAhead)}
			for _, array := range []reg.Register{unary, across, down} {
				build.PREFETCHT0(operand.Mem{Base: array, Index: stride, Scale: 4})
			}
			belief, half := shifted(down, backNear, backFar, maskBehind), build.YMM()
			for _, term := range []operand.Op{beside(across, backStride), ahead[0], ahead[1], at(unary, 0)} {
				build.VPADDUSW(term, belief, belief)
			}
			build.VPMINUW(highest, belief, belief)
			build.VMOVDQU(belief, at(beliefs, 0))
			build.VPSRLW(operand.U8(1), belief, half)
			build.VPSUBW(half, belief, belief)
			for axis, share := range [2]reg.VecVirtual{belief, half} {
				build.VPSUBW(ahead[axis], share, share)
				build.VPADDSW(slopes[axis], running[axis], running[axis])
				build.VPMINSW(share, running[axis], running[axis])
				build.VPMINSW(share, lowest[axis], lowest[axis])
				build.VMOVDQU(running[axis], at(messages[axis], 0))
			}
			advance(operand.U8(vector), unary, across, down, beliefs)
		})
		advance(param("rewind"), beliefs)

		ceilings := [2]reg.VecVirtual{build.YMM(), build.YMM()}
		for axis, ceiling := range ceilings {
			pairs := filled(1)
			build.VPMADDWD(lowest[axis], pairs, pairs)
			build.VPADDD(pairs, total, total)
			build.VPADDSW(at(numbers[axis], limit), lowest[axis], ceiling)
		}
		repeat("fall", param("labels"), func() {
			advance(operand.I8(-vector), unary, across, down)
			for axis, ceiling := range ceilings {
				message := build.YMM()
				build.VPADDSW(slopes[axis], running[axis], running[axis])
				build.VPMINSW(at(messages[axis], 0), running[axis], running[axis])
				build.VPMINSW(ceiling, running[axis], message)
				build.VPSUBW(lowest[axis], message, message)
				build.VMOVDQU(message, at(messages[axis], 0))
			}
		})
		advance(stride, unary, across, down)
		advance(param("edgeStride"), numbers[:]...)
	})
	returnSum(total)
}

// returnSum ends a function, with the sum of eight 32-bit numbers.
func returnSum(total reg.VecVirtual) {
	half, sum := build.XMM(), build.GP64()
	build.VEXTRACTI128(operand.U8(1), total, half)
	build.VPADDD(total.AsX(), half, half)
	build.VPHADDD(half, half, half)
	build.VPHADDD(half, half, half)
	build.VMOVD(half, sum.As32())
	build.MOVLQSX(sum.As32(), sum)
	build.Store(sum, build.ReturnIndex(0))
	finish()
}
