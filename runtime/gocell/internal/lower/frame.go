package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

// A frame is a function as the user wrote it. It becomes several functions of package ir if it defers or ranges over a function.
type frame struct {
	resultVars *types.Tuple
	end        *target
	labels     map[string]*target
	breakable  []breakable
	hasGoto    bool
	// The addresses of these are the keys of two hidden variables.
	deferred, claim bool
}

// A target is a label in one of those functions.
type target struct {
	owner *function
	label *ir.Label
}

// A breakable is a loop, switch or select that the present statement is in.
type breakable struct {
	name      string
	end, next *target // next is nil unless it is a loop
}

func (f *function) newTarget() *target { return &target{f, new(ir.Label)} }

// jump goes to a target. From a lifted loop, that means to return first; see liftLeaving.
func (f *function) jump(to *target) {
	if to.owner == f {
		f.goTo(to.label)
		return
	}
	if !slices.Contains(f.exits, to) {
		f.exits = append(f.exits, to)
	}
	f.store(f.variable(f.exit), f.integer(1+slices.Index(f.exits, to)))
	f.goTo(f.returning)
}

// functionBody lowers a function whose parameters are those of the signature, with a given way to lower its statements.
func (f *function) functionBody(signature *types.Signature, body *ast.BlockStmt, statements func(*function, []ast.Stmt)) {
	f.frame = &frame{resultVars: signature.Results(), labels: map[string]*target{}}
	params := slices.Collect(signature.Params().Variables())
	if signature.Recv() != nil {
		params = slices.Insert(params, 0, signature.Recv())
	}
	for i, v := range params {
		f.variables[v] = f.params[i]
	}
	for i, result := range f.results {
		f.variables[signature.Results().At(i)] = result
	}
	f.survey(body)
	f.entered = !f.claim
	if f.claim {
		f.variables[&f.claim] = f.local(opaqueType)
		f.store(f.variables[&f.claim], f.hostFunction(f.runtime.Claim, nil, opaqueType)[0])
	}
	write := func(g *function) {
		g.end, g.interpreted = g.newTarget(), f.interpreted
		statements(g, body.List)
		g.emit(g.end.label)
	}
	if !f.deferred {
		write(f)
		return
	}
	protected := f.lift(signatureOf([]types.Type{opaqueType}, nil), nil, func(g *function) {
		g.variables[&f.deferred] = g.params[0]
		write(g)
	})
	f.calls = true
	f.hostFunction(f.runtime.Protect, []operand{protected})
}

// survey notes whether a body, without the function literals in it, defers, recovers or has a goto. It also makes the
// function refuse to run once a name that it uses has changed its meaning.
func (f *function) survey(body *ast.BlockStmt) {
	guarded := map[*bool]bool{nil: true}
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.DeferStmt:
			f.deferred = true
		case *ast.BranchStmt:
			f.hasGoto = f.hasGoto || n.Tok == token.GOTO
		case *ast.Ident:
			f.claim = f.claim || f.source.Info.Uses[n] == types.Universe.Lookup("recover")
			if outdated := f.source.Outdated[f.source.Info.Uses[n]]; !guarded[outdated] && (f.parent != nil || f.source != f.plan.Main) {
				guarded[outdated] = true
				f.at(n.Pos())
				f.refuseOnce(outdated, n.Name+" has been redefined since this function value was made; run the cell that makes it again")
			}
		}
		return true
	})
}

// refuseOnce makes the function refuse to run once a flag is set.
func (f *function) refuseOnce(flag *bool, message string) {
	f.code.Guards = append(f.code.Guards, ir.Flag{Value: flag, Fail: host.Refusal(f.here(), message)})
}

func (f *function) returnStatement(s *ast.ReturnStmt) {
	values := f.values(s.Results...)
	for i, v := range values {
		values[i] = f.assignable(v, f.substitute(f.resultVars.At(i).Type()))
		if i > 0 {
			values[i] = f.snapshot(values[i])
		}
	}
	for i, v := range values {
		f.store(f.variable(f.resultVars.At(i)), v)
	}
	f.jump(f.end)
}

func (f *function) deferStatement(s *ast.DeferStmt) {
	if id, ok := ast.Unparen(s.Call.Fun).(*ast.Ident); ok && f.source.Info.Uses[id] == types.Universe.Lookup("recover") {
		f.hostFunction((*host.Defers).AddRecover, []operand{f.variable(&f.deferred), f.variable(&f.claim)})
		return
	}
	delayed := f.delay(f.prepare(s.Call), signatureOf(nil, nil))
	f.hostFunction((*host.Defers).Add, []operand{f.variable(&f.deferred), delayed})
}

func (f *function) goStatement(s *ast.GoStmt) {
	f.hostFunction(f.runtime.Go, []operand{f.delay(f.prepare(s.Call), signatureOf(nil, nil))})
}
