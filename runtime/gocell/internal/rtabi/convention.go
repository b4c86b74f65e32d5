package rtabi

import (
	"iter"
	"math/bits"
	"reflect"
	"unsafe"
)

// Go's internal calling convention (cmd/compile/abi-internal.md) takes arguments apart into words and floats, and gives
// each the next register of its kind. So a function whose arguments all fit can be called as one that takes every
// register. These are the registers that both amd64 and arm64 have, and enough floats for ordinary functions.
const (
	wordRegisters  = 9
	floatRegisters = 4
)

type takesAllRegisters = func(_, _, _, _, _, _, _, _, _ uintptr, _, _, _, _ float64) (_, _, _, _, _, _, _, _, _ uintptr, _, _, _, _ float64)

// Registers holds the arguments or the results of a call.
type Registers struct {
	words    [wordRegisters]uintptr
	floats   [floatRegisters]float64
	pointers [wordRegisters]unsafe.Pointer // copies of the words that are pointers, for the collector to see
}

// A Slot is where an argument or a result lies in a frame. A frame is on the stack, so it needs no write barriers, and
// has a word to spare after its last slot.
type Slot struct {
	Type   reflect.Type
	Offset uintptr
}

// A Convention moves the arguments and results of one signature between a frame and the registers.
type Convention struct {
	arguments, results               []part
	pointerArguments, pointerResults []uint8 // by register
	// CanReceive reports whether a register is left for the closure, as a Target needs.
	CanReceive bool
}

// A part is what one register holds.
type part struct {
	inFrame, inRegisters uintptr
	bits                 uintptr // which of the word's bits belong to it
}

// NewConvention returns nil if the arguments or the results do not fit in the registers.
func NewConvention(arguments, results []Slot) *Convention {
	var in, out assignment
	if !in.addAll(arguments) || !out.addAll(results) {
		return nil
	}
	return &Convention{in.parts, out.parts, in.pointers, out.pointers, in.words < wordRegisters}
}

type assignment struct {
	parts         []part
	pointers      []uint8
	words, floats uintptr
}

func (a *assignment) addAll(slots []Slot) bool {
	for _, slot := range slots {
		if slot.Type.Size() > 0 && !a.add(slot.Type, slot.Offset) {
			return false
		}
	}
	return a.words <= wordRegisters && a.floats <= floatRegisters
}

func (a *assignment) add(t reflect.Type, offset uintptr) bool {
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Type.Size() == 0 || !a.add(field.Type, offset+field.Offset) { // an empty field may bring padding
				return false
			}
		}
	case reflect.Array:
		return t.Len() == 1 && a.add(t.Elem(), offset)
	case reflect.Float32, reflect.Float64:
		a.addFloat(offset, t.Size())
	case reflect.Complex64, reflect.Complex128:
		a.addFloat(offset, t.Size()/2)
		a.addFloat(offset+t.Size()/2, t.Size()/2)
	default:
		for i, isPointer := range PointerWords(t) {
			if isPointer {
				a.pointers = append(a.pointers, uint8(a.words))
			}
			a.parts = append(a.parts, part{offset + uintptr(i)*wordSize, a.words * wordSize, lowBytes(t.Size())})
			a.words++
		}
	}
	return true
}

func (a *assignment) addFloat(offset, size uintptr) {
	a.parts = append(a.parts, part{offset, unsafe.Offsetof(Registers{}.floats) + a.floats*wordSize, lowBytes(size)})
	a.floats++
}

func lowBytes(count uintptr) uintptr { return 1<<(8*count) - 1 }

// Call calls a func value with the arguments in a frame, and leaves the results there. Between the return and the last
// store only this function's registers hold the results, so it calls nothing: the collector stops a running function
// only by a signal, and then takes every word for a possible pointer.
//
//go:norace
//go:nocheckptr
func (c *Convention) Call(fn, frame unsafe.Pointer) {
	var r struct {
		w [wordRegisters]uintptr
		f [floatRegisters]float64
	}
	for _, p := range c.arguments {
		*(*uintptr)(unsafe.Add(unsafe.Pointer(&r), p.inRegisters)) = *(*uintptr)(unsafe.Add(frame, p.inFrame)) & p.bits
	}
	w, f, call := &r.w, &r.f, *(*takesAllRegisters)(unsafe.Pointer(&fn))
	w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], f[0], f[1], f[2], f[3] =
		call(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], f[0], f[1], f[2], f[3])
	for _, p := range c.results {
		to := (*uintptr)(unsafe.Add(frame, p.inFrame))
		*to = *to&^p.bits | *(*uintptr)(unsafe.Add(unsafe.Pointer(&r), p.inRegisters))&p.bits
	}
}

// TakeArguments moves the arguments that a Target has received into a frame of zeros.
//
//go:norace
//go:nocheckptr
func (c *Convention) TakeArguments(frame unsafe.Pointer, r *Registers) {
	for _, p := range c.arguments {
		*(*uintptr)(unsafe.Add(frame, p.inFrame)) |= *(*uintptr)(unsafe.Add(unsafe.Pointer(r), p.inRegisters)) & p.bits
	}
}

// GiveResults moves the results in a frame to the registers that a Target returns.
//
//go:norace
//go:nocheckptr
func (c *Convention) GiveResults(r *Registers, frame unsafe.Pointer) {
	for _, p := range c.results {
		*(*uintptr)(unsafe.Add(unsafe.Pointer(r), p.inRegisters)) = *(*uintptr)(unsafe.Add(frame, p.inFrame)) & p.bits
	}
	for _, i := range c.pointerResults {
		*(*uintptr)(unsafe.Pointer(&r.pointers[i])) = r.words[i]
	}
}

// A Part is a piece of an argument or a result that travels in one register.
type Part struct {
	Offset, Size uintptr // in the frame
	Register     int     // counted among those of its kind
	IsFloat      bool
}

// Arguments yields the parts of the arguments.
func (c *Convention) Arguments() iter.Seq[Part] { return partsOf(c.arguments) }

// Results yields the parts of the results.
func (c *Convention) Results() iter.Seq[Part] { return partsOf(c.results) }

func partsOf(list []part) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		for _, p := range list {
			index := int(p.inRegisters / wordSize)
			if !yield(Part{p.inFrame, uintptr(bits.Len64(uint64(p.bits)) / 8), index % wordRegisters, index >= wordRegisters}) {
				return
			}
		}
	}
}
