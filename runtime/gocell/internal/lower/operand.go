package lower

import (
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

var (
	boolType = types.Typ[types.Bool]
	intType  = types.Typ[types.Int]
	anyType  = types.Universe.Lookup("any").Type()
)

// An operand is code that cannot fail and has no effect: a constant, a variable, or a part of one. It is read when it
// is used, so it must be copied if a call or an assignment comes first.
type operand struct {
	code     string
	typ      types.Type
	pointer  string        // if the code only dereferences this
	constant reflect.Value // erased
	fresh    bool          // it is a temporary that holds the result of arithmetic, for one use
}

// primary returns the code in a form that a selector, an index or arguments may follow.
func (v operand) primary() string {
	if v.pointer != "" {
		return "(" + v.code + ")"
	}
	return v.code
}

func codes(list []operand) string {
	parts := make([]string, len(list))
	for i, v := range list {
		parts[i] = v.code
	}
	return strings.Join(parts, ", ")
}

func typesOf(list []operand) []types.Type {
	result := make([]types.Type, len(list))
	for i, v := range list {
		result[i] = v.typ
	}
	return result
}

func is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isNil(v operand) bool { return v.typ == types.Typ[types.UntypedNil] }

func (f *function) store(to, v operand) { f.emit("%s = %s", to.code, v.code) }

// compute emits one operation, and returns the temporary that holds its result.
func (f *function) compute(t types.Type, code string) operand {
	result := f.temp(t)
	f.emit("%s = %s", result.code, code)
	return result
}

// copyOf returns the operand's present value.
func (f *function) copyOf(v operand) operand {
	if isNil(v) || v.constant.IsValid() {
		return v
	}
	return f.compute(v.typ, v.code)
}

// simple returns an operand that is cheap to read twice.
func (f *function) simple(v operand) operand {
	if strings.ContainsAny(v.code, "*.[") {
		return f.copyOf(v)
	}
	return v
}

// inVariable keeps yaegi from treating an operand as a constant, whose rules are stricter.
func (f *function) inVariable(v operand) operand {
	if v.constant.IsValid() {
		return f.compute(v.typ, v.code)
	}
	return v
}

func pointee(pointer string, t types.Type) operand {
	return operand{code: "*" + pointer, typ: t, pointer: pointer}
}

func (f *function) dereference(p operand) operand {
	p = f.simple(p)
	f.failIf(p.code+" == nil", host.Fail(host.NilDereference))
	return pointee(p.code, p.typ.Underlying().(*types.Pointer).Elem())
}

func (f *function) addressOf(v operand) operand {
	if v.pointer != "" {
		return operand{code: v.pointer, typ: types.NewPointer(v.typ)}
	}
	return f.compute(types.NewPointer(v.typ), "&"+v.code)
}

// allocate returns a pointer to a new zero value.
func (f *function) allocate(t types.Type) operand {
	return f.compute(types.NewPointer(t), "new("+f.module.typeName(f.erased(t))+")")
}

// hostVariable returns the variable that a pointer of the host's points to.
func (f *function) hostVariable(pointer reflect.Value, t types.Type) operand {
	pointer = rtabi.Cast(pointer, reflect.PointerTo(f.erased(t)))
	return pointee(f.module.share(pointer.Interface(), func() reflect.Value { return pointer }), t)
}

// hostValue returns a value that is known already.
func (f *function) hostValue(v reflect.Value, t types.Type) operand {
	variable := reflect.New(v.Type())
	variable.Elem().Set(v)
	return f.hostVariable(variable, t)
}

func (f *function) zero(t types.Type) operand {
	erased := f.erased(t)
	if is(t, types.IsConstType) {
		return f.known(reflect.Zero(erased), t)
	}
	return pointee(f.module.share([1]reflect.Type{erased}, func() reflect.Value { return reflect.New(erased) }), t)
}

// known returns a constant. All but small ones are the host's values, so that yaegi has nothing to parse or convert.
func (f *function) known(v reflect.Value, t types.Type) operand {
	result := operand{typ: t, constant: v}
	if v.Kind() == reflect.Int && v.Int() >= 0 && v.Int() <= math.MaxInt32 {
		result.code = strconv.FormatInt(v.Int(), 10)
	} else {
		result.code = f.module.export(v)
	}
	return result
}

func (f *function) integer(n int) operand { return f.known(reflect.ValueOf(n), intType) }

func (f *function) boolean(b bool) operand { return f.known(reflect.ValueOf(b), boolType) }

// constantOf returns the erased value of an expression, if the checker has worked it out.
func (f *function) constantOf(e ast.Expr) (reflect.Value, bool) {
	value := f.source.Info.Types[e].Value
	if value == nil {
		return reflect.Value{}, false
	}
	v, ok := realConstant(value, f.erased(f.typeOf(e)))
	if !ok {
		f.at(e.Pos())
		refuse("the constant %s overflows %s", value, f.typeOf(e))
	}
	return v, true
}

func realConstant(value constant.Value, t reflect.Type) (reflect.Value, bool) {
	v, ok := reflect.New(t).Elem(), true
	float := func(value constant.Value) float64 {
		x, _ := constant.Float64Val(value)
		if t.Kind() == reflect.Float32 || t.Kind() == reflect.Complex64 {
			short, _ := constant.Float32Val(value)
			x = float64(short)
		}
		ok = ok && !math.IsInf(x, 0)
		return x + 0 // constants have no negative zero
	}
	switch {
	case v.CanInt():
		n, exact := constant.Int64Val(constant.ToInt(value))
		v.SetInt(n)
		ok = exact
	case v.CanUint():
		n, exact := constant.Uint64Val(constant.ToInt(value))
		v.SetUint(n)
		ok = exact
	case v.CanFloat():
		v.SetFloat(float(constant.Real(value)))
	case v.CanComplex():
		v.SetComplex(complex(float(constant.Real(value)), float(constant.Imag(value))))
	case t.Kind() == reflect.Bool:
		v.SetBool(constant.BoolVal(value))
	default:
		v.SetString(constant.StringVal(value))
	}
	return reflect.ValueOf(v.Interface()), ok
}
