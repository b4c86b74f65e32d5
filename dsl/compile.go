package dsl

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl/internal/check"
	"github.com/quench-mrf/quench/dsl/internal/emit"
	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/lower"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/memory"
)

// Options tunes Compile. None of them changes the compiled model.
type Options struct {
	Threads  int       // 0 means every core
	Memory   int       // the most bytes that the model may take; 0 means three quarters of the machine's or container's, or GOMEMLIMIT if that is less
	Previous *Compiled // an earlier compilation of the same Model, whose terms are reused where their data is equal
	// Borrow lets the result read the arguments' arrays when it scores or is solved, so they must not change while it is in use.
	// It may still serve as Previous afterwards. Otherwise it copies those that it needs.
	Borrow bool
}

func newEnv(ctx context.Context, options Options) *vm.Env {
	limit := float64(options.Memory)
	if limit <= 0 {
		limit = float64(memory.Limit())
	}
	return &vm.Env{Context: ctx, Threads: options.Threads, Memory: limit, Limit: limit, Borrows: options.Borrow}
}

// compiler is one run of Compile.
type compiler struct {
	*Compiled
	env      *vm.Env
	program  *lower.Program
	previous *Compiled // may be nil
	borrow   bool
	copies   ir.Detacher
	errors   grammar.ErrorList
	failed   map[*check.Unit]bool
}

