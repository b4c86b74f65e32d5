package gocell

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog/offer"
)

// Naming a function, variable or method makes the compiler match its declaration against the compiled one.
func TestTheWholeLibraryCompiles(t *testing.T) {
	if testing.Short() {
		t.Skip("this takes a few seconds")
	}
	n := newNotebook(t)
	for _, path := range offer.Paths() {
		pkg, err := n.catalog.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		cell := fmt.Sprintf("import p %q\n", path)
		for _, name := range pkg.Scope().Names() {
			if offer.Offered(path, name) {
				cell += mention(pkg.Scope().Lookup(name))
			}
		}
		if _, err := n.try(cell); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func mention(object types.Object) string {
	if generic, ok := object.Type().(interface{ TypeParams() *types.TypeParamList }); ok && generic.TypeParams().Len() > 0 {
		return ""
	}
	switch object.(type) {
	case *types.Func, *types.Var:
		return "_ = p." + object.Name() + "\n"
	case *types.TypeName:
		var text strings.Builder
		for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
			if method.Obj().Exported() {
				fmt.Fprintf(&text, "_ = (*p.%s).%s\n", object.Name(), method.Obj().Name())
			}
		}
		return text.String()
	}
	return ""
}
