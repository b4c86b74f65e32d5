package rtabi

import (
	"errors"
	"sync/atomic"
	"unsafe"
)

// A method table holds addresses of code, where a func value made at run time needs a closure as well. So the
// assembly files have a row of entries, of which the i-th jumps to the func value in targets[i]. Like the types that
// use them, entries belong to the process and are never freed.
const entryCount = 1 << 14

var (
	targets     [entryCount]unsafe.Pointer
	entriesUsed atomic.Int32
)

// firstEntry is the address of the row. The assembly files define it.
var firstEntry unsafe.Pointer

// An Entry is machine code that calls a func value.
type Entry struct {
	code   unsafe.Pointer
	target *unsafe.Pointer
}

// NewEntry returns an entry, which needs a target before it is called.
func NewEntry() (Entry, error) {
	i := int(entriesUsed.Add(1)) - 1
	if i >= entryCount {
		return Entry{}, errors.New("this kernel has defined too many methods; restart it")
	}
	return Entry{unsafe.Add(firstEntry, i*entrySize), &targets[i]}, nil
}

// Lead makes the entry call a closure.
func (e Entry) Lead(to *Closure) { *e.target = unsafe.Pointer(to) }
