package written

// sum(f(count(x[c] == l)) for l in K) reads each member once for every label, which is quadratic in a clustering model.
// Here one pass over the members lists the count of every label, and each count becomes a look-up.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Bounds on the list of one count, in entries. The memory limit does not count it, so it must be small, or small beside the
// model's own list of the cliques' members.
const (
	fewCounts       = 1 << 19
	mostCounts      = 1 << 24
	membersPerCount = 8
)

// count is the sum of a weight over the members whose key equals, or differs from, the wanted one.
type count struct {
	nest                ir.Nest
	weight, key, wanted *ir.Node
	differs             bool
	clique              *ir.Node // the one outer variable that chooses the members, or nil
}

func withCountsListed(env *vm.Env, body *ir.Node) *ir.Node {
	g := env.NewGraph()
	return g.Rewriter(func(n *ir.Node) *ir.Node {
		if !n.Spread {
			return n
		}
		if c, ok := countOf(g, n); ok {
			return c.listed(env, g)
		}
		return nil
	}).Node(body)
}

func countOf(g *ir.Graph, n *ir.Node) (c count, ok bool) {
	if n.Op != ir.Reduce || n.Fold != ir.Add {
		return c, false
	}
	test := n.Args[0]
	c = count{nest: n.Nest, weight: g.Const(1)}
	if test.Op == ir.Mul {
		c.weight, test = test.Args[0], test.Args[1]
		if c.weight.Reads {
			c.weight, test = test, c.weight
		}
	}
	if test.Op != ir.Eq && test.Op != ir.Ne {
		return c, false
	}
	c.key, c.wanted, c.differs = test.Args[0], test.Args[1], test.Op == ir.Ne
	if c.wanted.Reads {
		c.key, c.wanted = c.wanted, c.key
	}
	outer := c.nest.Outer(c.key, c.weight)
	switch {
	case !c.key.Whole || c.key.Spread || c.wanted.Reads || len(c.wanted.Free) == 0:
		return c, false
	case c.wanted.Uses(c.nest.Vars()...) || c.wanted.Uses(outer...) || len(outer) > 1:
		return c, false
	case len(outer) == 1:
		c.clique = outer[0]
	}
	entries := c.cliques() * c.keys()
	return c, entries <= fewCounts || entries <= mostCounts && (c.clique == nil || membersPerCount*c.keys() <= c.nest.Steps())
}

func (c count) keys() float64 { return c.key.High - c.key.Low + 1 }

func (c count) cliques() float64 {
	if c.clique == nil {
		return 1
	}
	return c.clique.High + 1
}

// listed returns the look-up that stands for the count, or nil if some clique that the term may never visit has a fault.
func (c count) listed(env *vm.Env, g *ir.Graph) *ir.Node {
	// Each clique has one more entry, for a key that no member can have.
	width, nest, clique := int(c.keys())+1, c.nest, g.Const(0)
	if c.clique != nil {
		clique, nest = c.clique, slices.Concat(ir.Nest{{Vars: []*ir.Node{c.clique}, Expr: g.Const(c.cliques())}}, nest)
	}
	sums := make([]mrf.Sum, int(c.cliques())*width)
	first := g.Binary(ir.Mul, clique, g.Int(width))
	place := func(key *ir.Node) *ir.Node { return g.Binary(ir.Sub, key, g.Const(c.key.Low)) }
	_, faulty := vm.Try[*vm.Fault](func() {
		env.Serial(vm.Compile(nil, nest, g.Binary(ir.Add, first, place(c.key)), c.weight), func(m *vm.Machine) {
			weights := m.Output(1)
			for lane, at := range m.Output(0) {
				if math.IsNaN(at + weights[lane]) {
					panic(&vm.Fault{})
				}
				sums[int(at)].Add(weights[lane])
			}
		})
	})
	if faulty {
		return nil
	}
	counts := make([]float64, 0, len(sums))
	for byKey := range slices.Chunk(sums, width) {
		if c.differs {
			sumOthers(byKey)
		}
		for i := range byKey {
			counts = append(counts, byKey[i].Value())
		}
	}
	known := g.Check(place(c.wanted), g.Int(width-1), nil)
	at := g.Select(g.Unary(ir.IsNaN, known), g.MulAdd(c.wanted, g.Const(0), g.Int(width-1)), known)
	return g.Load(&ir.Table{Floats: counts, Facts: ir.Unknown()}, g.Binary(ir.Add, first, at))
}

// sumOthers replaces each sum by the total of all the others. It subtracts nothing, so nothing cancels.
func sumOthers(sums []mrf.Sum) {
	after := slices.Clone(sums)
	for i := len(after) - 2; i >= 0; i-- {
		after[i].Join(after[i+1])
	}
	var before mrf.Sum
	for i, own := range sums {
		sums[i] = before
		if i+1 < len(sums) {
			sums[i].Join(after[i+1])
		}
		before.Join(own)
	}
}
