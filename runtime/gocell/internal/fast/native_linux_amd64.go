//go:build !race

package fast

import (
	"slices"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/x86"
)

// Machine code does only the common case of a step. Whenever anything else is called for, it gives up before the step
// has had an effect, and the step's closure does all of it again: a failed check, a full slice, an interrupt, a pointer
// to store while the collector runs, or an operation that has no translation. So what a program means, and every error,
// is written once, in the closures. No value stays in a register from one step to the next.

// These registers have fixed jobs. AX, CX and DX are for single instructions, and the rest hold values within a step.
const (
	calleeRegister    = x86.R11 // the frame that a call is filling
	scratch           = x86.R12
	frameRegister     = x86.R13
	goroutineRegister = x86.R14
	machineRegister   = x86.R15
)

// A translator writes the machine code of one function.
type translator struct {
	x86.Assembler
	*compiler
	rtabi.Layout
	code   *code
	labels map[*step]*x86.Label
	giveUp *x86.Label // leaves the present step to its closure

	freeWords, freeFloats []x86.Register
}

// untranslatable is the panic that leaves a step without machine code.
type untranslatable struct{}

func (m *machine) runNative(address uintptr) { rtabi.Run(unsafe.Pointer(m), address) }

// translate gives steps machine code. If the system allows none, they keep to their closures.
func (c *compiler) translate(compiled *code, steps []*step) {
	t := &translator{compiler: c, Layout: rtabi.RuntimeLayout(), code: compiled, labels: map[*step]*x86.Label{}}
	for _, s := range steps {
		t.labels[s] = new(x86.Label)
	}
	exits, translated := make([]x86.Label, len(steps)), make([]bool, len(steps))
	for i, s := range steps {
		t.giveUp = &exits[i]
		t.Mark(t.labels[s])
		var following *step
		if i+1 < len(steps) {
			following = steps[i+1]
		}
		translated[i] = t.try(s, following)
	}
	for i, s := range steps {
		t.Mark(&exits[i])
		t.leave(s, nil)
	}
	start, err := rtabi.Executable(t.Finish(), compiled)
	if err != nil {
		return
	}
	compiled.keep = append(compiled.keep, steps)
	for i, s := range steps {
		if translated[i] {
			s.native = start + uintptr(t.labels[s].Offset)
		}
	}
}

// try translates a step, or else writes code that gives up at once.
func (t *translator) try(s, following *step) (translated bool) {
	before := t.Assembler
	defer func() {
		if failure := recover(); failure == (untranslatable{}) {
			t.Assembler = before
			t.Jump(t.giveUp)
		} else if failure != nil {
			panic(failure)
		}
	}()
	t.releaseAll()
	if next := t.step(s, following); next != nil && next != following {
		t.Jump(t.labels[next])
	}
	return true
}

// step translates a step, and returns the one that its code runs on to, if any.
func (t *translator) step(s, following *step) *step {
	switch s.kind {
	case testing:
		return t.test(s, following)
	case calling:
		return t.call(s)
	case resuming:
		t.resume(s)
		return s.next
	case returning:
		t.goBack()
		return nil
	}
	switch statement := s.statement.(type) {
	case nil:
		t.entrance()
	case *ir.Assign:
		t.assign(s, statement)
	case *ir.Update:
		t.update(statement)
	case *ir.Primitive:
		t.primitive(s, statement)
	case *ir.Require:
		t.Apply(x86.CompareConstant8, t.fixed(scratch, unsafe.Pointer(statement.Value)), 0)
		t.JumpIf(x86.Equal, t.giveUp)
	}
	return s.next
}

func (t *translator) test(s, following *step) *step {
	if s.polls {
		t.giveUpIfSet(&t.runtime.Stopping)
		t.yield()
	}
	jump, ok := s.statement.(*ir.Jump)
	if !ok {
		return s.next
	}
	holds := t.condition(jump.If)
	if s.next == following {
		t.JumpIf(holds.Not(), t.labels[s.otherwise])
		return s.next
	}
	t.JumpIf(holds, t.labels[s.next])
	return s.otherwise
}

func (t *translator) entrance() {
	if t.code.calls {
		t.yield()
	}
	if t.source.Enters {
		t.giveUpIfSet(&t.runtime.Stopping)
		t.Apply(x86.CompareConstant32, t.fixed(scratch, unsafe.Pointer(&t.runtime.Offered)), 0)
		t.JumpIf(x86.Equal.Not(), t.giveUp)
	}
	for _, guard := range t.source.Guards {
		t.giveUpIfSet(guard.Value)
	}
}

// yield gives up if the Go runtime wants the goroutine to stop for a moment.
func (t *translator) yield() {
	t.Apply(x86.CompareConstant, at(goroutineRegister, t.StackGuard), 0)
	t.JumpIf(x86.Less, t.giveUp)
}

func (t *translator) giveUpIfSet(flag *bool) {
	t.Apply(x86.CompareConstant8, t.fixed(scratch, unsafe.Pointer(flag)), 0)
	t.JumpIf(x86.Equal.Not(), t.giveUp)
}

func (t *translator) giveUpIfZero(r x86.Register) {
	t.Emit(x86.Test, r, x86.In(r))
	t.JumpIf(x86.Equal, t.giveUp)
}

// fixed returns the memory at an address, by way of a register.
func (t *translator) fixed(r x86.Register, address unsafe.Pointer) x86.Operand {
	if address != unsafe.Pointer(t.Marking) {
		t.code.keep = append(t.code.keep, address)
	}
	t.Set(r, uint64(uintptr(address)))
	return x86.At(r, 0)
}

// leave tells the machine which step it is at, and returns to rtabi.Run with a func value for it to call, or nil.
func (t *translator) leave(s *step, fn unsafe.Pointer) {
	t.Set(x86.DX, uint64(uintptr(unsafe.Pointer(s))))
	t.Emit(x86.Store, x86.DX, at(machineRegister, unsafe.Offsetof(machine{}.step)))
	t.Emit(x86.Subtract, frameRegister, x86.In(machineRegister))
	t.Emit(x86.Store, frameRegister, at(machineRegister, unsafe.Offsetof(machine{}.toFrame)))
	t.fixed(x86.DX, fn)
	t.Return()
}

// callGo calls a func value whose arguments are in their registers. No other register keeps its value.
func (t *translator) callGo(s *step, fn unsafe.Pointer) {
	back := new(x86.Label)
	t.SetToLabel(scratch, back)
	t.leave(s, fn)
	t.Mark(back)
	t.releaseAll()
}

// funcValue returns the pointer that a func value is.
func funcValue[F any](fn F) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&fn)) }

// argumentRegisters are those of Go's convention, in their order.
func argumentRegisters() []x86.Register {
	return []x86.Register{x86.AX, x86.BX, x86.CX, x86.DI, x86.SI, x86.R8, x86.R9, x86.R10, x86.R11}
}

func (t *translator) primitive(s *step, p *ir.Primitive) {
	operands := slices.Concat(p.Args, p.Results)
	places, parked := make([]x86.Operand, len(operands)), make([]x86.Register, len(operands))
	for i, e := range operands { // computing one address may need the register that another belongs in
		places[i] = t.place(e)
		if places[i].Base != frameRegister {
			parked[i] = t.takeFloat()
			t.Emit(x86.BitsToFloat, parked[i], x86.In(places[i].Base))
			t.release(places[i].Base)
		}
	}
	for i, r := range argumentRegisters()[:len(operands)] {
		if places[i].Base != frameRegister {
			t.Emit(x86.FloatToBits, parked[i], x86.In(r))
			places[i].Base = r
		}
		t.Emit(x86.LoadAddress, r, places[i])
	}
	for _, r := range argumentRegisters()[len(operands):primitiveOperands] { // Go takes them for pointers
		t.Set(r, 0)
	}
	t.callGo(s, funcValue(p.Run))
}
