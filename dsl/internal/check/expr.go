package check

import (
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl/internal/builtin"
	"github.com/quench-mrf/quench/grammar"
)

func (c *checker) expr(e grammar.Expr) {
	grammar.Walk(e, func(e grammar.Expr) bool {
		switch e := e.(type) {
		case *grammar.Ident:
			c.use(e)
		case *grammar.Call:
			c.call(e)
		case *grammar.Generator:
			outer := len(c.locals)
			c.clauses(e.Clauses)
			c.expr(e.Body)
			c.locals = c.locals[:outer]
			return false
		case *grammar.Binary:
			c.expr(e.X)
			c.expr(e.Y)
			c.comparison(e)
			return false
		case *grammar.String:
			if c.outside == nil {
				c.errors.Add(grammar.Errorf(e, "a model holds no strings").WithHint("declare a param, and give it the path when solving"))
			}
		case *grammar.Duration, *grammar.Solver:
			c.errors.Add(grammar.Errorf(e, "this belongs in the options of a solver"))
		}
		return true
	})
}

// data checks an expression that must not read a decision variable. It may be nil.
func (c *checker) data(e grammar.Expr, what string) {
	c.expr(e)
	if reads := c.reads(e); len(reads) > 0 {
		c.errors.Add(ReadsVariable(reads[0], what))
	}
}

// ReadsVariable is the error for a decision variable in a place that takes only data.
func ReadsVariable(at grammar.Node, what string) *grammar.Error {
	e := grammar.Errorf(at, "%s cannot read a decision variable", what)
	if what == "where" {
		e.Hint = "move the condition into the cost: if CONDITION then COST else 0"
	}
	return e
}

// reads returns the expressions that plainly read one decision variable. Lowering finds the others.
func (c *checker) reads(e grammar.Expr) []grammar.Expr {
	var reads []grammar.Expr
	grammar.Walk(e, func(e grammar.Expr) bool {
		switch e := e.(type) {
		case *grammar.Ident:
			if c.axesOf(e) == 0 {
				reads = append(reads, e)
			}
		case *grammar.Index:
			if c.axesOf(e.X) > 0 {
				reads = append(reads, e)
			}
		case *grammar.Generator, *grammar.Field:
			return false
		case *grammar.Call:
			call := c.Builtins[e]
			return call != nil && call.ReadsValues() && len(call.Named) == 1
		}
		return true
	})
	return reads
}

// axesOf returns the number of axes of the decision variable that e names, or -1.
func (c *checker) axesOf(e grammar.Expr) int {
	name, _ := e.(*grammar.Ident)
	if symbol := c.Symbols[name]; symbol != nil && symbol.Kind == Variable {
		return symbol.Axes
	}
	return -1
}

func (c *checker) clauses(clauses []*grammar.Clause) {
	outer := len(c.locals)
	_, inTerm := c.unit.Decl.(*grammar.Term)
	for _, clause := range clauses {
		if clause.IsWhere() && inTerm {
			c.data(clause.Expr, "where")
			continue
		}
		c.expr(clause.Expr)
		var set *grammar.SetLit
		if name, ok := clause.Expr.(*grammar.Ident); ok && c.Symbols[name] != nil && c.Symbols[name].Kind == Labels {
			set = c.Symbols[name].Set
		}
		c.bind(clause.Names, outer, set)
	}
}

func (c *checker) lookup(name *grammar.Ident) *Symbol {
	for _, local := range slices.Backward(c.locals) {
		if local.Name.Name == name.Name {
			return local
		}
	}
	switch {
	case c.globals[name.Name] != nil:
		return c.globals[name.Name]
	case name.Name == "true":
		return &Symbol{Kind: Truth, Name: name, Position: 1}
	case name.Name == "false":
		return &Symbol{Kind: Truth, Name: name}
	}
	return nil
}

func (c *checker) record(name *grammar.Ident, symbol *Symbol) {
	c.Symbols[name] = symbol
	unit := c.unit
	if symbol.Unit == nil || symbol.Unit == unit || c.used[symbol] == unit {
		return
	}
	unit.Uses, c.used[symbol] = append(unit.Uses, symbol), unit
	isWrittenOut := symbol.Kind == Value || symbol.Kind == Function
	unit.HasFamily = unit.HasFamily || symbol.IsParam(grammar.SetsParam) || isWrittenOut && symbol.Unit.HasFamily
}

