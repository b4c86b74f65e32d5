// Package ir is the small language between the checked tree and the two ways to run it: yaegi (package script) and
// typed closures (package fast).
//
// It is three-address code over erased types (see package rtypes). A function is a list of statements with labels and
// jumps, and each statement has at most one operation, whose arguments are constants and variables:
//
//	s += a[i] * 2      t1 = Element(a, i)
//	                   t2 = Binary(*, Deref(t1), 2)
//	                   s += t2
package ir

import (
	"go/token"
	"reflect"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// A Function has no free variables: what a closure captures is among its Bound variables, as pointers.
type Function struct {
	Bound, Params, Results []*Variable
	Guards                 []Flag // it fails at once if one of them is set
	Enters                 bool   // it begins with host.Runtime.Enter
	Place                  source.Place
	Body                   []Statement
}

// Signature returns the type of the function's values.
func (f *Function) Signature() reflect.Type {
	return reflect.FuncOf(TypesOf(f.Params), TypesOf(f.Results), false)
}

// TypesOf returns the types of variables.
func TypesOf(list []*Variable) []reflect.Type {
	types := make([]reflect.Type, len(list))
	for i, v := range list {
		types[i] = v.Type
	}
	return types
}

// A Flag is a condition that lies outside the function, with the failure that it may call for.
type Flag struct {
	Value *bool
	Fail  func()
}

// A Variable is local to one function.
type Variable struct {
	*Storage
	Temporary bool // it is set before it is read, and is not the user's
}

// Storage holds anything until it is set, but that of a result starts at zero. Temporaries that are never in use at the same time share it.
type Storage struct {
	Type    reflect.Type
	Escapes bool // a pointer into it may be kept outside the function's variables
}

// An Op is the kind of an expression.
type Op int

// Operands have no effect and cannot fail. All but the first two are variables, and can be assigned.
const (
	Constant Op = iota // Value
	Zero
	Local  // Variable
	Global // at Address
	Deref  // of a pointer that is not nil
	Field  // the Index-th of a struct
)

// Operations have no effect either, Append aside, but those with a Place may panic there.
const (
	Address Op = Field + 1 + iota // of a variable
	NotNil                        // a pointer, once it is checked
	Element                       // the address of an element, from an array or a slice and an int
	Byte                          // of a string, by an int
	Whole                         // the slice of the array that a pointer points to
	Slice                         // of a slice or a string; the low bound follows, and perhaps the others
	Len                           // of a slice or a string
	Cap                           // of a slice
	Append                        // one element to a slice
	New                           // a pointer to a zero value
	IsNil                         // whether the first word of a value is nil
	Method                        // the Index-th of an interface value; see rtabi.MethodOf
	Unary                         // Token
	Binary                        // Token, an arithmetic operator
	Compare                       // Token, on basic types or pointers
	Min                           // of two
	Max                           // of two
	Convert                       // between numbers
	Apply                         // Value, a function from one or two float64 to a float64
)

// An Expr is an operand or an operation.
type Expr struct {
	Op       Op
	Type     reflect.Type
	Args     []*Expr
	Token    token.Token
	Index    int
	Value    reflect.Value
	Variable *Variable
	Address  unsafe.Pointer
	Place    source.Place
}

// IsOperand reports whether the expression is a constant or a variable.
func (e *Expr) IsOperand() bool { return e.Op <= Field }

// Use returns the operand that is a local variable.
func Use(v *Variable) *Expr { return &Expr{Op: Local, Type: v.Type, Variable: v} }

// Pointee returns the variable that a pointer points to.
func Pointee(pointer *Expr) *Expr {
	return &Expr{Op: Deref, Type: pointer.Type.Elem(), Args: []*Expr{pointer}}
}

// FieldOf returns a field of a struct.
func FieldOf(whole *Expr, index int) *Expr {
	return &Expr{Op: Field, Type: whole.Type.Field(index).Type, Args: []*Expr{whole}, Index: index}
}

// A Statement is a pointer to one of the types below.
type Statement interface{ statement() }

// Assign stores a value. The two types may differ if they have one layout.
type Assign struct{ To, From *Expr }

// Update is += or -= on a number.
type Update struct {
	To, By *Expr
	Token  token.Token // ADD or SUB
}

// Call calls a func value, and fails if that is nil.
type Call struct {
	Func          *Expr
	Args, Results []*Expr
	Callee        Callee
	Place         source.Place
}

// Callee says what a call needs around it.
type Callee int

// A panic of a compiled function always gets the place of its call.
const (
	Ordinary Callee = iota
	Unplaced        // it may have been lowered from source that is in no cell, so its panics need the place too
	Compiled        // it is the library's; see host.Runtime.Compiled
	Patient         // likewise, and it is quench's own
)

// Primitive runs a host.Primitive on the addresses of its arguments and then of its results, which are temporaries.
type Primitive struct {
	Run           host.Primitive
	Args, Results []*Expr
	Place         source.Place // for its panics
}

// A Label marks its place in the body. It has a size, so that each has an address of its own.
type Label struct{ _ byte }

// Jump goes to a label if a condition has the wanted value, or always if there is no condition.
type Jump struct {
	To     *Label
	If     *Expr
	Wanted bool
}

// Poll lets an interrupt in.
type Poll struct{ Place source.Place }

// Require fails unless a flag is set. Once set, the flag stays so.
type Require struct{ Flag }

func (*Assign) statement()    {}
func (*Update) statement()    {}
func (*Call) statement()      {}
func (*Primitive) statement() {}
func (*Label) statement()     {}
func (*Jump) statement()      {}
func (*Poll) statement()      {}
func (*Require) statement()   {}
