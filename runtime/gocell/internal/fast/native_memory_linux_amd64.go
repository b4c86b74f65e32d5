//go:build !race

package fast

import (
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/x86"
)

// floatScratch is the XMM register for single instructions. Those below it hold values within a step.
const floatScratch x86.Register = 14

func (t *translator) releaseAll() {
	t.freeWords = append(t.freeWords[:0], x86.BX, x86.SI, x86.DI, x86.R8, x86.R9, x86.R10)
	t.freeFloats = t.freeFloats[:0]
	for r := range floatScratch {
		t.freeFloats = append(t.freeFloats, floatScratch-1-r)
	}
}

func pop(free *[]x86.Register) x86.Register {
	if len(*free) == 0 {
		panic(untranslatable{})
	}
	r := (*free)[len(*free)-1]
	*free = (*free)[:len(*free)-1]
	return r
}

func (t *translator) take() x86.Register      { return pop(&t.freeWords) }
func (t *translator) takeFloat() x86.Register { return pop(&t.freeFloats) }

func (t *translator) release(r x86.Register) {
	if r != frameRegister && r != calleeRegister {
		t.freeWords = append(t.freeWords, r)
	}
}

func (t *translator) releaseFloat(r x86.Register) { t.freeFloats = append(t.freeFloats, r) }

func at(base x86.Register, offset uintptr) x86.Operand { return plus(x86.At(base, 0), offset) }

func plus(memory x86.Operand, offset uintptr) x86.Operand {
	if uintptr(memory.Offset)+offset > math.MaxInt32 {
		panic(untranslatable{})
	}
	memory.Offset += int32(offset)
	return memory
}

func isFloat(t reflect.Type) bool  { return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 }
func isSigned(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Int64 }

// isWord reports whether values of a type are held in a general register, extended to all of its bits.
func isWord(t reflect.Type) bool {
	return t.Kind() <= reflect.Uintptr || t.Kind() == reflect.Pointer || t.Kind() == reflect.Func
}

func loadOf(size uintptr, signed bool) x86.Opcode {
	loads := [...]x86.Opcode{1: x86.LoadUint8, 2: x86.LoadUint16, 4: x86.LoadUint32, 8: x86.Load}
	if signed {
		loads = [...]x86.Opcode{1: x86.LoadInt8, 2: x86.LoadInt16, 4: x86.LoadInt32, 8: x86.Load}
	}
	return loads[size]
}

func storeOf(size uintptr) x86.Opcode {
	return [...]x86.Opcode{1: x86.Store8, 2: x86.Store16, 4: x86.Store32, 8: x86.Store}[size]
}

// load reads memory into a new register, and is done with the memory's.
func (t *translator) load(typ reflect.Type, from x86.Operand) x86.Register {
	t.release(from.Base)
	r := t.take()
	t.Emit(loadOf(typ.Size(), isSigned(typ)), r, from)
	return r
}

// addressOf likewise puts the address of memory in a register.
func (t *translator) addressOf(memory x86.Operand) x86.Register {
	t.release(memory.Base)
	r := t.take()
	t.Emit(x86.LoadAddress, r, memory)
	return r
}

// place returns where an operand is. The caller has to release its register.
func (t *translator) place(e *ir.Expr) x86.Operand {
	switch e.Op {
	case ir.Constant, ir.Zero, ir.Global:
		return t.fixed(t.take(), t.refer(e).fixed)
	case ir.Local:
		if held := t.inHeap[e.Variable.Storage]; held != nil {
			return t.place(held)
		}
		return at(frameRegister, t.offsets[e.Variable.Storage])
	case ir.Field:
		return plus(t.place(e.Args[0]), e.Args[0].Type.Field(e.Index).Offset)
	case ir.Deref:
		return t.pointee(e.Args[0])
	}
	panic(untranslatable{})
}

// pointee returns what a pointer points to.
func (t *translator) pointee(pointer *ir.Expr) x86.Operand {
	switch pointer.Op {
	case ir.Address:
		return t.place(pointer.Args[0])
	case ir.Element:
		return t.element(pointer.Args[0], pointer.Args[1], pointer.Type.Elem().Size())
	}
	return x86.At(t.integer(pointer), 0)
}

// element returns an element of an array, a slice or a string.
func (t *translator) element(base, index *ir.Expr, stride uintptr) x86.Operand {
	whole, isArray := t.place(base), base.Type.Kind() == reflect.Array
	if isArray && index.Op == ir.Constant && uint64(index.Value.Int()) < uint64(base.Type.Len()) {
		return plus(whole, uintptr(index.Value.Int())*stride)
	}
	r := t.integer(index)
	if isArray {
		t.Set(scratch, uint64(base.Type.Len()))
		t.Emit(x86.Compare, r, x86.In(scratch))
	} else {
		t.Emit(x86.Compare, r, plus(whole, unsafe.Offsetof(rtabi.Slice{}.Len)))
	}
	t.JumpIf(x86.Below.Not(), t.giveUp)
	t.scale(r, stride)
	t.release(whole.Base)
	if isArray {
		t.Emit(x86.Add, r, x86.In(whole.Base))
		return x86.At(r, whole.Offset)
	}
	t.Emit(x86.Add, r, whole)
	return x86.At(r, 0)
}

func (t *translator) scale(r x86.Register, factor uintptr) {
	if factor != 1 {
		t.Set(scratch, uint64(factor))
		t.Emit(x86.Multiply, r, x86.In(scratch))
	}
}

// destination is place, for a variable that is about to be set.
func (t *translator) destination(e *ir.Expr) x86.Operand {
	to := t.place(e)
	if to.Base != frameRegister {
		t.mindCollector(e.Type)
	}
	return to
}

