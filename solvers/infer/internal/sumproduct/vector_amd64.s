//go:build !purego

#include "textflag.h"

// func scaleVectors(to, from *float64, factor float64, count int)
TEXT ·scaleVectors(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	VBROADCASTSD factor+16(FP), Y1
	MOVQ count+24(FP), CX
	XORQ AX, AX

loop:
	VMULPD (SI)(AX*8), Y1, Y0
	VMOVUPD Y0, (DI)(AX*8)
	ADDQ $4, AX
	CMPQ AX, CX
	JLT loop
	VZEROUPPER
	RET

// func scaleProductVectors(to, a, b *float64, factor float64, count int)
TEXT ·scaleProductVectors(SB), NOSPLIT, $0-40
	MOVQ to+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	VBROADCASTSD factor+24(FP), Y1
	MOVQ count+32(FP), CX
	XORQ AX, AX

loop:
	VMULPD (SI)(AX*8), Y1, Y0
	VMULPD (DX)(AX*8), Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	ADDQ $4, AX
	CMPQ AX, CX
	JLT loop
	VZEROUPPER
	RET

// func addVectors(to, a, b *float64, count int)
TEXT ·addVectors(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ count+24(FP), CX
	XORQ AX, AX

loop:
	VMOVUPD (SI)(AX*8), Y0
	VADDPD (DX)(AX*8), Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	ADDQ $4, AX
	CMPQ AX, CX
	JLT loop
	VZEROUPPER
	RET

// func multiplyAndSumVectors(to, by *float64, sums *[lanes]float64, count int)
TEXT ·multiplyAndSumVectors(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), DI
	MOVQ by+8(FP), SI
	MOVQ sums+16(FP), DX
	MOVQ count+24(FP), CX
	VXORPD Y1, Y1, Y1
	XORQ AX, AX

loop:
	VMOVUPD (DI)(AX*8), Y0
	VMULPD (SI)(AX*8), Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	VADDPD Y0, Y1, Y1
	ADDQ $4, AX
	CMPQ AX, CX
	JLT loop
	VMOVUPD Y1, (DX)
	VZEROUPPER
	RET

// func divideVectors(divisors, dividends *float64, tiny float64, count int)
TEXT ·divideVectors(SB), NOSPLIT, $0-32
	MOVQ divisors+0(FP), DI
	MOVQ dividends+8(FP), SI
	VBROADCASTSD tiny+16(FP), Y2
	MOVQ count+24(FP), CX
	XORQ AX, AX

loop:
	VADDPD (DI)(AX*8), Y2, Y1
	VMOVUPD (SI)(AX*8), Y0
	VDIVPD Y1, Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	ADDQ $4, AX
	CMPQ AX, CX
	JLT loop
	VZEROUPPER
	RET

// func rangeOfVectors(values *float64, ends *[2 * lanes]float64, inf float64, count int)
TEXT ·rangeOfVectors(SB), NOSPLIT, $0-32
	MOVQ values+0(FP), SI
	MOVQ ends+8(FP), DI
	VBROADCASTSD inf+16(FP), Y4
	MOVQ count+24(FP), CX
	VMOVAPD Y4, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y5, Y5, Y5
	XORQ AX, AX

loop:
	VMOVUPD (SI)(AX*8), Y0
	VMAXPD Y0, Y2, Y2
	VCMPPD $0, Y5, Y0, Y3 // a value of 0 counts as inf for the least
	VANDPD Y4, Y3, Y3
	VORPD Y3, Y0, Y0
	VMINPD Y0, Y1, Y1
	ADDQ $4, AX
	CMPQ AX, CX
	JLT loop
	VMOVUPD Y1, (DI)
	VMOVUPD Y2, 32(DI)
	VZEROUPPER
	RET
