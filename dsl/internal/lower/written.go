package lower

import (
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// Over returns a term's instances with the nodes that a function gives for theirs, and without what only messages need.
func Over(instances []Instance, replace func(*ir.Node) *ir.Node) []Instance {
	copies := make([]Instance, len(instances))
	for i, instance := range instances {
		copies[i] = Instance{Nest: slices.Clone(instance.Nest), Body: replace(instance.Body), Names: namesOver(instance.Names, replace)}
		for j := range copies[i].Nest {
			clause := &copies[i].Nest[j]
			clause.Expr, clause.Show = replace(clause.Expr), nil
		}
	}
	return copies
}

// Rebound returns instances from an earlier program, whose params had the same numbers, over this program's arrays.
// The earlier arrays belong to the caller, who may have changed them since.
func (p *Program) Rebound(instances []Instance) []Instance {
	tables := map[*ir.Table]*ir.Table{}
	r := p.env.NewGraph().Retabler(func(old *ir.Table) *ir.Table {
		if old.Borrowed == "" {
			return old
		}
		if tables[old] == nil {
			table := *old
			table.Floats, table.Blame = p.borrowed[old.Borrowed], nil
			tables[old] = &table
		}
		return tables[old]
	})
	return Over(instances, r.Node)
}
