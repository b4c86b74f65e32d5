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
