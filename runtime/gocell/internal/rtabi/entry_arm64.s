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

TEXT ·entryRow(SB), NOSPLIT, $0-16
	MOVD $entries<>(SB), R0
	MOVD R0, first+0(FP)
	MOVD $8, R0
	MOVD R0, size+8(FP)
	RET

TEXT ·currentGoroutine(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET
