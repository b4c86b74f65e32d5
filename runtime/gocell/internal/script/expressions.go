package script

import (
	"fmt"
	"go/token"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// local declares a variable.
func (w *writer) local(t reflect.Type) string {
	name := w.newName("v")
	fmt.Fprintf(&w.locals, "var %s %s\n", name, w.typeName(t))
	return name
}

// hold returns a variable with the value of some code.
func (w *writer) hold(t reflect.Type, code string) string {
	if token.IsIdentifier(code) && !token.IsExported(code) {
		return code
	}
	name := w.local(t)
	w.emit("%s = %s", name, code)
	return name
}

// variable returns an operand in a form that is cheap to read twice, and that yaegi does not treat as a constant, whose
// rules are stricter.
func (w *writer) variable(e *ir.Expr) string { return w.hold(e.Type, w.operand(e)) }

func (w *writer) global(t reflect.Type, address unsafe.Pointer) string {
	pointer := reflect.NewAt(t, address)
	return "*" + w.share(pointer.Interface(), func() reflect.Value { return pointer })
}

func (w *writer) operands(list []*ir.Expr) []string {
	codes := make([]string, len(list))
	for i, e := range list {
		codes[i] = w.operand(e)
	}
	return codes
}

func (w *writer) operand(e *ir.Expr) string {
	switch e.Op {
	case ir.Constant: // all but small ones are the host's values, so that yaegi has nothing to parse or convert
		if e.Type.Kind() == reflect.Int && e.Value.Int() >= 0 && e.Value.Int() <= math.MaxInt32 {
			return strconv.FormatInt(e.Value.Int(), 10)
		}
		return w.export(e.Value)
	case ir.Zero:
		return "*" + w.share([1]reflect.Type{e.Type}, func() reflect.Value { return reflect.New(e.Type) })
	case ir.Global:
		return w.global(e.Type, e.Address)
	case ir.Local:
		if w.variables[e.Variable.Storage] == "" {
			w.variables[e.Variable.Storage] = w.local(e.Type)
		}
		return w.variables[e.Variable.Storage]
	case ir.Deref:
		return "*" + w.variable(e.Args[0])
	}
	whole := e.Args[0]
	if isLarge(whole.Type) {
		return "*" + w.part(e.Type, reflect.PointerTo(whole.Type), w.address(whole), "1", whole.Type.Field(e.Index).Offset)
	}
	return primary(w.operand(whole)) + ".F" + strconv.Itoa(e.Index)
}

// primary returns code in a form that a selector or an index may follow.
func primary(code string) string {
	if strings.HasPrefix(code, "*") {
		return "(" + code + ")"
	}
	return code
}

// isLarge reports whether values of a type are better not mentioned: each expression costs yaegi a slot of its type.
func isLarge(t reflect.Type) bool { return t.Size() > 512 }

// part returns a pointer to what is count strides into the memory of a pointer or a slice.
func (w *writer) part(t, holder reflect.Type, whole, count string, stride uintptr) string {
	return w.apply(reflect.PointerTo(t), func(in []reflect.Value) reflect.Value {
		return reflect.ValueOf(unsafe.Add(in[0].UnsafePointer(), uintptr(in[1].Int())*stride))
	}, []reflect.Type{holder, reflect.TypeFor[int]()}, whole, count)
}

func (w *writer) address(e *ir.Expr) string {
	code := w.operand(e)
	if pointer, ok := strings.CutPrefix(code, "*"); ok {
		return pointer
	}
	return w.hold(reflect.PointerTo(e.Type), "&"+code)
}

// expression emits the checks of an operation, and returns its code.
func (w *writer) expression(e *ir.Expr) string {
	if e.IsOperand() {
		return w.operand(e)
	}
	switch e.Op {
	case ir.Address:
		return w.address(e.Args[0])
	case ir.Element:
		return w.element(e)
	case ir.New:
		return "new(" + w.typeName(e.Type.Elem()) + ")"
	}
	if fn := w.reflected(e); fn != nil {
		return w.apply(e.Type, fn, typesOf(e.Args), w.operands(e.Args)...)
	}
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = w.variable(arg)
	}
	switch e.Op {
	case ir.NotNil:
		w.failIf(args[0]+" == nil", e.Place, host.NilDereference)
		return args[0]
	case ir.Byte:
		w.checkIndex(e, args[1], "len("+args[0]+")")
		return args[0] + "[" + args[1] + "]"
	case ir.Slice:
		return w.slice(e, args[0], args[1:])
	case ir.Len:
		return "len(" + args[0] + ")"
	case ir.Cap:
		return "cap(" + args[0] + ")"
	case ir.IsNil:
		if e.Args[0].Type.Kind() == reflect.Struct {
			return args[0] + ".F0 == nil"
		}
		return args[0] + " == nil"
	case ir.Unary:
		return e.Token.String() + args[0]
	case ir.Convert:
		return e.Type.Name() + "(" + args[0] + ")"
	case ir.Apply:
		return w.export(e.Value) + "(" + strings.Join(args, ", ") + ")"
	case ir.Binary:
		w.checkBinary(e, args[0], args[1])
	}
	return args[0] + " " + e.Token.String() + " " + args[1]
}