// Compile binds the params and builds the model. Unless it may borrow them, it never reads the arguments' arrays again.
func (m *Model) Compile(ctx context.Context, args map[string]Value, options Options) (*Compiled, error) {
	c := compiler{
		Compiled: &Compiled{source: m, threads: options.Threads}, env: newEnv(ctx, options),
		borrow: options.Borrow, copies: ir.Detacher{}, failed: map[*check.Unit]bool{},
	}
	var memo *lower.Memo
	if options.Previous != nil && options.Previous.source == m {
		c.previous, memo = options.Previous, options.Previous.memo
	}
	c.program = lower.NewProgram(c.env, m.info, c.arguments(args), memo)
	// A term needs the whole layout, and a variable may be declared after it.
	c.each(false, c.program.Declare)
	c.each(false, c.program.Complete)
	c.variables, c.numbers, c.memo = c.program.Variables, c.program.Numbers, c.program.Memo()
	c.attempt(nil, func() { c.layout = c.program.Layout() })
	c.each(true, c.figure)
	if len(c.errors) == 0 {
		c.attempt(nil, c.assemble)
	}
	if len(c.errors) == 0 {
		c.protectSmallCosts()
		c.checkPromises()
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := c.errors.Err(); err != nil {
		return nil, err
	}
	return c.Compiled, nil
}

func (c *compiler) arguments(args map[string]Value) map[string]lower.Argument {
	var names []string
	for _, p := range c.source.params {
		names = append(names, p.Name)
	}
	arguments, calls := map[string]lower.Argument{}, &c.source.calls
	for _, name := range slices.Sorted(maps.Keys(args)) {
		a := args[name]
		if !slices.Contains(names, name) {
			c.errors.Add(unknownParam(c.source, name, names))
		}
		if call := a.Func; call != nil {
			a.Func = func(members []int, on []bool) float64 {
				calls.Lock()
				defer calls.Unlock()
				return call(members, on)
			}
		}
		arguments[name] = lower.Argument(a)
	}
	return arguments
}

func unknownParam(m *Model, name string, names []string) *grammar.Error {
	e := grammar.Errorf(m.tree.Name, "model %s has no param %s", m.Name(), name)
	if len(names) > 0 {
		e.Hint = "its params are " + strings.Join(names, ", ")
	}
	return e.Suggest(name, names)
}

// each compiles the terms and reports, or else the other declarations. It skips what depends on one that has failed.
func (c *compiler) each(figures bool, compile func(*check.Unit)) {
	for _, unit := range c.source.info.Units {
		_, isTerm := unit.Decl.(*grammar.Term)
		_, isReport := unit.Decl.(*grammar.Report)
		if (isTerm || isReport) == figures {
			c.failed[unit] = c.failed[unit] || slices.ContainsFunc(unit.Uses, func(s *check.Symbol) bool { return c.failed[s.Unit] }) ||
				!c.attempt(unit, func() { compile(unit) })
		}
	}
}

// attempt records the error of one step, and gives it the declaration's place if it has none.
func (c *compiler) attempt(unit *check.Unit, step func()) bool {
	err := c.env.Catch(step)
	if e, ok := errors.AsType[*grammar.Error](err); ok && unit != nil {
		at, kind := heading(unit.Decl)
		if e.Span.Source == nil {
			e.Span = at
		}
		if e.Context == "" && kind != "" {
			e.Context = "in " + kind + " " + unit.Name
		}
	}
	c.errors.Add(err)
	return err == nil
}

// heading returns the place of a declaration and, for one whose name an error may not show, its kind.
func heading(decl grammar.Decl) (grammar.Span, string) {
	switch d := decl.(type) {
	case *grammar.Term:
		if len(d.Clauses) > 0 {
			return d.Keyword.Through(d.Clauses[len(d.Clauses)-1]), "term"
		}
		return d.Span, "term"
	case *grammar.Report:
		return d.Span, "report"
	}
	return decl.Pos(), ""
}

// figure compiles a term or a report.
func (c *compiler) figure(unit *check.Unit) {
	decl, isTerm := unit.Decl.(*grammar.Term)
	if !isTerm {
		c.reports = append(c.reports, report{unit.Name, c.program.Report(unit, c.copies)})
		return
	}
	t := term{unit: unit, kind: decl.Kind, key: c.program.Key(unit)}
	if c.previous != nil && c.previous.layout == c.layout {
		// The earlier compilation had no error, so its terms come in the same order.
		at, _ := slices.BinarySearchFunc(c.previous.terms, unit.Index, func(old term, index int) int { return old.unit.Index - index })
		if old := c.previous.terms[at]; old.key == t.key && !old.careful && !old.piece.Borrows && old.piece.Err() == nil {
			c.env.Spend(float64(old.piece.Bytes), "this term")
			t.piece, t.reused = old.piece, true
			c.keepWritten(&t, c.program.Rebound(old.instances))
		}
	}
	if t.piece == nil {
		c.emit(&t, emit.Huge)
	}
	c.terms = append(c.terms, t)
}

func (c *compiler) emit(t *term, limit float64) {
	lowered := c.program.Term(t.unit)
	t.piece, t.reused = emit.Term(c.env, lowered, c.variables, c.copies, limit), false
	if t.keepsWritten() {
		c.keepWritten(t, lowered.Instances)
	}
}

func (c *compiler) keepWritten(t *term, instances []lower.Instance) {
	own := func(n *ir.Node) *ir.Node { return n }
	if !c.borrow && len(instances) > 0 {
		own = c.copies.Rewriter(c.env.NewGraph()).Node
	}
	t.instances = lower.Over(instances, own)
}

// protectSmallCosts compiles a term again, without the rewrites in which large costs cancel, if they could hide another term's.
func (c *compiler) protectSmallCosts() {
	// Solvers prove to twelve digits, which leaves four to tell small costs apart.
	const widest = 1e8
	for _, t := range c.terms {
		if cost := t.piece.TypicalCost(); cost > 0 && (cost < c.typicalCost || c.typicalCost == 0) {
			c.typicalCost = cost
		}
	}
	limit, again := max(widest*c.typicalCost, 1), false
	for i := range c.terms {
		if t := &c.terms[i]; c.typicalCost > 0 && limit < emit.Huge && t.piece.Cancelled >= limit {
			c.env.Memory += float64(t.piece.Bytes)
			// A term that has no other form keeps the first, and Confirm allows for its rounding.
			first := *t
			if c.env.Catch(func() { c.emit(t, limit) }) != nil {
				*t = first
			}
			t.careful, again = true, true
		}
	}
	if again {
		c.attempt(nil, c.assemble)
	}
}

func (c *compiler) checkPromises() {
	for _, t := range c.terms {
		if witness := t.piece.BrokenPromise(); witness != nil {
			at, _ := heading(t.unit.Decl)
			c.errors.Add(grammar.Errorf(at, "the Go function here is declared submodular, but %v", witness).
				WithHint("mend the function, or declare it as a plain func"))
		}
	}
}

func (c *compiler) assemble() {
	pieces := make([]*emit.Piece, len(c.terms))
	for i, t := range c.terms {
		pieces[i] = t.piece
	}
	c.model, pieces, c.hidden = emit.Assemble(c.env, c.variables, pieces)
	for i := range c.terms {
		c.terms[i].piece = pieces[i]
	}
}
