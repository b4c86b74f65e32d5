#include "funcdata.h"
#include "textflag.h"

// The code of every Closure. It leaves the registers that hold arguments and results alone.
TEXT closure<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD 8(R26), R19
	CBZ  R19, registers
	MOVD R19, R26
	MOVD (R26), R20
	JMP  (R20)

registers:
	JMP enter<>(SB)

// The frame is where receive may spill its arguments. R8 is the last of them.
TEXT enter<>(SB), NOSPLIT, $112-0
	NO_LOCAL_POINTERS
	MOVD R26, R8
	MOVD ·receiver(SB), R26
	MOVD (R26), R20
	CALL (R20)
	RET

DATA  ·closureCode(SB)/8, $closure<>(SB)
GLOBL ·closureCode(SB), RODATA, $8
