package emit

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/vm"
)

// template is a part as a function of its holes and of the data in it. Bindings with equal data share its table.
type template struct {
	body   *ir.Node
	holes  []*ir.Node // the variable that stands for each hole
	data   []*ir.Node // the largest expressions in the part that read only data
	inputs []*ir.Node // the variable that stands for each of those
}

// template takes the holes, which between them hold every label, out of a part.
func (e *emitter) template(part *ir.Node, holes []*ir.Node) template {
	var t template
	input := func(n *ir.Node) *ir.Node {
		t.data, t.inputs = append(t.data, n), append(t.inputs, e.Var(n.Facts))
		return t.inputs[len(t.inputs)-1]
	}
	standIns, optional := map[*ir.Node]*ir.Node{}, lenient(part)
	for _, hole := range holes {
		facts := hole.Facts
		facts.Safe = hole.Op == ir.Label
		t.holes = append(t.holes, e.Var(facts))
		standIns[hole] = t.holes[len(t.holes)-1]
		if slices.Contains(optional, hole) && !slices.ContainsFunc(hole.Free, func(v *ir.Node) bool { return !part.Uses(v) }) {
			// The label of a variable that is missing is NaN.
			standIns[hole] = e.Binary(ir.Add, standIns[hole], input(e.Binary(ir.Mul, hole.Args[0], e.Const(0))))
		}
	}
	t.body = e.Rewriter(func(n *ir.Node) *ir.Node {
		switch {
		case n.Reads:
			return standIns[n]
		case len(n.Free) == 0:
			return n
		case slices.ContainsFunc(n.Free, func(v *ir.Node) bool { return !part.Uses(v) }):
			return nil // it depends on a loop inside the part
		}
		return input(n)
	}).Node(part)
	return t
}

// appendKey appends the bits of numbers to a map key.
func appendKey(key []byte, numbers ...float64) []byte {
	for _, x := range numbers {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(x))
	}
	return key
}

// Limits on writing loops over decision variables out.
const (
	mostUnrolled = 8192
	mostPicked   = 512
)

// unroll writes out every loop over decision variables, if their lengths are constant and short.
func (e *emitter) unroll(n *ir.Node) (*ir.Node, bool) {
	u := unroller{emitter: e, budget: mostUnrolled}
	n = u.node(n)
	return n, !n.Spread
}

type unroller struct {
	*emitter
	budget int
}

func (u *unroller) node(n *ir.Node) *ir.Node {
	var r *ir.Rewriter
	r = u.Rewriter(func(n *ir.Node) *ir.Node {
		if !n.Spread || u.budget < 0 {
			return n
		}
		if n.Op != ir.Reduce {
			return nil
		}
		parts, ok := u.summands(n, n.Nest, n.Args[0])
		if !ok {
			u.budget = -1
			return n
		}
		for i, part := range parts {
			parts[i] = r.Node(part)
		}
		return u.fold(n, parts)
	})
	return r.Node(n)
}

func (e *emitter) fold(loop *ir.Node, parts []*ir.Node) *ir.Node {
	before := e.At
	defer func() { e.At = before }()
	e.At = loop.At
	if loop.Fold == ir.Add {
		return e.Total(parts)
	}
	return e.Fold(loop.Fold, loop.Func, parts)
}

// tooLong stops the listing of a loop's bindings.
type tooLong struct{}

// summands returns a loop's body for each binding of what is left of its nest.
func (u *unroller) summands(loop *ir.Node, nest ir.Nest, body *ir.Node) (parts []*ir.Node, ok bool) {
	if len(nest) == 0 {
		u.budget--
		return []*ir.Node{body}, u.budget >= 0
	}
	if first := nest[0]; !first.IsLoop() && !first.Expr.IsClosed() {
		parts, ok = u.summands(loop, nest[1:], body)
		for i, part := range parts {
			parts[i] = u.Select(first.Expr, part, u.Const(ir.Identity(loop.Fold)))
		}
		return parts, ok
	}
	closed := len(nest)
	for closed > 0 && !nest[:closed].IsClosed() {
		closed--
	}
	most := u.budget
	if slices.ContainsFunc(nest[:closed].Vars(), func(v *ir.Node) bool { return slices.Contains(body.Picks, v) }) {
		most = min(most, mostPicked)
	}
	bindings, ok := u.list(nest[:closed], most)
	if closed == 0 || !ok {
		return nil, false
	}
	for _, b := range bindings {
		r := u.Binding(b.Vars, b.Values)
		more, ok := u.summands(loop, r.Nest(nest[closed:]), r.Node(body))
		if !ok {
			return nil, false
		}
		parts = append(parts, more...)
	}
	return parts, true
}

// list returns the bindings of a closed nest, unless there are too many or a clause is NaN.
func (e *emitter) list(nest ir.Nest, most int) (bindings []vm.Binding, ok bool) {
	if nest.IsRegular() && nest.Steps() > float64(most) {
		return nil, false
	}
	var long bool
	_, faulty := vm.Try[*vm.Fault](func() {
		_, long = vm.Try[tooLong](func() {
			e.env.Each(nest, func(b vm.Binding) {
				bindings = append(bindings, b)
				if len(bindings) > most {
					panic(tooLong{})
				}
			})
		})
	})
	return bindings, !long && !faulty
}

// Sizes of tables, in configurations.
const (
	alwaysTabulated = 16
	mostTabulated   = 1 << 16
)

// small writes out a part's loops, and reports whether it then has few enough configurations for a table.
func (e *emitter) small(part *ir.Node) (unrolled *ir.Node, configurations float64, ok bool) {
	unrolled, ok = e.unroll(part)
	if !ok {
		return nil, 0, false
	}
	labels := unrolled.Labels()
	configurations = 1
	for _, label := range labels {
		configurations *= float64(label.Block.Labels)
	}
	return unrolled, configurations, configurations <= mostTabulated || len(labels) < many
}
