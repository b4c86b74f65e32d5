package check

import (
	"go/types"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
)

// A revision is a run of definitions of one function that can stand in for each other. A value of the function that
// was stored in a variable runs the latest definition of its revision, and refuses to run once the revision has ended.
type revision struct {
	identity   string
	superseded *bool
}

// revise notes a definition, and returns the flag that is set when its revision ends. That happens when the signature
// changes or, as generic code is compiled into its users, when the text of a generic function does.
func (p *Plan) revise(name string, fn *types.Func) *bool {
	key, identity := name, rtypes.Layout(fn.Type())
	if receiver := fn.Signature().Recv(); receiver != nil {
		base := types.Unalias(receiver.Type())
		if pointer, ok := base.(*types.Pointer); ok {
			base, identity = pointer.Elem(), "*"+identity
		}
		key += rtypes.Layout(base) // values of a type with other fields keep their own methods
	}
	if IsGeneric(fn) {
		identity = p.names[name].text
	}
	current, known := p.revisions[key]
	if known && current.identity == identity {
		return current.superseded
	}
	if known {
		p.outdates = append(p.outdates, current.superseded)
	}
	p.revisions[key] = revision{identity, new(bool)}
	return p.revisions[key].superseded
}
