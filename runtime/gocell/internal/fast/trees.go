package fast

import (
	"math"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

// largestTree bounds the nodes of one statement, and with them the work here and the depth of the closures' calls.
const largestTree = 100

// growTrees joins statements into expression trees, whose inner values need neither a step nor a variable. A temporary
// that is set once and read once is replaced by its value, if it is set in the statement just before the one that reads it.
// So nothing is written in between, and operations that may panic keep their order.
func growTrees(body []ir.Statement) []ir.Statement {
	g := grower{mentions: map[*ir.Variable]int{}}
	for _, s := range body {
		walkStatement(s, g.count)
	}
	for _, s := range body {
		if required, ok := s.(*ir.Require); ok && *required.Value {
			continue
		}
		for len(g.done) > 0 && g.absorb(g.done[len(g.done)-1], s) {
			g.done = g.done[:len(g.done)-1]
		}
		if len(g.done) == 0 || !g.redirect(g.done[len(g.done)-1], s) {
			g.done = append(g.done, s)
		}
	}
	return g.done
}

type grower struct {
	mentions map[*ir.Variable]int
	done     []ir.Statement
}

func (g *grower) count(at **ir.Expr) {
	e := *at
	if e.Op == ir.Local {
		g.mentions[e.Variable]++
	}
	takesAddress := e.Op == ir.Address || e.Op == ir.Element && e.Args[0].Type.Kind() == reflect.Array
	if takesAddress && rootOf(e.Args[0]) != nil {
		g.mentions[rootOf(e.Args[0])]++ // so a copy stays a copy
	}
}

// rootOf returns the local variable that an operand is a part of, or nil.
func rootOf(e *ir.Expr) *ir.Variable {
	for e.Op == ir.Field {
		e = e.Args[0]
	}
	return e.Variable
}

// isLink reports whether an operand is a temporary that one statement sets and one other mentions.
func (g *grower) isLink(e *ir.Expr) bool {
	return e.Op == ir.Local && e.Variable.Temporary && g.mentions[e.Variable] == 2
}

// absorb moves the value that the previous statement computes into s, if it can.
func (g *grower) absorb(previous, s ir.Statement) bool {
	definition, ok := previous.(*ir.Assign)
	if !ok || !g.isLink(definition.To) || writes(s, definition.To.Variable) {
		return false
	}
	var moved, overtaking, rest summary
	var use **ir.Expr
	walk(&definition.From, moved.add)
	walkStatement(s, func(at **ir.Expr) {
		switch {
		case (*at).Variable == definition.To.Variable:
			use = at
		case use == nil:
			overtaking.add(at)
		default:
			rest.add(at)
		}
	})
	switch {
	case use == nil, moved.nodes+overtaking.nodes+rest.nodes > largestTree:
		return false
	case moved.panics && overtaking.panics, overtaking.writes:
		return false
	case standsAlone(definition.From) && !isWholeSource(s, use):
		return false
	case needsAddress(s, use) && !definition.From.IsOperand():
		return false
	}
	*use = definition.From
	return true
}

// redirect makes a call store its result where the next statement would copy it to.
func (g *grower) redirect(previous, s ir.Statement) bool {
	call, isCall := previous.(*ir.Call)
	move, isMove := s.(*ir.Assign)
	if !isCall || !isMove || len(call.Results) != 1 || !g.isLink(move.From) {
		return false
	}
	if move.From.Variable != call.Results[0].Variable || move.To.Op != ir.Local && move.To.Op != ir.Global {
		return false
	}
	call.Results[0] = move.To
	return true
}

// A summary says what evaluating some expressions may do.
type summary struct {
	nodes          int
	panics, writes bool
}

func (s *summary) add(at **ir.Expr) {
	s.nodes++
	s.panics = s.panics || (*at).Place.Cell != nil
	s.writes = s.writes || (*at).Op == ir.Append
}

func writes(s ir.Statement, v *ir.Variable) bool {
	switch s := s.(type) {
	case *ir.Assign:
		return rootOf(s.To) == v
	case *ir.Update:
		return rootOf(s.To) == v
	}
	return false
}

func needsAddress(s ir.Statement, use **ir.Expr) bool {
	if primitive, ok := s.(*ir.Primitive); ok {
		for i := range primitive.Args {
			if use == &primitive.Args[i] {
				return true
			}
		}
	}
	return false
}

// walkStatement visits the expressions of a statement in the order in which they are evaluated.
func walkStatement(s ir.Statement, visit func(**ir.Expr)) {
	switch s := s.(type) {
	case *ir.Assign:
		walk(&s.From, visit)
		walk(&s.To, visit)
	case *ir.Update:
		walk(&s.To, visit)
		walk(&s.By, visit)
	case *ir.Call:
		walk(&s.Func, visit)
		walkAll(s.Args, visit)
		walkAll(s.Results, visit)
	case *ir.Primitive:
		walkAll(s.Args, visit)
		walkAll(s.Results, visit)
	case *ir.Jump:
		walk(&s.If, visit)
	}
}

func walkAll(list []*ir.Expr, visit func(**ir.Expr)) {
	for i := range list {
		walk(&list[i], visit)
	}
}

func walk(at **ir.Expr, visit func(**ir.Expr)) {
	if *at != nil {
		walkAll((*at).Args, visit)
		visit(at)
	}
}

// standsAlone reports whether an operation has an effect, or takes a call that would cost machine code its registers.
func standsAlone(e *ir.Expr) bool {
	return e.Op == ir.Append || e.Op == ir.New || e.Op == ir.Apply && !isInstruction(e)
}

// isInstruction reports whether processors have an instruction for the function that an expression applies.
func isInstruction(e *ir.Expr) bool { return isFunction(e, math.Sqrt) || isFunction(e, math.Abs) }

func isFunction(e *ir.Expr, fn func(float64) float64) bool {
	return e.Value.Pointer() == reflect.ValueOf(fn).Pointer()
}

func isWholeSource(s ir.Statement, use **ir.Expr) bool {
	assignment, ok := s.(*ir.Assign)
	return ok && use == &assignment.From
}
