package vm

import (
	"math"
	"slices"
	"strconv"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/grammar"
)

// Explanation is where a Fault comes from.
type Explanation struct {
	Error   *grammar.Error
	IsIndex bool     // an index or a shape is at fault, and not arithmetic
	Shown   []string // the bindings of the loops around the source, as the user named them
	Read    []int32  // the model variables that the source depends on
}

// Format writes a number for a message.
func Format(x float64) string {
	switch {
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case x == math.Floor(x) && math.Abs(x) < 1e15:
		return strconv.FormatFloat(x+0, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// Explain follows a NaN or -Inf to the operation that made it, under the environment's labels.
// The nest is the loops around the fault's node.
func (env *Env) Explain(f *Fault, nest ir.Nest) Explanation {
	t := trail{env: env, binding: f.Binding}
	t.show(nest)
	n, value := f.Node, env.Eval(f.Node, f.Binding)
	for {
		next, nextValue := t.cause(n, value)
		if next == nil {
			break
		}
		n, value = next, nextValue
	}
	e := Explanation{Error: t.blame(n, value), IsIndex: n.Fault != nil, Shown: t.shown}
	if e.Error.Span.Source == nil && (n.Op != ir.Const || n == f.Node) {
		e.Error.Span = n.At
	}
	for _, label := range slices.Concat(n.Labels(), f.Node.Labels()) {
		if t.binds(label) && len(e.Read) < 4 {
			if v := t.value(label.Args[0]); v >= 0 && !slices.Contains(e.Read, int32(v)) {
				e.Read = append(e.Read, int32(v))
			}
		}
	}
	return e
}

// trail is the binding under which a fault is followed, which grows as it enters loops.
type trail struct {
	env     *Env
	binding Binding
	shown   []string
}

func (t *trail) binds(n *ir.Node) bool {
	return !slices.ContainsFunc(n.Free, func(v *ir.Node) bool { return !slices.Contains(t.binding.Vars, v) })
}

func (t *trail) value(n *ir.Node) float64 {
	if !t.binds(n) {
		return math.NaN()
	}
	return t.env.Eval(n, t.binding)
}

func (t *trail) show(nest ir.Nest) {
	for _, clause := range nest {
		if clause.IsLoop() && !t.binds(clause.Vars[0]) {
			return
		}
		if clause.Show != nil {
			t.shown = append(t.shown, clause.Show(t.value))
		}
	}
}

// cause returns the argument that handed n its value, or nil if n made the value itself.
func (t *trail) cause(n *ir.Node, value float64) (*ir.Node, float64) {
	inherited := func(x float64) bool { return math.IsNaN(x) || math.IsInf(value, 0) && math.IsInf(x, 0) }
	args := n.Args
	switch n.Op {
	case ir.Reduce:
		return t.enter(n, inherited)
	case ir.Select:
		if condition := t.value(args[0]); condition == 0 {
			args = args[2:]
		} else if !math.IsNaN(condition) {
			args = args[1:2]
		}
	}
	for _, arg := range args {
		// A literal inf is not at fault: whatever turned its sign is.
		if x := t.value(arg); inherited(x) && (arg.Op != ir.Const || math.IsNaN(x)) && (math.IsNaN(x) || x < 0 || value > 0) {
			return arg, x
		}
	}
	return nil, 0
}

// enter finds the first binding of a loop whose clause or body is at fault.
func (t *trail) enter(n *ir.Node, inherited func(float64) bool) (*ir.Node, float64) {
	m := t.env.NewMachine(Compile(t.binding.Vars, n.Nest, n.Args[0]))
	fault, found := Try[*Fault](func() {
		m.Run(t.binding.Values, func() {
			if lane := slices.IndexFunc(m.Output(0), inherited); lane >= 0 {
				panic(&Fault{Node: n.Args[0], Binding: m.Binding(lane)})
			}
		})
	})
	if !found {
		return nil, 0
	}
	t.binding = fault.Binding
	t.show(n.Nest)
	return fault.Node, t.value(fault.Node)
}

func (t *trail) blame(n *ir.Node, value float64) *grammar.Error {
	var a, b float64
	if len(n.Args) > 0 && n.Op != ir.Reduce {
		a, b = t.value(n.Args[0]), t.value(n.Args[len(n.Args)-1])
	}
	var e *grammar.Error
	switch text := spell(n.Op); {
	case n.Fault != nil:
		return n.Fault(a, b)
	case n.Op == ir.Load && n.Table.Blame != nil:
		return n.Table.Blame(n.At, int(a))
	case n.Func != nil:
		e = grammar.Errorf(nil, "the Go function %s returned %s", n.Func.Name, Format(value))
	case text == "":
		e = grammar.Errorf(nil, "this is %s", Format(value))
	case n.Op.IsUnary():
		e = grammar.Errorf(nil, "%s(%s) is %s", text, Format(a), Format(value))
	default:
		e = grammar.Errorf(nil, "%s %s %s is %s", Format(a), text, Format(b), Format(value))
	}
	switch {
	case n.Op == ir.Log || n.Op == ir.Sqrt:
		e.Hint = "keep the argument positive, as in max(..., 1e-12), or guard it with if"
	case n.Op == ir.Div || n.Op == ir.Mod:
		e.Hint = "guard the division with if"
	case n.Op >= ir.BitAnd:
		e.Hint = "this operator takes whole numbers"
	case math.IsInf(value, -1):
		e.Hint = "a cost may be inf, which forbids a configuration, but not -inf"
	}
	return e
}

func spell(op ir.Op) string {
	return map[ir.Op]string{
		ir.Neg: "-", ir.Sqrt: "sqrt", ir.Exp: "exp", ir.Log: "log", ir.Sin: "sin", ir.Cos: "cos",
		ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.Div: "/",
		ir.Mod: "%", ir.Pow: "^", ir.BitAnd: "&", ir.BitOr: "|", ir.BitClear: "&^", ir.ShiftLeft: "<<", ir.ShiftRight: ">>",
	}[op]
}
