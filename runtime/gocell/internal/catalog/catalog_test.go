package catalog

import (
	"go/types"
	"testing"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog/api"
	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog/offer"
)

const regenerate = "run: go generate ./runtime/gocell/..."

func TestQuenchIsUpToDate(t *testing.T) {
	if testing.Short() {
		t.Skip("this compiles package quench")
	}
	current, err := api.Load(offer.Quench)
	if err != nil {
		t.Fatal(err)
	}
	docs, err := api.Docs(current[0])
	if err != nil {
		t.Fatal(err)
	}
	c := New()
	embedded, err := c.Import(offer.Quench)
	if err != nil {
		t.Fatal(err)
	}
	got, want := api.Surface(embedded), api.Surface(current[0])
	c.Doc(embedded.Scope().Lookup("Show"), "")
	for key, object := range want {
		if got[key] == nil || describe(got[key]) != describe(object) || c.docs[key] != docs[key] {
			t.Fatalf("%s has changed; %s", key, regenerate)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("something was removed; %s", regenerate)
	}
}

// describe leaves out a struct's fields, as only the exported ones matter, and they are on the surface themselves.
func describe(object types.Object) string {
	if constant, ok := object.(*types.Const); ok {
		return constant.String() + constant.Val().ExactString()
	}
	if _, isStruct := object.Type().Underlying().(*types.Struct); isStruct {
		return types.Unalias(object.Type()).String()
	}
	return object.String()
}

func TestEveryPackageHasItsSymbols(t *testing.T) {
	c := New()
	for _, path := range offer.Paths() {
		pkg, err := c.Import(path)
		if err != nil {
			t.Fatalf("%v; %s", err, regenerate)
		}
		for _, name := range pkg.Scope().Names() {
			fn, ok := pkg.Scope().Lookup(name).(*types.Func)
			if !ok || !offer.Offered(path, name) || fn.Signature().TypeParams().Len() > 0 {
				continue
			}
			if _, ok := c.Symbol(fn); !ok {
				t.Errorf("%s.%s has no symbol; %s", path, name, regenerate)
			}
		}
	}
}
