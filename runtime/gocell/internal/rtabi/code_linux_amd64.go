package rtabi

import (
	"runtime"
	"syscall"
	"unsafe"
)

// Machine code that is made at run time is unknown to the Go runtime, which can neither stop it nor walk a stack that
// it has frames on. So it uses no stack, never calls, and returns to Run whenever Go has anything to do. It has to keep
// SP, BP, R14 (the goroutine) and X15 (zero).

// Run calls machine code with the state in R15, and in R13 the state's address plus its first word. If the code returns
// with a func value in DX, Run calls that with the registers as they are, and then in the same way the code at R12.
//
//go:noescape
func Run(state unsafe.Pointer, code uintptr)

// Executable copies code to memory that can be run but not written, until the owner is collected.
func Executable[T any](code []byte, owner *T) (address uintptr, err error) {
	memory, err := syscall.Mmap(-1, 0, len(code), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return 0, err
	}
	runtime.AddCleanup(owner, func(memory []byte) { _ = syscall.Munmap(memory) }, memory)
	copy(memory, code)
	return uintptr(unsafe.Pointer(&memory[0])), syscall.Mprotect(memory, syscall.PROT_READ|syscall.PROT_EXEC)
}

// barrierFlag is defined in the assembly file.
var barrierFlag *bool

// Layout tells machine code where things are.
type Layout struct {
	// Marking is set while the collector needs to hear of every pointer that is stored outside a stack.
	Marking *bool
	// StackGuard is the offset in a goroutine of a word that is negative while the runtime wants it to stop.
	StackGuard uintptr
	// ClosureCode is the first word of every Closure, and the others are the offsets of its fields.
	ClosureCode, ClosureForward, ClosureTarget uintptr
	// The rest is what MethodOf reads.
	MethodTable, FirstEntry, EntrySize, EntryCount uintptr
	Targets                                        unsafe.Pointer
}

// RuntimeLayout returns the layout.
func RuntimeLayout() Layout {
	return Layout{barrierFlag, unsafe.Offsetof(goroutine{}.stackGuard),
		closureCode, unsafe.Offsetof(Closure{}.forward), unsafe.Offsetof(Closure{}.target),
		unsafe.Offsetof(itab{}.methods), uintptr(firstEntry), entrySize, entryCount, unsafe.Pointer(&targets)}
}

// Allocator returns a func value that takes a *Type, and does what its New does.
func Allocator() func(*Type) unsafe.Pointer { return allocate }
