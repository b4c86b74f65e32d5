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

func passMessages() {
	declare("passMessagesAVX2", "func(unary, across, down, edges, masks, beliefs *int16, labels, steps, stride, near, far, edgeStride, rewind int) int")
	unary, across, down, edges := param("unary"), param("across"), param("down"), param("edges")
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
		slopes := [2]reg.VecVirtual{load(at(edges, 0)), load(at(edges, 2*vector))}
		repeat("rise", param("labels"), func() {
			ahead := [2]reg.VecVirtual{load(beside(across, stride)), shifted(down, near, far, maskAhead)}
			belief, half := shifted(down, backNear, backFar, maskBehind), build.YMM()
			for _, term := range []operand.Op{beside(across, backStride), ahead[0], ahead[1], at(unary, 0)} {
				build.VPADDUSW(term, belief, belief)
			}
			build.VPMINUW(highest, belief, belief)
			build.VMOVDQU(belief, at(beliefs, 0))
			build.VPSRLW(operand.U8(1), belief, half)
			build.VPSUBW(half, belief, belief)
			for axis, share := range [2]reg.VecVirtual{half, belief} {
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
			build.VPADDSW(at(edges, (2*axis+1)*vector), lowest[axis], ceiling)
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
		advance(param("edgeStride"), edges)
	})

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

func pickLabels() {
	declare("pickLabelsAVX2", "func(unary, across, down, edges, masks, picks *int16, labels, steps, stride, near, far, pickFar, reach int)")
	unary, across, down, edges, picks := param("unary"), param("across"), param("down"), param("edges"), param("picks")
	masks, stride, near, far := param("masks"), param("stride"), param("near"), param("far")
	maskAhead, one, reach := load(at(masks, 0)), filled(1), build.YMM()
	build.VMOVQ(param("reach"), reach.AsX())
	build.VPBROADCASTW(reach.AsX(), reach)

	repeat("step", param("steps"), func() {
		behind := [2]reg.VecVirtual{load(at(picks, -vector)), load(at(picks, -vector-2))}
		build.VPBLENDVB(load(at(masks, vector)), beside(picks, negated(param("pickFar"))), behind[1], behind[1])
		label, best, lowest := zero(), zero(), filled(16)
		repeat("label", param("labels"), func() {
			cost, term := shifted(down, near, far, maskAhead), build.YMM()
			build.VPADDUSW(beside(across, stride), cost, cost)
			build.VPADDUSW(at(unary, 0), cost, cost)
			for axis, other := range behind {
				build.VPSUBW(other, label, term)
				build.VPABSW(term, term)
				build.VPMINSW(reach, term, term)
				build.VPMULLW(at(edges, 2*axis*vector), term, term)
				build.VPMINUW(at(edges, (2*axis+1)*vector), term, term)
				build.VPADDUSW(term, cost, cost)
			}
			build.VPMINUW(cost, lowest, cost)
			build.VPCMPEQW(cost, lowest, term)
			build.VPBLENDVB(term, best, label, best)
			build.VMOVDQU(cost, lowest)
			build.VPADDW(one, label, label)
			advance(operand.U8(vector), unary, across, down)
		})
		build.VMOVDQU(best, at(picks, 0))
		advance(operand.U8(vector), picks)
		advance(operand.U32(4*vector), edges)
	})
	finish()
}
