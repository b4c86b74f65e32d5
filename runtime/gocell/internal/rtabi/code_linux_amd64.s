#include "funcdata.h"
#include "textflag.h"

// The frame is where a Go function may spill its arguments, and above that the address at which the code goes on.
// The prologue's check of the stack is also where the runtime stops a goroutine whose code has returned for that.
TEXT ·Run(SB), 0, $136-16
	NO_LOCAL_POINTERS
	MOVQ code+8(FP), R12

enter:
	MOVQ  state+0(FP), R15
	MOVQ  (R15), R13
	ADDQ  R15, R13
	CALL  R12
	TESTQ DX, DX
	JZ    done
	MOVQ  R12, resume-8(SP)
	MOVQ  (DX), R12
	CALL  R12
	MOVQ  resume-8(SP), R12
	JMP   enter

done:
	RET

DATA  ·barrierFlag(SB)/8, $runtime·writeBarrier(SB)
GLOBL ·barrierFlag(SB), RODATA, $8
