//go:build !race

package fast

import (
	"reflect"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/x86"
)

// The fields of a frame's header.
const (
	toCallerAt = unsafe.Offsetof(block{}.toCaller)
	toNextAt   = unsafe.Offsetof(block{}.toNext)
	toLimitAt  = unsafe.Offsetof(block{}.toLimit)
	backAt     = unsafe.Offsetof(block{}.back)
)

// call does what machine.call does, for a callee that has machine code or is a known function of Go's.
func (t *translator) call(s *step) *step {
	statement := s.statement.(*ir.Call)
	if statement.Func.Op == ir.Constant {
		t.callKnown(s, statement)
		return s.next
	}
	t.passArguments(s, statement)
	closure, code, entry := t.integer(statement.Func), x86.AX, x86.DX
	t.giveUpIfZero(closure)
	t.resolve(closure, code)
	t.Emit(x86.Load, code, at(code, unsafe.Offsetof(Function{}.code)))
	t.giveUpIfZero(code)
	t.Emit(x86.Load, entry, at(code, unsafe.Offsetof(t.code.first)))
	t.Emit(x86.Load, entry, at(entry, unsafe.Offsetof(s.native)))
	t.giveUpIfZero(entry)

	size, room := x86.CX, scratch
	t.Emit(x86.Load, size, at(code, unsafe.Offsetof(t.code.size)))
	t.roomLeft(room)
	t.Emit(x86.Compare, size, x86.In(room))
	t.JumpIf(x86.Greater, t.giveUp)
	t.Emit(x86.Store, size, at(calleeRegister, toNextAt))
	t.Emit(x86.Store, room, at(calleeRegister, toLimitAt))
	t.Emit(x86.Store, closure, at(calleeRegister, unsafe.Offsetof(block{}.closure)))
	t.Emit(x86.Store, code, at(calleeRegister, unsafe.Offsetof(block{}.code)))
	t.fixed(scratch, unsafe.Pointer(s.next))
	t.Emit(x86.Store, scratch, at(calleeRegister, backAt))
	t.Emit(x86.Subtract, frameRegister, x86.In(calleeRegister))
	t.Emit(x86.Store, frameRegister, at(calleeRegister, toCallerAt))
	t.Emit(x86.Load, frameRegister, x86.In(calleeRegister))
	t.Apply(x86.JumpTo, x86.In(entry), 0)
	return nil
}

// resolve does what rtabi.Resolve does, and gives up if there is no target.
func (t *translator) resolve(closure, target x86.Register) {
	look, found := new(x86.Label), new(x86.Label)
	t.Set(scratch, uint64(t.ClosureCode))
	t.Mark(look)
	t.Emit(x86.Compare, scratch, x86.At(closure, 0))
	t.JumpIf(x86.Equal.Not(), t.giveUp)
	t.Emit(x86.Load, target, at(closure, t.ClosureTarget))
	t.Emit(x86.Test, target, x86.In(target))
	t.JumpIf(x86.Equal.Not(), found)
	t.Emit(x86.Load, closure, at(closure, t.ClosureForward))
	t.giveUpIfZero(closure)
	t.Jump(look)
	t.Mark(found)
}

// roomLeft computes the bytes that a callee may take.
func (t *translator) roomLeft(r x86.Register) {
	t.Emit(x86.Load, r, at(frameRegister, toLimitAt))
	t.Emit(x86.Subtract, r, at(frameRegister, toNextAt))
}

// makeRoom goes on to the following chunk if fewer bytes than some size are left. Any frame fits in that.
func (t *translator) makeRoom(size int) {
	enough, next, limit := new(x86.Label), x86.AX, x86.CX
	t.roomLeft(scratch)
	t.Apply(x86.CompareConstant, x86.In(scratch), int32(size))
	t.JumpIf(x86.Less.Not(), enough)
	t.Emit(x86.Load, next, at(frameRegister, toLimitAt))
	t.Emit(x86.Load, scratch, x86.In(next))
	t.Emit(x86.Add, scratch, x86.In(frameRegister))
	t.Emit(x86.Load, limit, at(scratch, unsafe.Offsetof(chunkEnd{}.followingSize)))
	t.giveUpIfZero(limit)
	t.Emit(x86.Add, next, at(scratch, unsafe.Offsetof(chunkEnd{}.toFollowing)))
	t.Emit(x86.Add, limit, x86.In(next))
	t.Emit(x86.Store, next, at(frameRegister, toNextAt))
	t.Emit(x86.Store, limit, at(frameRegister, toLimitAt))
	t.Mark(enough)
}

func (t *translator) findCallee(r x86.Register) {
	t.Emit(x86.Load, r, at(frameRegister, toNextAt))
	t.Emit(x86.Add, r, x86.In(frameRegister))
}

func (t *translator) passArguments(s *step, statement *ir.Call) {
	signature := s.call.signature
	t.makeRoom(s.call.size)
	t.findCallee(calleeRegister)
	for i, arg := range statement.Args {
		to := at(calleeRegister, signature.params[i].Offset)
		if signature.params[i].indirect {
			t.Emit(x86.Store, t.addressOf(t.place(arg)), to)
		} else {
			t.store(to, arg)
		}
		t.releaseAll()
	}
}

// callKnown calls a function of Go's with its arguments in registers. The frame keeps them alive meanwhile.
func (t *translator) callKnown(s *step, statement *ir.Call) {
	convention := s.call.signature.convention
	if convention == nil || statement.Callee == ir.Patient {
		panic(untranslatable{})
	}
	if statement.Callee == ir.Compiled {
		t.giveUpIfSet(&t.runtime.Stopping)
		t.Emit(x86.LoadUint32, x86.AX, t.fixed(scratch, unsafe.Pointer(&t.runtime.Abandonments)))
		t.Emit(x86.Store32, x86.AX, at(machineRegister, unsafe.Offsetof(machine{}.abandonments)))
	}
	t.passArguments(s, statement)
	t.Emit(x86.Load, scratch, x86.In(calleeRegister))
	for part := range convention.Arguments() {
		if part.IsFloat {
			t.Emit(x86.LoadFloat.Sized(part.Size), x86.Register(part.Register), at(scratch, part.Offset))
		} else {
			t.Emit(loadOf(part.Size, false), argumentRegisters()[part.Register], at(scratch, part.Offset))
		}
	}
	t.callGo(s, rtabi.FuncValue(statement.Func.Value))
	t.findCallee(scratch)
	for part := range convention.Results() {
		if part.IsFloat {
			t.Emit(x86.StoreFloat.Sized(part.Size), x86.Register(part.Register), at(scratch, part.Offset))
		} else {
			t.Emit(storeOf(part.Size), argumentRegisters()[part.Register], at(scratch, part.Offset))
		}
	}
}

// resume does what machine.resume does. It may give up midway, as copying the results twice does no harm.
func (t *translator) resume(s *step) {
	if s.polls {
		t.Emit(x86.LoadUint32, x86.AX, t.fixed(scratch, unsafe.Pointer(&t.runtime.Abandonments)))
		t.Emit(x86.LoadUint32, x86.CX, at(machineRegister, unsafe.Offsetof(machine{}.abandonments)))
		t.Emit(x86.Compare, x86.AX, x86.In(x86.CX))
		t.JumpIf(x86.Equal.Not(), t.giveUp)
	}
	t.findCallee(calleeRegister)
	for i, result := range s.statement.(*ir.Call).Results {
		slot := s.call.signature.results[i]
		from := at(calleeRegister, slot.Offset)
		if slot.indirect {
			from = x86.At(t.load(reflect.TypeFor[uintptr](), from), 0)
		}
		t.move(t.destination(result), from, slot.Type)
		t.releaseAll()
	}
}

// goBack returns to the caller's machine code.
func (t *translator) goBack() {
	t.Emit(x86.Load, x86.AX, at(frameRegister, backAt))
	t.giveUpIfZero(x86.AX)
	t.Emit(x86.Load, x86.AX, at(x86.AX, unsafe.Offsetof(step{}.native)))
	t.giveUpIfZero(x86.AX)
	t.Emit(x86.Add, frameRegister, at(frameRegister, toCallerAt))
	t.Apply(x86.JumpTo, x86.In(x86.AX), 0)
}

// method does what rtabi.MethodOf does, for a method of a cell's type.
func (t *translator) method(e *ir.Expr) x86.Register {
	r := t.firstWord(e.Args[0])
	t.giveUpIfZero(r)
	t.Emit(x86.Load, r, at(r, t.MethodTable+uintptr(e.Index)*word))
	t.Set(scratch, uint64(t.FirstEntry))
	t.Emit(x86.Subtract, r, x86.In(scratch))
	t.Apply(x86.CompareConstant, x86.In(r), int32(t.EntryCount*t.EntrySize))
	t.JumpIf(x86.Below.Not(), t.giveUp)
	t.Set(scratch, uint64(1<<32/t.EntrySize+1)) // divides a multiple of the size
	t.Emit(x86.Multiply, r, x86.In(scratch))
	t.Apply(x86.ShiftUnsignedBy, x86.In(r), 32)
	t.scale(r, word)
	t.fixed(scratch, t.Targets)
	t.Emit(x86.Add, r, x86.In(scratch))
	t.Emit(x86.Load, r, x86.At(r, 0))
	return r
}