// mindCollector gives up if a value of some type may not be stored in the heap without a write barrier.
func (t *translator) mindCollector(typ reflect.Type) {
	if rtabi.TypeOf(typ).HasPointers() {
		t.giveUpIfSet(t.Marking)
	}
}

func (t *translator) assign(s *step, a *ir.Assign) {
	switch {
	case a.From.Op == ir.New:
		t.fixed(x86.AX, unsafe.Pointer(rtabi.TypeOf(a.From.Type.Elem())))
		t.callGo(s, funcValue(rtabi.Allocator()))
		r := t.take()
		t.Emit(x86.Load, r, x86.In(x86.AX))
		t.Emit(x86.Store, r, t.destination(a.To))
	case a.From.Op == ir.Apply && !isInstruction(a.From):
		for i, arg := range a.From.Args {
			r := t.float(arg)
			t.Emit(x86.CopyFloat, x86.Register(i), x86.In(r))
			t.releaseAll()
			t.freeFloats = slices.DeleteFunc(t.freeFloats, func(r x86.Register) bool { return r == 0 })
		}
		t.callGo(s, rtabi.FuncValue(a.From.Value))
		result := t.takeFloat() // the first register is where it is
		t.Emit(x86.StoreFloat.Sized(word), result, t.destination(a.To))
	default:
		t.store(t.destination(a.To), a.From)
	}
}

// store evaluates an expression into memory.
func (t *translator) store(to x86.Operand, e *ir.Expr) {
	switch size := e.Type.Size(); {
	case isWord(e.Type):
		t.Emit(storeOf(size), t.integer(e), to)
	case isFloat(e.Type):
		t.Emit(x86.StoreFloat.Sized(size), t.float(e), to)
	case e.IsOperand():
		t.move(to, t.place(e), e.Type)
	default:
		for i, r := range t.header(e) {
			t.Emit(x86.Store, r, plus(to, uintptr(i)*word))
		}
	}
}

// move copies a small value. It reads all of it first, as the two places may overlap.
func (t *translator) move(to, from x86.Operand, typ reflect.Type) {
	type piece struct {
		load, store x86.Opcode
		register    x86.Register
		offset      uintptr
	}
	var pieces []piece
	for offset, size := uintptr(0), word; offset < typ.Size(); {
		switch {
		case offset+size > typ.Size():
			size /= 2
			continue
		case typ.Size() == size && !isFloat(typ), size == 1:
			pieces = append(pieces, piece{loadOf(size, false), storeOf(size), x86.AX, offset})
		case size == 2:
			pieces = append(pieces, piece{loadOf(size, false), storeOf(size), x86.CX, offset})
		default:
			pieces = append(pieces, piece{x86.LoadFloat.Sized(size), x86.StoreFloat.Sized(size), t.takeFloat(), offset})
		}
		offset += size
	}
	for _, p := range pieces {
		t.Emit(p.load, p.register, plus(from, p.offset))
	}
	for _, p := range pieces {
		t.Emit(p.store, p.register, plus(to, p.offset))
	}
}

// header returns the words of a slice or a string.
func (t *translator) header(e *ir.Expr) []x86.Register {
	switch e.Op {
	case ir.Slice:
		return t.slice(e)
	case ir.Append:
		return t.append(e)
	case ir.Whole:
		words := []x86.Register{t.integer(e.Args[0]), t.take(), t.take()}
		t.Set(words[1], uint64(e.Args[0].Type.Elem().Len()))
		t.Emit(x86.Load, words[2], x86.In(words[1]))
		return words
	}
	from := t.place(e)
	words := make([]x86.Register, e.Type.Size()/word)
	for i := range words {
		words[i] = t.take()
		t.Emit(x86.Load, words[i], plus(from, uintptr(i)*word))
	}
	t.release(from.Base)
	return words
}

func (t *translator) slice(e *ir.Expr) []x86.Register {
	words, stride := t.header(e.Args[0]), uintptr(1)
	data, length, limit := words[0], words[1], words[len(words)-1]
	if e.Type.Kind() == reflect.Slice {
		stride = e.Type.Elem().Size()
	}
	within := func(bound *ir.Expr, most x86.Register) x86.Register {
		r := t.integer(bound)
		t.Emit(x86.Compare, r, x86.In(most))
		t.JumpIf(x86.Above, t.giveUp)
		t.release(r) // it is used at once
		return r
	}
	if len(e.Args) > 3 {
		t.Emit(x86.Load, limit, x86.In(within(e.Args[3], limit)))
	}
	if len(e.Args) > 2 {
		t.Emit(x86.Load, length, x86.In(within(e.Args[2], limit)))
	}
	low := within(e.Args[1], length)
	for _, r := range words[1:] {
		t.Emit(x86.Subtract, r, x86.In(low))
	}
	t.Emit(x86.LoadIf(x86.Equal), low, x86.In(limit)) // what is empty must not point past the end of its array
	t.scale(low, stride)
	t.Emit(x86.Add, data, x86.In(low))
	return words
}

func (t *translator) append(e *ir.Expr) []x86.Register {
	words, elem := t.header(e.Args[0]), e.Type.Elem()
	t.Emit(x86.Compare, words[1], x86.In(words[2]))
	t.JumpIf(x86.Equal, t.giveUp)
	t.mindCollector(elem)
	end := x86.At(calleeRegister, 0) // free, as an append is never part of a call
	t.Emit(x86.Load, end.Base, x86.In(words[1]))
	t.scale(end.Base, elem.Size())
	t.Emit(x86.Add, end.Base, x86.In(words[0]))
	t.store(end, e.Args[1])
	t.Apply(x86.AddConstant, x86.In(words[1]), 1)
	return words
}
