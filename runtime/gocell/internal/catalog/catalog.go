// Package catalog holds the compiled packages that cells may use: their declarations for the type checker, and their
// functions, variables and types for the interpreter. Nothing is unpacked until a cell names it.
package catalog

//go:generate go run ./gen

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/json"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"io"
	"reflect"
	"slices"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog/offer"
)

//go:embed data generic/*/*.go
var files embed.FS

// A symbol is a function, the address of a variable, a nil pointer to a type, or a constant that depends on the system.
type symbol struct {
	name  string
	value any
}

// A Catalog is one session's view of the packages.
type Catalog struct {
	byName   map[string]string
	packages map[string]*types.Package // also those of which only some types are known
	symbols  map[string]map[string]any // of the imported packages
	named    map[typeName]reflect.Type
	declared map[reflect.Type]types.Type
	searched map[reflect.Type]bool
	docs     map[string]string
}

// New returns a catalog with nothing unpacked.
func New() *Catalog {
	c := &Catalog{byName: map[string]string{}, packages: map[string]*types.Package{}, symbols: map[string]map[string]any{},
		named: map[typeName]reflect.Type{}, declared: map[reflect.Type]types.Type{}, searched: map[reflect.Type]bool{}}
	for _, path := range slices.Backward(offer.Paths()) {
		c.byName[offer.Name(path)] = path
	}
	return c
}

// Implicit maps the names of the packages that need no import to their paths.
func (c *Catalog) Implicit() map[string]string { return c.byName }

// Import returns the declarations of a package.
func (c *Catalog) Import(path string) (*types.Package, error) {
	if path == "quench" {
		path = offer.Quench
	}
	if c.symbols[path] != nil {
		return c.packages[path], nil
	}
	if !slices.Contains(offer.Paths(), path) {
		return nil, fmt.Errorf("package %s is not built into quench, so cells cannot import it", path)
	}
	data, err := unpack(offer.DataFile(path))
	if err != nil {
		return nil, err
	}
	pkg, err := gcexportdata.Read(data, token.NewFileSet(), c.packages, path)
	if err != nil {
		return nil, err
	}
	c.symbols[path] = map[string]any{}
	for _, s := range append(librarySymbols(path), quenchSymbols(path)...) {
		c.symbols[path][s.name] = s.value
		switch object := pkg.Scope().Lookup(s.name).(type) {
		case *types.TypeName:
			// A later Go may turn the name into an alias of another package's type, as 1.27 does with json.RawMessage.
			compiled := reflect.TypeOf(s.value).Elem()
			c.remember(compiled)
			if !object.IsAlias() {
				c.named[typeName{path, s.name}], c.declared[compiled] = compiled, object.Type()
			}
		case *types.Const:
			*object = *types.NewConst(token.NoPos, pkg, s.name, object.Type(), constantOf(reflect.ValueOf(s.value)))
		}
	}
	return pkg, nil
}

// Symbol returns a function, or the address of a variable, of an imported package.
func (c *Catalog) Symbol(object types.Object) (any, bool) {
	value, ok := c.symbols[object.Pkg().Path()][object.Name()]
	return value, ok
}

// GenericSource returns the source that stands in for a package's generic functions, which have no compiled form,
// or for functions that are quicker so.
func GenericSource(pkg *types.Package) (string, bool) {
	text, err := files.ReadFile("generic/" + pkg.Name() + "/" + pkg.Name() + ".go")
	return string(text), err == nil
}

// Doc returns the doc comment of a part of quench's API. The owner is the type of a field or method.
func (c *Catalog) Doc(object types.Object, owner string) string {
	if c.docs == nil {
		if data, err := unpack(offer.DocsFile); err != nil || json.NewDecoder(data).Decode(&c.docs) != nil {
			return ""
		}
	}
	return c.docs[offer.DocKey(object, owner)]
}

func unpack(name string) (io.Reader, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return gzip.NewReader(bytes.NewReader(data))
}

func constantOf(v reflect.Value) constant.Value {
	switch {
	case v.CanInt():
		return constant.MakeInt64(v.Int())
	case v.CanUint():
		return constant.MakeUint64(v.Uint())
	}
	return constant.MakeString(v.String())
}
