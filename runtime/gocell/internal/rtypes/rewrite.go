package rtypes

import (
	"go/types"
	"slices"
)

// Rewrite returns t with every type parameter and named type replaced by what leaf gives for it. For an instance of a
// generic type, leaf sees the generic type. If nothing changes, the result is t itself.
func Rewrite(t types.Type, leaf func(types.Type) types.Type) types.Type {
	r := rewriter{leaf: leaf}
	if rebuilt := r.rebuild(types.Unalias(t)); r.changed {
		return rebuilt
	}
	return t
}

type rewriter struct {
	leaf    func(types.Type) types.Type
	changed bool
}

func (r *rewriter) note(old, replacement types.Type) types.Type {
	r.changed = r.changed || replacement != old
	return replacement
}

func (r *rewriter) part(t types.Type) types.Type { return r.note(t, Rewrite(t, r.leaf)) }

func (r *rewriter) rebuild(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.TypeParam:
		return r.note(t, r.leaf(t))
	case *types.Named:
		return r.named(t)
	case *types.Pointer:
		return types.NewPointer(r.part(t.Elem()))
	case *types.Slice:
		return types.NewSlice(r.part(t.Elem()))
	case *types.Array:
		return types.NewArray(r.part(t.Elem()), t.Len())
	case *types.Chan:
		return types.NewChan(t.Dir(), r.part(t.Elem()))
	case *types.Map:
		return types.NewMap(r.part(t.Key()), r.part(t.Elem()))
	case *types.Tuple:
		return r.tuple(t)
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, r.tuple(t.Params()), r.tuple(t.Results()), t.Variadic())
	case *types.Struct:
		fields, tags := make([]*types.Var, t.NumFields()), make([]string, t.NumFields())
		for i := range fields {
			f := t.Field(i)
			fields[i], tags[i] = types.NewField(f.Pos(), f.Pkg(), f.Name(), r.part(f.Type()), f.Embedded()), t.Tag(i)
		}
		return types.NewStruct(fields, tags)
	case *types.Interface:
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(m.Pos(), m.Pkg(), m.Name(), r.rebuild(m.Type()).(*types.Signature)))
		}
		return types.NewInterfaceType(methods, nil).Complete()
	}
	return t
}

func (r *rewriter) named(t *types.Named) types.Type {
	origin := r.note(t.Origin(), r.leaf(t.Origin()))
	args := slices.Collect(t.TypeArgs().Types())
	for i, arg := range args {
		args[i] = r.part(arg)
	}
	if !r.changed || len(args) == 0 {
		return origin
	}
	instance, _ := types.Instantiate(nil, origin, args, false) // it fails only when it validates
	return instance
}

func (r *rewriter) tuple(t *types.Tuple) *types.Tuple {
	var vars []*types.Var
	for v := range t.Variables() {
		vars = append(vars, types.NewParam(v.Pos(), v.Pkg(), v.Name(), r.part(v.Type())))
	}
	return types.NewTuple(vars...)
}
