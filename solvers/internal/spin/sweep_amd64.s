//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func vectorSweep(cells *cell, labels *lanes, count int, noise *noiseTable, heat, random uint64) uint64
TEXT ·vectorSweep(SB), NOSPLIT, $0-56
	MOVQ         cells+0(FP), SI
	MOVQ         labels+8(FP), DI
	MOVQ         count+16(FP), CX
	MOVQ         noise+24(FP), R8
	MOVQ         heat+32(FP), AX
	MOVQ         random+40(FP), R9
	MOVQ         $const_randomFactor, R10
	MOVQ         DI, R11                   // the labels of the variable in hand
	VMOVQ        AX, X8
	VPBROADCASTW X8, Y8                    // the heat
	VPCMPEQW     Y9, Y9, Y9
	VPSRLW       $15, Y9, Y9               // ones

variable:
	MOVL         cell_index(SI), DX
	VPBROADCASTW cell_low(SI), Y0  // what label 1 costs over label 0
	VPBROADCASTW cell_high(SI), Y3
	ADDQ         $cell__size, SI
	TESTL        DX, DX
	JZ           decide

twoArcs:
	MOVL         cell_index(SI), AX
	MOVL         (cell__size+cell_index)(SI), BX
	SHLQ         $5, AX
	SHLQ         $5, BX
	VPBROADCASTD cell_low(SI), Y1
	VPBROADCASTD (cell__size+cell_low)(SI), Y2
	VPSIGNW      (DI)(AX*1), Y1, Y1            // times a label of 0 or 1
	VPSIGNW      (DI)(BX*1), Y2, Y2
	VPADDW       Y1, Y2, Y1
	VPADDW       Y1, Y0, Y0
	ADDQ         $(2*cell__size), SI
	SUBL         $2, DX
	JNZ          twoArcs

decide:
	IMULQ    R10, R9
	INCQ     R9
	MOVQ     R9, AX
	SHRQ     $(64-const_noiseBits), AX
	VPMULHUW Y8, Y3, Y3
	VPMULHUW (R8)(AX*2), Y3, Y3        // the thresholds
	VMOVDQU  (R11), Y4
	VPCMPEQW Y9, Y4, Y5
	VPXOR    Y5, Y0, Y0
	VPADDW   Y4, Y0, Y0                // the changes in energy: negated where the label is 1
	VPCMPGTW Y3, Y0, Y0                // where the label stays
	VPANDN   Y9, Y0, Y0
	VPXOR    Y0, Y4, Y4
	VMOVDQU  Y4, (R11)
	ADDQ     $32, R11
	DECQ     CX
	JNZ      variable

	VZEROUPPER
	MOVQ R9, ret+48(FP)
	RET

// ADD_ROW adds CX entries at SI, of so many bytes each, to the sums at DI, with the sign in AX.
#define ADD_ROW(widen, bytes) \
	VMOVQ        AX, X2             \
	VPBROADCASTD X2, Y2             \
entries:                            \
	PREFETCHT0   1024(SI)           \
	widen        (SI), Y0           \
	widen        (8*bytes)(SI), Y1  \
	VPSIGND      Y2, Y0, Y0         \
	VPSIGND      Y2, Y1, Y1         \
	VPADDD       (DI), Y0, Y0       \
	VPADDD       32(DI), Y1, Y1     \
	VMOVDQU      Y0, (DI)           \
	VMOVDQU      Y1, 32(DI)         \
	ADDQ         $(16*bytes), SI    \
	ADDQ         $64, DI            \
	SUBQ         $16, CX            \
	JNZ          entries            \
	VZEROUPPER

// func vectorAddNarrow(sums *int32, row *int8, count int, sign int64)
TEXT ·vectorAddNarrow(SB), NOSPLIT, $0-32
	MOVQ sums+0(FP), DI
	MOVQ row+8(FP), SI
	MOVQ count+16(FP), CX
	MOVQ sign+24(FP), AX
	ADD_ROW(VPMOVSXBD, 1)
	RET

// func vectorAddWide(sums *int32, row *int16, count int, sign int64)
TEXT ·vectorAddWide(SB), NOSPLIT, $0-32
	MOVQ sums+0(FP), DI
	MOVQ row+8(FP), SI
	MOVQ count+16(FP), CX
	MOVQ sign+24(FP), AX
	ADD_ROW(VPMOVSXWD, 2)
	RET
