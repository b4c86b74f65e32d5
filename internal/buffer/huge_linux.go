package buffer

import "syscall"

// preferHugePages takes memory that starts on a page, as every large allocation does. It is only advice, and may fail.
func preferHugePages(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }
