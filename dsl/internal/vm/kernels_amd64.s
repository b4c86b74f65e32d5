#include "textflag.h"

// Each kernel works on four lanes at a time, and so up to three lanes past the end of its columns.
// Y0 and Y1 hold the arguments, Y2 the result, Y13 the sign bit, Y14 zero and Y15 one.
// A lane of all ones is a NaN, so a comparison's mask can be ORed in to give one.

#define EQ $0x00
#define UNORDERED $0x03
#define NE $0x04
#define ORDERED $0x07
#define LT $0x11
#define LE $0x12
#define DOWN $0x09

#define CONSTANTS \
	VPCMPEQQ Y13, Y13, Y13; \
	VPSLLQ   $54, Y13, Y15; \
	VPSRLQ   $2, Y15, Y15;  \
	VPSLLQ   $63, Y13, Y13; \
	VXORPD   Y14, Y14, Y14

#define OPEN \
	MOVQ    out_base+0(FP), DI; \
	MOVQ    out_len+8(FP), CX;  \
	MOVQ    a_base+24(FP), SI;  \
	MOVQ    b_base+48(FP), DX;  \
	XORQ    AX, AX;             \
	CONSTANTS;                  \
	PCALIGN $32;                \
next:                               \
	VMOVUPD (SI)(AX*8), Y0;     \
	VMOVUPD (DX)(AX*8), Y1

#define CLOSE \
	VMOVUPD Y2, (DI)(AX*8); \
	ADDQ    $4, AX;         \
	CMPQ    AX, CX;         \
	JLT     next;           \
	VZEROUPPER;             \
	RET

#define PASS_NAN \
	VCMPPD UNORDERED, Y1, Y0, Y3; \
	VORPD  Y3, Y2, Y2

#define COMPARE(how) \
	VCMPPD how, Y1, Y0, Y2; \
	VANDPD Y15, Y2, Y2;     \
	PASS_NAN

TEXT ·vectorAdd(SB), NOSPLIT, $0-72
	OPEN
	VADDPD Y1, Y0, Y2
	CLOSE

TEXT ·vectorSub(SB), NOSPLIT, $0-72
	OPEN
	VSUBPD Y1, Y0, Y2
	CLOSE

// A NaN from two numbers is 0 times infinity, which is 0.
TEXT ·vectorMul(SB), NOSPLIT, $0-72
	OPEN
	VMULPD Y1, Y0, Y2
	VCMPPD ORDERED, Y2, Y2, Y3
	VANDPD Y3, Y2, Y2
	PASS_NAN
	CLOSE

TEXT ·vectorDiv(SB), NOSPLIT, $0-72
	OPEN
	VADDPD Y14, Y1, Y1
	VDIVPD Y1, Y0, Y2
	CLOSE

TEXT ·vectorMin(SB), NOSPLIT, $0-72
	OPEN
	VMINPD Y1, Y0, Y2
	PASS_NAN
	CLOSE

TEXT ·vectorMax(SB), NOSPLIT, $0-72
	OPEN
	VMAXPD Y1, Y0, Y2
	PASS_NAN
	CLOSE

TEXT ·vectorEq(SB), NOSPLIT, $0-72
	OPEN
	COMPARE(EQ)
	CLOSE

TEXT ·vectorNe(SB), NOSPLIT, $0-72
	OPEN
	COMPARE(NE)
	CLOSE

TEXT ·vectorLt(SB), NOSPLIT, $0-72
	OPEN
	COMPARE(LT)
	CLOSE

TEXT ·vectorLe(SB), NOSPLIT, $0-72
	OPEN
	COMPARE(LE)
	CLOSE

TEXT ·vectorQuot(SB), NOSPLIT, $0-72
	OPEN
	VDIVPD   Y1, Y0, Y2
	VROUNDPD DOWN, Y2, Y2
	CLOSE

TEXT ·vectorRem(SB), NOSPLIT, $0-72
	OPEN
	VDIVPD   Y1, Y0, Y2
	VROUNDPD DOWN, Y2, Y2
	VMULPD   Y1, Y2, Y2
	VSUBPD   Y2, Y0, Y2
	CLOSE

TEXT ·vectorCheck(SB), NOSPLIT, $0-72
	OPEN
	VROUNDPD DOWN, Y0, Y2
	VCMPPD   NE, Y0, Y2, Y2
	VCMPPD   LT, Y14, Y0, Y3
	VORPD    Y3, Y2, Y2
	VCMPPD   LE, Y0, Y1, Y3
	VORPD    Y3, Y2, Y2
	VORPD    Y0, Y2, Y2
	PASS_NAN
	CLOSE

TEXT ·vectorNeg(SB), NOSPLIT, $0-72
	OPEN
	VXORPD Y13, Y0, Y2
	CLOSE

TEXT ·vectorAbs(SB), NOSPLIT, $0-72
	OPEN
	VANDNPD Y0, Y13, Y2
	CLOSE

TEXT ·vectorSqrt(SB), NOSPLIT, $0-72
	OPEN
	VSQRTPD Y0, Y2
	CLOSE

TEXT ·vectorFloor(SB), NOSPLIT, $0-72
	OPEN
	VROUNDPD DOWN, Y0, Y2
	CLOSE

TEXT ·vectorChoose(SB), NOSPLIT, $0-96
	MOVQ condition_base+72(FP), BX
	OPEN
	VMOVUPD   (BX)(AX*8), Y4
	VCMPPD    EQ, Y14, Y4, Y3
	VBLENDVPD Y3, Y1, Y0, Y2
	VCMPPD    UNORDERED, Y4, Y4, Y3
	VORPD     Y3, Y2, Y2
	CLOSE

// The index is made in floating point, where a NaN fails both tests of its range, and a lane that fails is not read.
TEXT ·vectorLookUp(SB), NOSPLIT, $0-96
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         indexes_base+24(FP), SI
	MOVQ         entries_base+48(FP), DX
	VBROADCASTSD stride+72(FP), Y10
	VBROADCASTSD offset+80(FP), Y11
	VBROADCASTSD size+88(FP), Y12
	VXORPD       Y14, Y14, Y14
	XORQ         AX, AX
	PCALIGN      $32

next:
	VMULPD      (SI)(AX*8), Y10, Y0
	VADDPD      Y11, Y0, Y0
	VCMPPD      LE, Y0, Y14, Y3
	VCMPPD      LT, Y12, Y0, Y4
	VANDPD      Y4, Y3, Y3
	VCVTTPD2DQY Y0, X1
	VMOVMSKPD   Y3, BX
	CMPL        BX, $15
	JNE         masked

	// Four plain loads are faster than a gather.
	VMOVQ       X1, R8
	VPEXTRQ     $1, X1, R10
	MOVL        R8, R9
	MOVL        R10, R11
	SHRQ        $32, R8
	SHRQ        $32, R10
	VMOVSD      (DX)(R9*8), X2
	VMOVSD      (DX)(R11*8), X4
	VMOVHPD     (DX)(R8*8), X2, X2
	VMOVHPD     (DX)(R10*8), X4, X4
	VINSERTF128 $1, X4, Y2, Y2
	CLOSE

masked:
	VPCMPEQQ   Y2, Y2, Y2
	VGATHERDPD Y3, (DX)(X1*8), Y2
	CLOSE

TEXT ·vectorLookUpInts(SB), NOSPLIT, $0-96
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         indexes_base+24(FP), SI
	MOVQ         entries_base+48(FP), DX
	VBROADCASTSD stride+72(FP), Y10
	VBROADCASTSD offset+80(FP), Y11
	VBROADCASTSD size+88(FP), Y12
	VXORPD       Y14, Y14, Y14
	VPCMPEQQ     Y13, Y13, Y13
	XORQ         AX, AX
	PCALIGN      $32

next:
	VMULPD (SI)(AX*8), Y10, Y0
	VADDPD Y11, Y0, Y0
	VCMPPD LE, Y0, Y14, Y3
	VCMPPD LT, Y12, Y0, Y4
	VANDPD Y4, Y3, Y3

	// An index out of range reads entry 0, and then gives NaN.
	VANDPD      Y3, Y0, Y0
	VCVTTPD2DQY Y0, X1
	VMOVQ       X1, R8
	VPEXTRQ     $1, X1, R10
	MOVL        R8, R9
	MOVL        R10, R11
	SHRQ        $32, R8
	SHRQ        $32, R10
	VMOVD       (DX)(R9*4), X2
	VPINSRD     $1, (DX)(R8*4), X2, X2
	VPINSRD     $2, (DX)(R11*4), X2, X2
	VPINSRD     $3, (DX)(R10*4), X2, X2
	VCVTDQ2PD   X2, Y2
	VBLENDVPD   Y3, Y2, Y13, Y2
	CLOSE

TEXT ·vectorTally(SB), NOSPLIT, $0-32
	MOVQ     t+0(FP), DI
	MOVQ     numbers_base+8(FP), SI
	MOVQ     numbers_len+16(FP), CX
	VMOVUPD  (DI), Y0
	VMOVUPD  32(DI), Y1
	VMOVUPD  64(DI), Y2
	VPCMPEQQ Y13, Y13, Y13
	VPSRLQ   $1, Y13, Y13
	XORQ     AX, AX
	PCALIGN  $32

next:
	VMOVUPD (SI)(AX*8), Y3
	VADDPD  Y3, Y0, Y4
	VSUBPD  Y0, Y4, Y5
	VSUBPD  Y5, Y4, Y6
	VSUBPD  Y6, Y0, Y6
	VSUBPD  Y5, Y3, Y5
	VADDPD  Y5, Y6, Y6
	VADDPD  Y6, Y1, Y1
	VMOVAPD Y4, Y0
	VANDPD  Y13, Y3, Y3
	VADDPD  Y3, Y2, Y2
	ADDQ    $4, AX
	CMPQ    AX, CX
	JLT     next
	VMOVUPD Y0, (DI)
	VMOVUPD Y1, 32(DI)
	VMOVUPD Y2, 64(DI)
	VZEROUPPER
	RET

TEXT ·vectorStretch(SB), NOSPLIT, $0-56
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ from_base+24(FP), SI
	MOVQ times+48(FP), DX
	LEAQ (DI)(CX*8), CX

value:
	VBROADCASTSD (SI), Y0
	XORQ         AX, AX

run:
	VMOVUPD Y0, (DI)(AX*8)
	ADDQ    $4, AX
	CMPQ    AX, DX
	JLT     run
	ADDQ    $8, SI
	LEAQ    (DI)(DX*8), DI
	CMPQ    DI, CX
	JCS     value
	VZEROUPPER
	RET