func (c *checker) use(name *grammar.Ident) {
	switch symbol := c.lookup(name); {
	case symbol != nil && symbol.Kind == Function:
		c.errors.Add(grammar.Errorf(name, "%s is a function, and needs its arguments", name.Name))
	case symbol != nil:
		c.record(name, symbol)
	case c.outside != nil && c.outside.Has(name):
		c.Symbols[name] = &Symbol{Kind: Free, Name: name}
	case (name.Name == "pi" || name.Name == "π") && c.later[name.Name] == nil:
		c.Symbols[name] = &Symbol{Kind: Pi, Name: name}
	case builtin.Find(name.Name) != nil && c.later[name.Name] == nil:
		c.errors.Add(grammar.Errorf(name, "%s is a function, and needs its arguments", name.Name).WithHint("write %s", builtin.Find(name.Name).Signature))
	default:
		c.undeclared(name, c.visible())
	}
}

func (c *checker) undeclared(name *grammar.Ident, candidates []string) {
	switch declared := c.later[name.Name]; {
	case declared == nil && c.outside != nil:
		c.errors.Add(suggest(grammar.Errorf(name, "there is no variable or function named %s", name.Name), name.Name, candidates))
	case declared == nil:
		c.errors.Add(suggest(grammar.Errorf(name, "%s is not declared", name.Name), name.Name, candidates))
	case declared.Start < name.Start:
		c.errors.Add(grammar.Errorf(name, "%s is used in its own declaration", name.Name).WithHint("the language has no recursion"))
	default:
		c.errors.Add(grammar.Errorf(name, "%s is used before its declaration, on line %d", name.Name, declared.Position().Line).WithHint("move the declaration up"))
	}
}

// call resolves a function. A user's name hides a built-in only where it can be called, so size(c) works beside param size.
func (c *checker) call(call *grammar.Call) {
	name, symbol := call.Func.Name, c.lookup(call.Func)
	if params, ok := paramsOf(symbol); ok {
		c.record(call.Func, symbol)
		c.userCall(call, params)
		return
	}
	switch function := builtin.Find(name); {
	case function != nil:
		matched, e := function.Match(call)
		c.Builtins[call] = matched
		c.unit.HasFamily = c.unit.HasFamily || function.FindsCliques()
		if e != nil {
			c.errors.Add(e)
		}
	case FileOfPart(call) != nil: // in a model, the string is refused
	case readsPart(name) && symbol == nil:
		c.errors.Add(grammar.Errorf(call, "%s takes the path of a file", name).WithHint(`give %s("FILE") to a param when solving`, name))
	case symbol != nil:
		c.errors.Add(grammar.Errorf(call.Func, "%s is not a function", name).WithHint("index an array with brackets, %s[...], and multiply with *", name))
	default:
		candidates := slices.DeleteFunc(c.visible(), func(name string) bool {
			_, ok := paramsOf(c.globals[name])
			return !ok
		})
		for _, b := range builtin.All() {
			candidates = append(candidates, b.Name)
		}
		c.undeclared(call.Func, candidates)
	}
}

// suggest hints at the spelling of a name from another language, or else at the nearest candidate.
func suggest(e *grammar.Error, name string, candidates []string) *grammar.Error {
	e.Hint = foreignHint(name)
	if e.Hint != "" {
		return e
	}
	return e.Suggest(name, candidates)
}

// foreignHint says how to write what other languages have a name for.
func foreignHint(name string) string {
	const neighbours = "write grid4(x), grid8(x), pairs(x, radius = r) or rows(edges)"
	return map[string]string{
		"pow": "write a^b", "len": "write size(a)", "ln": "write log(a)", "ceil": "write -floor(-a)", "grey": "write gray(a)",
		"any": "write count(a) > 0", "all": "write count(a) == size(a)", "norm": "write sqrt(sum(a^2))", "dot": "write sum(a * b)",
		"range": "write n for 0..n-1, or a..b", "potts": "write x[p] != x[q]", "prod": "for 0 and 1, write count(a) == size(a)",
		"sign": "write (a > 0) - (a < 0)", "clip": "write min(max(a, low), high)", "clamp": "write min(max(a, low), high)",
		"tan": "write sin(a) / cos(a)", "log2": "write log(a) / log(2)", "log10": "write log(a) / log(10)", "int": "write floor(a)",
		"neighbours": neighbours, "neighbors": neighbours, "bool": "write 2, or {0, 1}", "True": "write true", "False": "write false",
	}[name]
}

