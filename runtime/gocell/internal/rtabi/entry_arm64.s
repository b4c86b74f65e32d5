#include "textflag.h"
#include "entries.h"

// Entries are called with Go's register convention, in which R19 and R20 are free and R26 holds the closure.
// They count from 1, as on amd64.
#define ENTRY(n) MOVD $(n), R19; JMP dispatch<>(SB)

TEXT entries<>(SB), NOSPLIT|NOFRAME, $0-0
	ENTRIES

TEXT dispatch<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD $·targets(SB), R20
	SUB  $1, R19
	MOVD (R20)(R19<<3), R26
	MOVD (R26), R20
	JMP  (R20)

DATA  ·firstEntry(SB)/8, $entries<>(SB)
GLOBL ·firstEntry(SB), RODATA, $8

TEXT ·currentGoroutine(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET
