// Package x86 encodes the few amd64 instructions that package fast needs (Intel's manual, volume 2). It always takes
// the long form of an offset or a jump, so an instruction's size never depends on a later one.
package x86

import "encoding/binary"

// A Register is a general register or, in a floating-point instruction, the XMM register of the same number.
type Register uint8

// The general registers.
const (
	AX Register = iota
	CX
	DX
	BX
	SP
	BP
	SI
	DI
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
)

// An Operand is a register, or the memory at an offset from one.
type Operand struct {
	Base     Register
	Offset   int32
	IsMemory bool
}

// In returns a register as an operand.
func In(r Register) Operand { return Operand{Base: r} }

// At returns the memory at an offset from a register.
func At(base Register, offset int32) Operand { return Operand{base, offset, true} }

// An Opcode is an instruction on a register and an operand. Unless it stores, the register receives the result.
type Opcode struct {
	prefix byte
	wide   bool
	code   string
}

// Instructions on integers. Those that name no size work on 64 bits.
var (
	Load, Store                       = Opcode{0, true, "\x8b"}, Opcode{0, true, "\x89"}
	LoadInt8, LoadInt16, LoadInt32    = Opcode{0, true, "\x0f\xbe"}, Opcode{0, true, "\x0f\xbf"}, Opcode{0, true, "\x63"}
	LoadUint8, LoadUint16, LoadUint32 = Opcode{0, false, "\x0f\xb6"}, Opcode{0, false, "\x0f\xb7"}, Opcode{0, false, "\x8b"}
	Store8, Store16, Store32          = Opcode{0, false, "\x88"}, Opcode{0x66, false, "\x89"}, Opcode{0, false, "\x89"}
	LoadAddress                       = Opcode{0, true, "\x8d"}
	Add, Subtract, Multiply           = Opcode{0, true, "\x03"}, Opcode{0, true, "\x2b"}, Opcode{0, true, "\x0f\xaf"}
	And, Or, Xor                      = Opcode{0, true, "\x23"}, Opcode{0, true, "\x0b"}, Opcode{0, true, "\x33"}
	Compare, Test                     = Opcode{0, true, "\x3b"}, Opcode{0, true, "\x85"}
)

// Instructions on the bits of XMM registers. In the first two the operand is a general register.
var (
	BitsToFloat, FloatToBits = Opcode{0x66, true, "\x0f\x6e"}, Opcode{0x66, true, "\x0f\x7e"}
	CopyFloat                = Opcode{0, false, "\x0f\x28"}
	AndFloat, OrFloat        = Opcode{0, false, "\x0f\x54"}, Opcode{0, false, "\x0f\x56"}
	XorFloat                 = Opcode{0, false, "\x0f\x57"}
)

// A FloatOp is an instruction that comes in two precisions.
type FloatOp byte

// Their values are their opcodes.
const (
	LoadFloat      FloatOp = 0x10
	StoreFloat     FloatOp = 0x11
	FromInteger    FloatOp = 0x2a
	Truncate       FloatOp = 0x2c // to an integer of 64 bits
	CompareFloat   FloatOp = 0x2e // sets the flags as for unsigned numbers, and Unordered for a NaN
	SquareRoot     FloatOp = 0x51
	AddFloat       FloatOp = 0x58
	MultiplyFloat  FloatOp = 0x59
	OtherPrecision FloatOp = 0x5a
	SubtractFloat  FloatOp = 0x5c
	MinFloat       FloatOp = 0x5d
	DivideFloat    FloatOp = 0x5e
	MaxFloat       FloatOp = 0x5f
)

// Sized returns the instruction for floats of 4 or 8 bytes.
func (op FloatOp) Sized(size uintptr) Opcode {
	single, double := byte(0xf3), byte(0xf2)
	if op == CompareFloat {
		single, double = 0, 0x66
	}
	code := Opcode{double, op == FromInteger || op == Truncate, string([]byte{0x0f, byte(op)})}
	if size == 4 {
		code.prefix = single
	}
	return code
}

// A Unary is an instruction on one operand, and perhaps a constant or a fixed register.
type Unary struct {
	opcode    Opcode
	extension Register // takes the place of the register
	constant  int      // bytes
}

