#include "textflag.h"
#include "entries.h"

// Entries are called with Go's register convention, in which R12 and R13 are free and DX holds the closure.
// They count from 1, as the assembler would shorten a move of 0.
#define ENTRY(n) MOVL $(n), R12; JMP dispatch<>(SB)

TEXT entries<>(SB), NOSPLIT|NOFRAME, $0-0
	ENTRIES

TEXT dispatch<>(SB), NOSPLIT|NOFRAME, $0-0
	LEAQ ·targets(SB), DX
	MOVQ -8(DX)(R12*8), DX
	MOVQ (DX), R12
	JMP  R12

DATA  ·firstEntry(SB)/8, $entries<>(SB)
GLOBL ·firstEntry(SB), RODATA, $8

TEXT ·currentGoroutine(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET
