package lower

import (
	"go/ast"
	"go/types"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

func (f *function) builtin(name string, e *ast.CallExpr) call {
	var made types.Type
	list := e.Args
	if len(list) > 0 && f.source.Info.Types[list[0]].IsType() {
		made, list = f.typeOf(list[0]), list[1:]
	}
	args := f.values(list...)
	f.at(e.Pos())
	switch name {
	case "panic":
		args[0] = f.assignable(args[0], anyType)
	case "delete":
		args[1] = f.assignable(args[1], args[0].typ.Underlying().(*types.Map).Key())
	}
	return call{args, func(f *function, args []operand) []operand {
		if f.effect(name, args) {
			return nil
		}
		return []operand{f.builtinValue(name, e, made, args)}
	}}
}

// effect emits a built-in function that has no result. It reports whether the name is one.
func (f *function) effect(name string, args []operand) bool {
	switch name {
	case "panic":
		f.hostFunction(host.Raise, args)
	case "delete":
		f.primitive(f.runtime.Delete(f.types.Real(args[0].typ)), args)
	case "clear":
		f.primitive(f.runtime.Clear(f.types.Real(args[0].typ)), args)
	case "print", "println":
		f.host(f.runtime.Print(name == "println"), args)
	case "close":
		f.host(func(in []reflect.Value) []reflect.Value { in[0].Close(); return nil }, args)
	default:
		return false
	}
	return true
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
		f.store(pointee(p, args[0].typ), args[0])
		return p
	case "make":
		for i := range args {
			args[i] = f.convert(args[i], intType)
		}
		return f.make(t, args...)
	case "append":
		return f.append(args[0], args[1:], e.Ellipsis.IsValid())
	case "copy":
		return f.primitive(host.Copy(args[1].expr.Type), args, t)[0]
	case "min":
		return f.extreme(ir.Min, args, t)
	case "max":
		return f.extreme(ir.Max, args, t)
	case "recover":
		return f.hostFunction((*host.Defers).Recover, []operand{f.variable(&f.claim)}, t)[0]
	case "complex":
		return f.primitive(host.Complex(f.erased(t)), args, t)[0]
	}
	return f.primitive(host.ComplexPart(f.erased(t), name == "imag"), args, t)[0]
}

func (f *function) length(name string, v operand) operand {
	switch t := v.typ.Underlying().(type) {
	case *types.Array:
		return f.integer(int(t.Len()))
	case *types.Pointer:
		return f.length(name, operand{typ: t.Elem()})
	case *types.Map, *types.Chan:
		return f.primitive(host.Measure(f.types.Real(v.typ), name == "cap"), []operand{v}, intType)[0]
	}
	if name == "cap" {
		return f.compute(intType, f.operation(ir.Cap, intType, v))
	}
	return f.compute(intType, f.operation(ir.Len, intType, v))
}

// make takes sizes that are ints, and gives the primitive both a length and a capacity.
func (f *function) make(t types.Type, sizes ...operand) operand {
	if len(sizes) == 0 {
		sizes = []operand{f.integer(0)}
	}
	return f.primitive(f.runtime.Maker(f.types.Real(t)), []operand{sizes[0], sizes[len(sizes)-1]}, t)[0]
}

func (f *function) append(slice operand, more []operand, spread bool) operand {
	var tail operand
	switch {
	case spread && isNil(more[0]):
		return f.copyOf(slice)
	case spread:
		tail = more[0]
	case len(more) == 1:
		last := f.assignable(more[0], slice.typ.Underlying().(*types.Slice).Elem())
		return f.compute(slice.typ, f.checked(ir.Append, slice.typ, slice, last))
	default:
		tail = f.pack(slice.typ, more)
	}
	return f.primitive(f.runtime.AppendAll(tail.expr.Type), []operand{slice, tail}, slice.typ)[0]
}

// extreme is min or max.
func (f *function) extreme(op ir.Op, args []operand, t types.Type) operand {
	if len(args) == 1 {
		return f.copyOf(args[0])
	}
	best := args[0]
	for _, v := range args[1:] {
		best = f.compute(t, f.operation(op, t, best, v))
	}
	return best
}
