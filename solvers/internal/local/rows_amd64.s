//go:build !purego

#include "textflag.h"

// func addWeightedAVX2(row, values *float64, length int, weight float64)
TEXT ·addWeightedAVX2(SB), NOSPLIT, $0-32
	MOVQ         row+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         length+16(FP), CX
	VBROADCASTSD weight+24(FP), Y1
	XORQ         AX, AX

next:
	VMULPD  (SI)(AX*8), Y1, Y0
	VADDPD  (DI)(AX*8), Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	ADDQ    $4, AX
	CMPQ    AX, CX
	JLT     next
	VZEROUPPER
	RET

// func addDifferenceAVX2(row, after, before *float64, length int, weight float64)
TEXT ·addDifferenceAVX2(SB), NOSPLIT, $0-40
	MOVQ         row+0(FP), DI
	MOVQ         after+8(FP), SI
	MOVQ         before+16(FP), DX
	MOVQ         length+24(FP), CX
	VBROADCASTSD weight+32(FP), Y1
	XORQ         AX, AX

next:
	VMOVUPD (SI)(AX*8), Y0
	VSUBPD  (DX)(AX*8), Y0, Y0
	VMULPD  Y1, Y0, Y0
	VADDPD  (DI)(AX*8), Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	ADDQ    $4, AX
	CMPQ    AX, CX
	JLT     next
	VZEROUPPER
	RET

// NOISY puts in Y0 the four sums from a place on.
#define NOISY(place) \
	VMULPD (SI)(place*8), Y1, Y0 \
	VADDPD (DI)(place*8), Y0, Y0

// func leastWithNoiseAVX2(row, noise *float64, length int, temperature float64) (place int, least float64)
TEXT ·leastWithNoiseAVX2(SB), NOSPLIT, $0-48
	MOVQ         row+0(FP), DI
	MOVQ         noise+8(FP), SI
	MOVQ         length+16(FP), CX
	VBROADCASTSD temperature+24(FP), Y1
	SUBQ         $4, CX                 // the last vector, which may overlap the one before
	NOISY(CX)
	VMOVAPD      Y0, Y2                 // the least of each lane
	XORQ         AX, AX

lower:
	NOISY(AX)
	VMINPD Y0, Y2, Y2
	ADDQ   $4, AX
	CMPQ   AX, CX
	JLT    lower

	VPERM2F128 $1, Y2, Y2, Y0
	VMINPD     Y0, Y2, Y2
	VPERMILPD  $5, Y2, Y0
	VMINPD     Y0, Y2, Y2     // the least of all, in every lane
	XORQ       AX, AX

seek:
	NOISY(AX)
	VCMPPD    $8, Y0, Y2, Y0 // equal or unordered, so that a NaN ends the loop too
	VMOVMSKPD Y0, DX
	BSFL      DX, DX
	JNZ       found
	ADDQ      $4, AX
	CMPQ      AX, CX
	CMOVQGT   CX, AX
	JMP       seek

found:
	ADDQ   DX, AX
	MOVQ   AX, place+32(FP)
	VMOVSD X2, least+40(FP)
	VZEROUPPER
	RET