// Shifts take their count from CX. Divisions take DX and AX, and leave the remainder and the quotient there.
var (
	Not, Negate                  = Unary{Opcode{0, true, "\xf7"}, 2, 0}, Unary{Opcode{0, true, "\xf7"}, 3, 0}
	DivideUnsigned, DivideSigned = Unary{Opcode{0, true, "\xf7"}, 6, 0}, Unary{Opcode{0, true, "\xf7"}, 7, 0}
	ShiftLeft                    = Unary{Opcode{0, true, "\xd3"}, 4, 0}
	ShiftUnsigned, ShiftSigned   = Unary{Opcode{0, true, "\xd3"}, 5, 0}, Unary{Opcode{0, true, "\xd3"}, 7, 0}
	MultiplyWide                 = Unary{Opcode{0, true, "\xf7"}, 4, 0} // unsigned, by AX, with the high word in DX
	JumpTo                       = Unary{Opcode{0, false, "\xff"}, 4, 0}

	SetConstant, AddConstant = Unary{Opcode{0, true, "\xc7"}, 0, 4}, Unary{Opcode{0, true, "\x81"}, 0, 4}
	XorConstant              = Unary{Opcode{0, true, "\x81"}, 6, 4}
	CompareConstant          = Unary{Opcode{0, true, "\x81"}, 7, 4}
	CompareConstant8         = Unary{Opcode{0, false, "\x80"}, 7, 1}
	CompareConstant32        = Unary{Opcode{0, false, "\x81"}, 7, 4}
	ShiftUnsignedBy          = Unary{Opcode{0, true, "\xc1"}, 5, 1}
)

// A Condition is a state of the flags.
type Condition byte

// Below and Above compare unsigned numbers and floats, and Less and Greater signed numbers.
const (
	Below     Condition = 0x2
	Equal     Condition = 0x4
	Above     Condition = 0x7
	Unordered Condition = 0xa
	Less      Condition = 0xc
	Greater   Condition = 0xf
)

// Not returns the opposite condition.
func (c Condition) Not() Condition { return c ^ 1 }

// LoadIf is the conditional move.
func LoadIf(c Condition) Opcode { return Opcode{0, true, string([]byte{0x0f, 0x40 | byte(c)})} }

// SetIf sets a byte to 0 or 1.
func SetIf(c Condition) Unary {
	return Unary{Opcode{0, false, string([]byte{0x0f, 0x90 | byte(c)})}, 0, 0}
}

// A Label is a place in the code.
type Label struct{ Offset int }

// An Assembler collects code. A copy of it is a state to which it can be set back.
type Assembler struct {
	code       []byte
	references []reference
}

type reference struct {
	end int // of the instruction, whose last four bytes are the distance
	to  *Label
}

// Emit adds an instruction.
func (a *Assembler) Emit(op Opcode, r Register, operand Operand) {
	if op.prefix != 0 {
		a.code = append(a.code, op.prefix)
	}
	rex := 0x40 | byte(r>>3)<<2 | byte(operand.Base>>3) // always there, so that every register has a low byte
	if op.wide {
		rex |= 8
	}
	a.code = append(append(a.code, rex), op.code...)
	registers := byte(r&7)<<3 | byte(operand.Base&7)
	if !operand.IsMemory {
		a.code = append(a.code, 0xc0|registers)
		return
	}
	a.code = append(a.code, 0x80|registers)
	if operand.Base&7 == SP { // this number means that a byte for an index follows, so say that there is no index
		a.code = append(a.code, 0x24)
	}
	a.code = binary.LittleEndian.AppendUint32(a.code, uint32(operand.Offset))
}

// Apply adds an instruction on one operand. The constant is ignored unless the instruction has one.
func (a *Assembler) Apply(op Unary, operand Operand, constant int32) {
	a.Emit(op.opcode, op.extension, operand)
	for i := range op.constant {
		a.code = append(a.code, byte(constant>>(8*i)))
	}
}

// Set loads a constant, and leaves the flags alone.
func (a *Assembler) Set(r Register, value uint64) {
	if short := int32(value); uint64(short) == value {
		a.Apply(SetConstant, In(r), short)
		return
	}
	a.code = binary.LittleEndian.AppendUint64(append(a.code, 0x48|byte(r>>3), 0xb8|byte(r&7)), value)
}

// ExtendSign fills DX with the sign of AX.
func (a *Assembler) ExtendSign() { a.code = append(a.code, 0x48, 0x99) }

// Return adds a return.
func (a *Assembler) Return() { a.code = append(a.code, 0xc3) }

// Mark puts a label at the next instruction.
func (a *Assembler) Mark(l *Label) { l.Offset = len(a.code) }

// Jump adds a jump.
func (a *Assembler) Jump(to *Label) { a.refer(to, 0xe9) }

// JumpIf adds a conditional jump.
func (a *Assembler) JumpIf(c Condition, to *Label) { a.refer(to, 0x0f, 0x80|byte(c)) }

// SetToLabel loads the address of a label.
func (a *Assembler) SetToLabel(r Register, to *Label) {
	a.refer(to, 0x48|byte(r>>3)<<2, 0x8d, byte(r&7)<<3|5)
}

func (a *Assembler) refer(to *Label, instruction ...byte) {
	a.code = append(append(a.code, instruction...), 0, 0, 0, 0)
	a.references = append(a.references, reference{len(a.code), to})
}

// Finish returns the code, which may be placed anywhere. Every label that is used has to be marked.
func (a *Assembler) Finish() []byte {
	for _, r := range a.references {
		binary.LittleEndian.PutUint32(a.code[r.end-4:], uint32(r.to.Offset-r.end))
	}
	return a.code
}