// paramsOf returns how many arguments a user's function takes.
func paramsOf(symbol *Symbol) (int, bool) {
	if symbol == nil || symbol.Unit == nil {
		return 0, false
	}
	switch d := symbol.Unit.Decl.(type) {
	case *grammar.Let:
		return len(d.Params), d.IsFunc
	case *grammar.Param:
		return 1, d.Kind == grammar.FuncParam
	}
	return 0, false
}

func (c *checker) userCall(call *grammar.Call, params int) {
	if len(call.Args) != params {
		c.errors.Add(grammar.Errorf(call, "%s takes %s, but is given %d", call.Func.Name, Plural(params, "argument", "arguments"), len(call.Args)))
	}
	for _, arg := range call.Args {
		if _, isGenerator := arg.Value.(*grammar.Generator); isGenerator {
			c.errors.Add(builtin.NoGenerator(arg, call.Func.Name))
		} else if arg.Name != nil {
			c.errors.Add(grammar.Errorf(arg.Name, "%s takes its arguments in order, without names", call.Func.Name))
		}
	}
}

// setOf returns the named labels that an expression plainly takes its values from.
func (c *checker) setOf(e grammar.Expr) *grammar.SetLit {
	if index, ok := e.(*grammar.Index); ok {
		e = index.X
	}
	if name, ok := e.(*grammar.Ident); ok && c.Symbols[name] != nil && c.Symbols[name].Namesake == nil {
		return c.Symbols[name].Set
	}
	return nil
}

func (c *checker) comparison(e *grammar.Binary) {
	if a, b := c.setOf(e.X), c.setOf(e.Y); IsComparison(e.Op) && a != nil && b != nil && a != b {
		c.errors.Add(c.MixedSets(e, a, b))
	}
}

// IsComparison reports whether an operator compares.
func IsComparison(op string) bool {
	return slices.Contains([]string{"==", "!=", "<", "<=", ">", ">="}, op)
}

// MixedSets is the error for comparing labels from two sets.
func (info *Info) MixedSets(e *grammar.Binary, a, b *grammar.SetLit) *grammar.Error {
	return grammar.Errorf(e, "this compares labels from two sets: %s is in %s, and %s is in %s",
		e.X.Pos().Text(), info.SetNames[a], e.Y.Pos().Text(), info.SetNames[b])
}

// namesOwnSite reports whether an index is plainly a site that loops bind, and no component of the label there.
func (c *checker) namesOwnSite(index *grammar.Index) bool {
	if len(index.Indexes) > 1 && c.holdsVectors(index.X) {
		return false
	}
	return !slices.ContainsFunc(index.Indexes, func(e grammar.Expr) bool {
		name, _ := e.(*grammar.Ident)
		return c.Symbols[name] == nil || c.Symbols[name].Kind != Local
	})
}

// arity checks a term's keyword against the variables that it plainly reads at its loops' own sites.
func (c *checker) arity(term *grammar.Term) {
	plain := true
	grammar.Walk(term.Body, func(e grammar.Expr) bool {
		_, isIf := e.(*grammar.If)
		binary, _ := e.(*grammar.Binary)
		plain = plain && !isIf && (binary == nil || binary.Op != "&&" && binary.Op != "||")
		return plain
	})
	var distinct []string
	seen := map[string]bool{}
	for _, read := range c.reads(term.Body) {
		if index, ok := read.(*grammar.Index); ok && !c.namesOwnSite(index) {
			continue
		}
		if text := grammar.ExprString(read); !seen[text] {
			distinct, seen[text] = append(distinct, text), true
		}
	}
	if plain && len(distinct) > MostVariables(term.Kind) {
		c.errors.Add(TooManyVariables(term, len(distinct)).WithContext("it reads %s", strings.Join(distinct, ", ")))
	}
}