func (w *writer) checkBinary(e *ir.Expr, x, y string) {
	runtime, place, right := w.runtime, e.Place, reflect.Zero(e.Args[1].Type)
	switch {
	case right.Kind() == reflect.String:
		reserve := w.function(func(a, b string) { runtime.ReserveStrings(place, a, b) })
		w.emit("if len(%s) > %d { %s(%s, %[1]s) }", y, host.Large, reserve, x)
	case (e.Token == token.QUO || e.Token == token.REM) && (right.CanInt() || right.CanUint()):
		w.failIf(y+" == 0", place, host.DivideByZero)
	case (e.Token == token.SHL || e.Token == token.SHR) && right.CanInt():
		w.failIf(y+" < 0", place, host.NegativeShift)
	}
}

func (w *writer) checkIndex(e *ir.Expr, index, length string) {
	place := e.Place
	length = w.hold(reflect.TypeFor[int](), length)
	fail := w.function(func(index, length int) { host.Throw(place, host.IndexError{Index: index, Length: length}) })
	w.emit("if %s < 0 || %[1]s >= %s { %s(%[1]s, %[2]s) }", index, length, fail)
}

func (w *writer) element(e *ir.Expr) string {
	base, index, elem := e.Args[0], w.variable(e.Args[1]), e.Type.Elem()
	if base.Type.Kind() == reflect.Slice {
		slice := w.variable(base)
		w.checkIndex(e, index, "len("+slice+")")
		if isLarge(elem) {
			return w.part(elem, base.Type, slice, index, elem.Size())
		}
		return "&" + slice + "[" + index + "]"
	}
	w.checkIndex(e, index, strconv.Itoa(base.Type.Len()))
	if isLarge(base.Type) || isLarge(elem) {
		return w.part(elem, reflect.PointerTo(base.Type), w.address(base), index, elem.Size())
	}
	return "&" + primary(w.operand(base)) + "[" + index + "]"
}

func (w *writer) slice(e *ir.Expr, base string, bounds []string) string {
	intType, place := reflect.TypeFor[int](), e.Place
	if len(bounds) == 1 {
		bounds = append(bounds, w.hold(intType, "len("+base+")"))
	}
	var limit, fail string
	if e.Type.Kind() == reflect.String {
		limit = w.hold(intType, "len("+base+")")
		bad := w.function(func(text string, low, high int) { host.BadSubstring(place, text, low, high) })
		fail = fmt.Sprintf("%s(%s, %s, %s)", bad, base, bounds[0], bounds[1])
	} else {
		limit = w.hold(intType, "cap("+base+")")
		full := len(bounds) == 3
		bad := w.function(func(capacity, low, high, limit int) { host.BadSlice(place, capacity, low, high, limit, full) })
		fail = fmt.Sprintf("%s(%s, %s, %s, %s)", bad, limit, bounds[0], bounds[1], bounds[len(bounds)-1])
	}
	condition, previous := "", "0"
	for _, bound := range bounds {
		condition, previous = condition+previous+" > "+bound+" || ", bound
	}
	w.emit("if %s%s > %s { %s }", condition, previous, limit, fail)
	return base + "[" + strings.Join(bounds, ":") + "]"
}

// reflected returns an operation that yaegi lacks or gets wrong, or else nil.
func (w *writer) reflected(e *ir.Expr) func(in []reflect.Value) reflect.Value {
	runtime, place, index, t := w.runtime, e.Place, e.Index, e.Type
	switch e.Op {
	case ir.Whole:
		return func(in []reflect.Value) reflect.Value { return in[0].Elem().Slice(0, in[0].Elem().Len()) }
	case ir.Append: // yaegi might spread an element that is a slice
		return func(in []reflect.Value) (longer reflect.Value) {
			tail := reflect.Append(reflect.Zero(t), in[1])
			host.Guard(place, func() { longer = runtime.Append([]reflect.Value{in[0], tail})[0] })
			return longer
		}
	case ir.Method:
		return func(in []reflect.Value) reflect.Value {
			table := in[0].Field(0).UnsafePointer()
			if table == nil {
				host.Throw(place, host.NilDereference)
			}
			return reflect.ValueOf(rtabi.MethodOf(table, index))
		}
	case ir.Min, ir.Max:
		return extreme(e.Op == ir.Min)
	case ir.Convert:
		if t.Kind() == reflect.Float32 {
			return roundToFloat32
		}
	}
	return nil
}

func extreme(wantsMin bool) func(in []reflect.Value) reflect.Value {
	return func(in []reflect.Value) reflect.Value {
		x, y := in[0], in[1]
		var less bool
		switch {
		case x.CanFloat() && wantsMin: // NaN and the sign of zero matter
			return reflect.ValueOf(min(x.Float(), y.Float())).Convert(x.Type())
		case x.CanFloat():
			return reflect.ValueOf(max(x.Float(), y.Float())).Convert(x.Type())
		case x.CanInt():
			less = x.Int() < y.Int()
		case x.CanUint():
			less = x.Uint() < y.Uint()
		default:
			less = x.String() < y.String()
		}
		if less == wantsMin {
			return x
		}
		return y
	}
}

// roundToFloat32 rounds once, where reflect takes an integer through float64.
func roundToFloat32(in []reflect.Value) reflect.Value {
	switch {
	case in[0].CanInt():
		return reflect.ValueOf(float32(in[0].Int()))
	case in[0].CanUint():
		return reflect.ValueOf(float32(in[0].Uint()))
	}
	return reflect.ValueOf(float32(in[0].Float()))
}
