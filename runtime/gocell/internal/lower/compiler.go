// Package lower turns checked cells into the three-address code of package ir, and has that compiled.
//
// Closures are lifted to the top level, generic functions are instantiated, types are erased (see package rtypes), and
// whatever involves an interface, a map or a channel is a call to package host. The statements of a cell go to yaegi
// (package script). Its functions, and those of its statements that loop, become typed closures (package fast), which
// yaegi calls like any other symbol. Global variables and functions live outside yaegi, so each cell gets a fresh interpreter.
package lower

import (
	"fmt"
	"go/types"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog"
	"github.com/quench-mrf/quench/runtime/gocell/internal/check"
	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
	"github.com/quench-mrf/quench/runtime/gocell/internal/script"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// A Compiler compiles the plans of one session.
type Compiler struct {
	catalog   *catalog.Catalog
	table     *rtypes.Table
	runtime   *host.Runtime
	overrides map[string]any
	// slots holds the one value of each function. A later definition changes what it runs, so callers and stored copies follow.
	slots   map[string]*rtabi.Closure
	handles map[string]*handle
	// Engine runs the functions and loops. Only tests change it, to hold each engine to the same results.
	Engine Engine
}

// An Engine is a way to run lowered code.
type Engine int

// The first is the fastest that the system has.
const (
	MachineCode Engine = iota // closures, with machine code for their common cases where the system allows
	Closures
	Yaegi
)

// NewCompiler returns a compiler. The overrides are by import path and name.
func NewCompiler(c *catalog.Catalog, table *rtypes.Table, runtime *host.Runtime, overrides map[string]map[string]any) *Compiler {
	all := runtime.Overrides()
	for path, byName := range overrides {
		for name, value := range byName {
			all[path+"."+name] = value
		}
	}
	return &Compiler{catalog: c, table: table, runtime: runtime, overrides: all,
		slots: map[string]*rtabi.Closure{}, handles: map[string]*handle{}}
}

// A Program is a compiled cell.
type Program struct {
	// Exactly one of Install, which makes the program's functions the current ones, and Discard has to be called.
	Install, Discard func()
	Run              func()
	result           *[]any
	settlements      []func()
}

// Settle has to be called once the program has run, whether or not it has failed.
func (p *Program) Settle() {
	for _, settle := range p.settlements {
		settle()
	}
}

// TakeResult returns the values of the last expression, once the program has run.
func (p *Program) TakeResult() []any {
	values := *p.result
	*p.result = nil
	return values
}

// A compilation is the work on one plan. The operations that it makes outlive it, and must not refer to it.
type compilation struct {
	*Compiler
	plan        *check.Plan
	types       *rtypes.Mapper
	script      *script.Script
	installs    []func() // each makes a function the current one
	settlements []func()
	instances   map[string]*rtabi.Closure
	queue       []func()
	result      *[]any
	place       source.Place // for an error
}

// Compile compiles a plan.
func (c *Compiler) Compile(plan *check.Plan) (program *Program, err error) {
	if err := rtabi.Check(); err != nil {
		return nil, err
	}
	x := &compilation{Compiler: c, plan: plan, types: c.table.Mapper(), script: script.New(c.runtime),
		instances: map[string]*rtabi.Closure{}, result: new([]any)}
	defer func() {
		if failure := recover(); failure != nil {
			message, ok := failure.(rtypes.Refusal)
			if !ok {
				message = rtypes.Refusal(fmt.Sprint("quench cannot compile this, though it may be valid Go: ", failure))
			}
			x.types.Discard()
			err = source.Errors{{Place: x.place, Message: string(message)}}
		}
	}()
	program = &Program{result: x.result}
	x.lower(program)
	installs := append([]func(){x.script.Compile()}, x.installs...)
	program.Discard, program.settlements = x.types.Discard, x.settlements
	program.Install = func() {
		for _, install := range installs {
			install()
		}
		x.types.Commit(plan.Types)
	}
	return program, nil
}

func (x *compilation) lower(program *Program) {
	for _, t := range x.plan.Types {
		x.place = x.placeOf(t.(*types.Named).Obj())
		x.types.Real(t)
	}
	for _, v := range x.plan.Variables {
		x.address(v)
	}
	for _, fn := range x.plan.Functions {
		x.declared(fn, nil, x.slot(fn.Object), 0)
	}
	if x.plan.Main != nil {
		program.Run = x.main().As(reflect.TypeFor[func()]()).Interface().(func())
	}
	for len(x.queue) > 0 || len(x.types.Unbound) > 0 {
		queue, methods := x.queue, x.types.Unbound
		x.queue, x.types.Unbound = nil, nil
		for _, lower := range queue {
			lower()
		}
		for _, method := range methods {
			x.tableEntry(method)
		}
	}
}

func (x *compilation) placeOf(object types.Object) source.Place {
	if x.plan.Main == nil {
		return source.Place{}
	}
	return x.plan.Main.Cell.At(object.Pos())
}

// address returns a pointer to a global variable, with its real type.
func (x *compilation) address(v *check.Variable) reflect.Value {
	t := x.types.Real(v.Object.Type())
	if v.Address == nil {
		v.Address = reflect.New(t).UnsafePointer()
	}
	return reflect.NewAt(t, v.Address)
}

// slot returns the value of a function or method that is not generic.
func (x *compilation) slot(fn *types.Func) *rtabi.Closure {
	key := fn.Name() + rtypes.Layout(flatten(fn.Signature()))
	if fn.Signature().Recv() != nil {
		key = "." + key
	}
	if x.slots[key] == nil {
		x.slots[key] = new(rtabi.Closure)
	}
	return x.slots[key]
}

func (x *compilation) erased(t types.Type) reflect.Type { return x.table.Erase(x.types.Real(t)) }

// Value returns a global variable, which can be set, or a function or constant. It fails for anything else.
func (c *Compiler) Value(object types.Object, v *check.Variable) (value reflect.Value, ok bool) {
	x := &compilation{Compiler: c, types: c.table.Mapper()}
	switch object := object.(type) {
	case *types.Var:
		return x.address(v).Elem(), true
	case *types.Const:
		return realConstant(object.Val(), x.types.Real(object.Type()))
	case *types.Func:
		if !check.IsGeneric(object) && object.Signature().Recv() == nil {
			return x.slot(object).As(x.types.Real(object.Type())), true
		}
	}
	return reflect.Value{}, false
}

func refuse(format string, args ...any) { panic(rtypes.Refusal(fmt.Sprintf(format, args...))) }

// flatten makes a method's receiver its first parameter, and a variadic parameter a slice.
func flatten(s *types.Signature) *types.Signature {
	params := rtypes.TypesOf(s.Params())
	if s.Recv() != nil {
		params = append([]types.Type{s.Recv().Type()}, params...)
	}
	return signatureOf(params, rtypes.TypesOf(s.Results()))
}

func signatureOf(params, results []types.Type) *types.Signature {
	tuple := func(list []types.Type) *types.Tuple {
		vars := make([]*types.Var, len(list))
		for i, t := range list {
			vars[i] = types.NewParam(0, nil, "", t)
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, tuple(params), tuple(results), false)
}
