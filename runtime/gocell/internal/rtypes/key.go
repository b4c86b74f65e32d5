package rtypes

import (
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// Key spells a type out, with the definitions and methods of the cells' types in it. Types with one key are one type
// at run time, even if they come from different runs of a cell.
func Key(t types.Type) string { return spell(t, true) }

// Layout is like Key, but ignores methods of concrete types. A value stays valid while its type keeps its layout.
func Layout(t types.Type) string { return spell(t, false) }

func spell(t types.Type, methods bool) string {
	s := speller{methods: methods}
	s.write(t)
	return s.String()
}

// DeclaredInCell reports whether a type's name comes from a cell.
func DeclaredInCell(t *types.Named) bool {
	return t.Obj().Pkg() != nil && t.Obj().Pkg().Path() == rtabi.Package
}

// IsLocal reports whether an object is declared inside a function.
func IsLocal(object types.Object) bool {
	return object.Pkg() != nil && object.Parent() != object.Pkg().Scope()
}

// Anchor says which declaration a local type comes from, in words that stay the same when its cell is run again.
// Its position does not, and every run would forge a type that is never freed. The words are kept beside the name in
// its scope, so they live just as long.
func Anchor(name types.Object, declaration string) {
	if name.Parent() == nil {
		types.NewScope(nil, token.NoPos, token.NoPos, "").Insert(name)
	}
	name.Parent().Insert(types.NewConst(token.NoPos, nil, "@"+name.Name(), types.Typ[types.String], constant.MakeString(declaration)))
}

// AnchorOf returns what Anchor said of a local type, or else its position.
func AnchorOf(name types.Object) string {
	if scope := name.Parent(); scope != nil {
		if anchor, ok := scope.Lookup("@" + name.Name()).(*types.Const); ok {
			return constant.StringVal(anchor.Val())
		}
	}
	return fmt.Sprint(name.Pos())
}

type speller struct {
	strings.Builder
	methods bool
	seen    []types.Type
}

func (s *speller) write(t types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		s.WriteString(types.Typ[t.Kind()].Name())
	case *types.TypeParam:
		fmt.Fprintf(s, "$%d", t.Index())
	case *types.Named:
		s.named(t)
	case *types.Pointer:
		s.list("*", t.Elem())
	case *types.Slice:
		s.list("[]", t.Elem())
	case *types.Array:
		s.list(fmt.Sprint("array", t.Len()), t.Elem())
	case *types.Chan:
		s.list(fmt.Sprint("chan", t.Dir()), t.Elem())
	case *types.Map:
		s.list("map", t.Key(), t.Elem())
	case *types.Tuple:
		s.list("", TypesOf(t)...)
	case *types.Signature:
		s.list(fmt.Sprint("func", t.Variadic()), t.Params(), t.Results())
	case *types.Struct:
		s.WriteString("struct{")
		for i := range t.NumFields() {
			s.list(fmt.Sprintf("%s %t %q", t.Field(i).Id(), t.Field(i).Embedded(), t.Tag(i)), t.Field(i).Type())
		}
		s.WriteByte('}')
	case *types.Interface:
		s.WriteString("interface{")
		for m := range t.Methods() {
			s.list(m.Id(), m.Type())
		}
		s.WriteByte('}')
	}
}

func (s *speller) list(label string, parts ...types.Type) {
	s.WriteString(label)
	s.WriteByte('(')
	for _, part := range parts {
		s.write(part)
		s.WriteByte(',')
	}
	s.WriteByte(')')
}

func (s *speller) named(t *types.Named) {
	if i := slices.IndexFunc(s.seen, func(seen types.Type) bool { return types.Identical(seen, t) }); i >= 0 {
		fmt.Fprintf(s, "#%d", i)
		return
	}
	s.seen = append(s.seen, t)
	if pkg := t.Obj().Pkg(); pkg != nil {
		s.WriteString(pkg.Path() + ".")
	}
	s.list(t.Obj().Name(), slices.Collect(t.TypeArgs().Types())...)
	if !DeclaredInCell(t) {
		return
	}
	if IsLocal(t.Obj()) {
		s.WriteString("@" + AnchorOf(t.Obj()))
	}
	s.list("=", t.Underlying())
	if s.methods {
		for _, m := range slices.SortedFunc(t.Methods(), func(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) }) {
			s.list(fmt.Sprint(m.Name(), HasPointerReceiver(m)), m.Type())
		}
	}
}

// HasPointerReceiver reports whether a method is declared on a pointer.
func HasPointerReceiver(method *types.Func) bool {
	_, ok := types.Unalias(method.Signature().Recv().Type()).(*types.Pointer)
	return ok
}

// TypesOf returns the types in a tuple.
func TypesOf(tuple *types.Tuple) []types.Type {
	list := make([]types.Type, tuple.Len())
	for i := range list {
		list[i] = tuple.At(i).Type()
	}
	return list
}
