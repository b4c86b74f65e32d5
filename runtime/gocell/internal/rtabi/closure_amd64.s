#include "funcdata.h"
#include "textflag.h"

// The code of every Closure. It leaves the registers that hold arguments and results alone.
TEXT closure<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ  8(DX), R12
	TESTQ R12, R12
	JZ    registers
	MOVQ  R12, DX
	MOVQ  (DX), R12
	JMP   R12

registers:
	JMP enter<>(SB)

// The frame is where receive may spill its arguments. R11 is the last of them.
TEXT enter<>(SB), NOSPLIT, $112-0
	NO_LOCAL_POINTERS
	MOVQ DX, R11
	MOVQ ·receiver(SB), DX
	MOVQ (DX), R12
	CALL R12
	RET

DATA  ·closureCode(SB)/8, $closure<>(SB)
GLOBL ·closureCode(SB), RODATA, $8
