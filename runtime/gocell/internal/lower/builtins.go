package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
)

func (f *function) builtin(name string, e *ast.CallExpr) call {
	var made types.Type
	exprs := e.Args
	if len(exprs) > 0 && f.source.Info.Types[exprs[0]].IsType() {
		made, exprs = f.typeOf(exprs[0]), exprs[1:]
	}
	args := f.values(exprs...)
	f.at(e.Pos())
	switch name {
	case "panic":
		args[0] = f.assignable(args[0], anyType)
	case "delete":
		args[1] = f.assignable(args[1], args[0].typ.Underlying().(*types.Map).Key())
	}
	return call{args, func(f *function, args []operand) []operand {
		if op := f.effect(name); op != nil {
			return f.host(op, args)
		}
		return []operand{f.builtinValue(name, e, made, args)}
	}}
}

// effect returns the operation of a built-in function that has no result, or else nil.
func (f *function) effect(name string) host.Op {
	switch name {
	case "panic":
		return host.Raise
	case "delete":
		return f.runtime.Delete
	case "clear":
		return f.runtime.Clear
	case "print", "println":
		return f.runtime.Print(name == "println")
	case "close":
		return func(in []reflect.Value) []reflect.Value { in[0].Close(); return nil }
	}
	return nil
}

// valued makes an operation of a function that returns one plain value.
func valued(op func(in []reflect.Value) any) host.Op {
	return func(in []reflect.Value) []reflect.Value { return []reflect.Value{reflect.ValueOf(op(in))} }
}

func (f *function) builtinValue(name string, e *ast.CallExpr, made types.Type, args []operand) operand {
	t := f.typeOf(e)
	switch name {
	case "len", "cap":
		return f.length(name, args[0])
	case "new":
		if made != nil {
			return f.allocate(made)
		}
		p := f.allocate(args[0].typ)
		f.store(pointee(p.code, args[0].typ), args[0])
		return p
	case "make":
		for i := range args {
			args[i] = f.convert(args[i], intType)
		}
		return f.host(f.runtime.Make(f.types.Real(t)), args, t)[0]
	case "append":
		return f.append(args[0], args[1:], e.Ellipsis.IsValid())
	case "copy":
		return f.hostErased(valued(func(in []reflect.Value) any { return reflect.Copy(in[0], in[1]) }), args, t)[0]
	case "min":
		return f.extreme(token.LSS, args, t)
	case "max":
		return f.extreme(token.GTR, args, t)
	case "recover":
		return f.host(func(in []reflect.Value) []reflect.Value {
			return []reflect.Value{host.Any(in[0].Interface().(*host.Defers).Recover())}
		}, []operand{f.variable(&f.claim)}, t)[0]
	}
	return f.complex(name, args, t)
}

func (f *function) length(name string, v operand) operand {
	switch t := v.typ.Underlying().(type) {
	case *types.Pointer:
		return f.measure(name, operand{typ: t.Elem()})
	case *types.Map, *types.Chan:
		if name == "cap" {
			return f.host(valued(func(in []reflect.Value) any { return in[0].Cap() }), []operand{v}, intType)[0]
		}
		return f.host(valued(func(in []reflect.Value) any { return in[0].Len() }), []operand{v}, intType)[0]
	}
	return f.measure(name, f.inVariable(v))
}

func (f *function) append(slice operand, more []operand, spread bool) operand {
	elem := slice.typ.Underlying().(*types.Slice).Elem()
	var tail operand
	switch kind := f.erased(elem).Kind(); {
	case spread:
		tail = f.convert(more[0], slice.typ)
	case len(more) == 1 && kind != reflect.Slice && kind != reflect.Array: // which yaegi might spread
		f.failIf(fmt.Sprintf("len(%s) == cap(%[1]s)", slice.code), f.runtime.Reserve, slice)
		return f.compute(slice.typ, "append("+slice.code+", "+f.inVariable(f.assignable(more[0], elem)).code+")")
	default:
		tail = f.pack(slice.typ, more)
	}
	return f.hostErased(f.runtime.Append, []operand{slice, tail}, slice.typ)[0]
}

// extreme is min or max.
func (f *function) extreme(better token.Token, args []operand, t types.Type) operand {
	if is(t, types.IsFloat) { // NaN and the sign of zero matter
		erased := f.erased(t)
		return f.hostErased(func(in []reflect.Value) []reflect.Value {
			best := in[0].Float()
			for _, v := range in[1:] {
				if better == token.LSS {
					best = min(best, v.Float())
				} else {
					best = max(best, v.Float())
				}
			}
			return []reflect.Value{reflect.ValueOf(best).Convert(erased)}
		}, args, t)[0]
	}
	best := f.compute(t, args[0].code)
	for _, v := range args[1:] {
		f.emit("if %s { %s = %s }", f.compare(v, better, best, true), best.code, v.code)
	}
	return best
}

// complex is complex, real or imag.
func (f *function) complex(name string, args []operand, t types.Type) operand {
	erased := f.erased(t)
	return f.hostErased(func(in []reflect.Value) []reflect.Value {
		var result any
		switch name {
		case "real":
			result = real(in[0].Complex())
		case "imag":
			result = imag(in[0].Complex())
		default:
			result = complex(in[0].Float(), in[1].Float())
		}
		return []reflect.Value{reflect.ValueOf(result).Convert(erased)}
	}, args, t)[0]
}
