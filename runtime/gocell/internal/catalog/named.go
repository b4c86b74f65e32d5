package catalog

import (
	"go/types"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog/offer"
)

type typeName struct{ pkgPath, name string }

// Compiled returns the compiled type that a declaration stands for, or nil.
func (c *Catalog) Compiled(declared *types.TypeName) reflect.Type {
	key := typeName{declared.Pkg().Path(), declared.Name()}
	if c.named[key] == nil {
		_, _ = c.Import(key.pkgPath) // if it is not on offer, the search finds its types
	}
	for _, symbols := range c.symbols {
		for _, value := range symbols {
			if t := c.named[key]; t != nil {
				return t
			}
			c.search(reflect.TypeOf(value))
		}
	}
	return c.named[key]
}

// Declared returns the declaration of a compiled named type, or nil if no package on offer leads to it.
func (c *Catalog) Declared(t reflect.Type) types.Type {
	c.remember(t)
	if declared := c.declared[t]; declared != nil {
		return c.byAlias(declared)
	}
	for _, path := range []string{t.PkgPath(), offer.Quench} {
		_, _ = c.Import(path)
		if pkg := c.packages[t.PkgPath()]; pkg != nil {
			if name, ok := pkg.Scope().Lookup(t.Name()).(*types.TypeName); ok {
				return c.byAlias(name.Type())
			}
		}
	}
	return nil
}

// byAlias returns a type under the name that package quench has for it, if any.
func (c *Catalog) byAlias(t types.Type) types.Type {
	if quench := c.packages[offer.Quench]; quench != nil {
		for _, name := range quench.Scope().Names() {
			if alias, ok := quench.Scope().Lookup(name).Type().(*types.Alias); ok && alias.Obj().Name() == name && types.Unalias(alias) == t {
				return alias
			}
		}
	}
	return t
}

func (c *Catalog) remember(t reflect.Type) {
	if t.Name() != "" {
		c.named[typeName{t.PkgPath(), t.Name()}] = t
	}
}

// search remembers the named types that t leads to, which include unexported ones and those of other packages.
func (c *Catalog) search(t reflect.Type) {
	if c.searched[t] {
		return
	}
	c.searched[t] = true
	c.remember(t)
	switch t.Kind() {
	case reflect.Map:
		c.search(t.Key())
		c.search(t.Elem())
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		c.search(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			c.search(field.Type)
		}
	case reflect.Func:
		for in := range t.Ins() {
			c.search(in)
		}
		for out := range t.Outs() {
			c.search(out)
		}
	}
	if t.Name() != "" && t.Kind() != reflect.Interface {
		t = reflect.PointerTo(t)
	}
	if t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer {
		for method := range t.Methods() {
			c.search(method.Type)
		}
	}
}
