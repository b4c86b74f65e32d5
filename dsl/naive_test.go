package dsl_test

// A naive evaluator of the syntax tree, which shares no code with the compiler. Every array is stored, every set is
// listed by testing all candidates, and a fault is NaN.

import (
	"maps"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/grammar"
)

type tensor struct {
	shape  []int
	data   []float64
	absent []bool      // masked elements, or nil
	axes   [][]float64 // the labels that index each axis, or nil
	listed bool        // a loop binds its values
	sites  [][]int     // of a clique, or of what one gathered
	clique bool
	set    [][]tensor // the bindings of a set
	isSet  bool
	// vectors says that it is a variable whose last axis is the components of its labels.
	vectors bool
	call    func([]tensor) tensor
}

func scalar(x float64) tensor { return tensor{data: []float64{x}} }

func vector[T int | float64](list []T) tensor {
	t := tensor{shape: []int{len(list)}}
	for _, x := range list {
		t.data = append(t.data, float64(x))
	}
	return t
}

func siteValue(site []int) tensor {
	if len(site) == 1 {
		return scalar(float64(site[0]))
	}
	return vector(site)
}

func allSites(shape []int) [][]int {
	sites := [][]int{{}}
	for _, n := range shape {
		var longer [][]int
		for _, site := range sites {
			for i := range n {
				longer = append(longer, append(slices.Clone(site), i))
			}
		}
		sites = longer
	}
	return sites
}

func (t tensor) offset(site []int) int {
	at := 0
	for axis, i := range site {
		if i < 0 || i >= t.shape[axis] {
			return -1
		}
		at = at*t.shape[axis] + i
	}
	return at
}

func (t tensor) exists(site []int) bool {
	at := t.offset(site)
	return at >= 0 && (t.absent == nil || !t.absent[at])
}

func (t tensor) present() []float64 {
	var list []float64
	for i, x := range t.data {
		if t.absent == nil || !t.absent[i] {
			list = append(list, x)
		}
	}
	return list
}

type names map[string]tensor

// naiveScore returns each term and report of a model under the values of its variables.
func naiveScore(model *grammar.Model, args map[string]dsl.Value, values map[string]array.Array) (terms, reports []float64) {
	env := names{"true": scalar(1), "false": scalar(0), "pi": scalar(math.Pi)}
	for _, decl := range model.Decls {
		switch d := decl.(type) {
		case *grammar.Param:
			env.param(d, args)
		case *grammar.Labels:
			env[d.Name.Name] = env.labels(d.Set)
		case *grammar.Var:
			set := env.labels(d.Set)
			for _, v := range d.Names {
				t := tensor{shape: values[v.Name.Name].Shape, data: values[v.Name.Name].Data, vectors: len(set.shape) == 2}
				for i := 0; d.Where != nil && i < len(t.data); i++ {
					t.absent = append(t.absent, env.eval(d.Where).data[i/array.Size(set.shape[1:])] == 0)
				}
				env[v.Name.Name] = t
			}
		case *grammar.Table:
			env[d.Name.Name] = env.table(d)
		case *grammar.Let:
			env[d.Name.Name] = env.let(d)
		case *grammar.Term:
			total := 0.0
			env.each(d.Clauses, d.Body, func(cost float64) {
				if d.Kind != grammar.RequireTerm {
					total += cost
				} else if cost == 0 {
					total = math.Inf(1)
				}
			})
			terms = append(terms, total)
		case *grammar.Report:
			reports = append(reports, env.eval(d.Value).data[0])
		}
	}
	return terms, reports
}

func (env names) param(d *grammar.Param, args map[string]dsl.Value) {
	given, ok := args[d.Name.Name]
	t := tensor{shape: given.Array.Shape, data: given.Array.Data}
	switch {
	case !ok:
		t = env.eval(d.Default)
	case given.Func != nil:
		t.call = func(in []tensor) tensor {
			var members []int
			var on []bool
			for i, site := range in[0].sites {
				members, on = append(members, env["x"].offset(site)), append(on, in[0].data[i] == 1)
			}
			return scalar(given.Func(members, on))
		}
	case given.Sets != nil:
		t.isSet = true
		for k, set := range given.Sets {
			c := vector(set)
			c.clique = true
			t.set = append(t.set, []tensor{c, scalar(float64(k))})
		}
	}
	t.axes = make([][]float64, len(t.shape))
	for i, axis := range d.Shape {
		if name, ok := axis.(*grammar.Ident); ok && env[name.Name].data == nil {
			env[name.Name] = scalar(float64(t.shape[i]))
		}
		t.axes[i] = env.labels(axis).data
	}
	env[d.Name.Name] = t
}

// product lists the vectors with a component from each of some sets.
func (env names) product(sets []grammar.Expr) tensor {
	var sizes []int
	for _, set := range sets {
		sizes = append(sizes, len(env.labels(set).data))
	}
	t := tensor{shape: []int{array.Size(sizes), len(sets)}, listed: true}
	for _, digits := range allSites(sizes) {
		for k, digit := range digits {
			t.data = append(t.data, env.labels(sets[k]).data[digit])
		}
	}
	return t
}

// sitesOnly keeps the first component of each vector label.
func (t tensor) sitesOnly() tensor {
	if !t.vectors {
		return t
	}
	last := len(t.shape) - 1
	first := tensor{shape: t.shape[:last]}
	for i := 0; i < len(t.data); i += t.shape[last] {
		first.data, first.absent = append(first.data, t.data[i]), append(first.absent, t.absent != nil && t.absent[i])
	}
	return first
}

func (env names) labels(e grammar.Expr) tensor {
	if list, ok := e.(*grammar.ArrayLit); ok {
		return env.product(list.Elems)
	}
	if list, ok := e.(*grammar.SetLit); ok {
		for i, elem := range list.Elems {
			if name, ok := elem.(*grammar.Ident); ok && env[name.Name].data == nil {
				env[name.Name] = scalar(float64(i))
			}
		}
	}
	t := env.eval(e)
	if len(t.shape) == 0 {
		return span(0, t.data[0]-1)
	}
	return t
}

func span(from, to float64) tensor {
	t := tensor{shape: []int{0}, listed: true}
	for x := from; x <= to; x++ {
		t.data, t.shape[0] = append(t.data, x), t.shape[0]+1
	}
	return t
}

func (env names) table(d *grammar.Table) tensor {
	var t tensor
	for _, axis := range d.Axes {
		t.axes = append(t.axes, env.labels(axis.Set).data)
		t.shape = append(t.shape, len(t.axes[len(t.axes)-1]))
	}
	if d.Axes[0].Name == nil {
		t.data = env.eval(d.Value).data
		return t
	}
	for _, site := range allSites(t.shape) {
		inner := maps.Clone(env)
		for i, axis := range d.Axes {
			inner[axis.Name.Name] = scalar(t.axes[i][site[i]])
		}
		t.data = append(t.data, inner.eval(d.Value).data[0])
	}
	return t
}

func (env names) let(d *grammar.Let) tensor {
	if !d.IsFunc {
		return env.eval(d.Value)
	}
	return tensor{call: func(args []tensor) tensor {
		inner := maps.Clone(env)
		for i, param := range d.Params {
			inner[param.Name] = args[i]
		}
		return inner.eval(d.Value)
	}}
}

func (env names) each(clauses []*grammar.Clause, body grammar.Expr, do func(float64)) {
	if len(clauses) == 0 {
		do(env.eval(body).data[0])
		return
	}
	clause, t := clauses[0], env.eval(clauses[0].Expr)
	if clause.IsWhere() {
		if math.IsNaN(t.data[0]) {
			do(math.NaN())
		} else if t.data[0] != 0 {
			env.each(clauses[1:], body, do)
		}
		return
	}
	inner := maps.Clone(env)
	for _, binding := range t.bindings(len(clause.Names)) {
		for i, name := range clause.Names {
			inner[name.Name] = binding[i]
		}
		inner.each(clauses[1:], body, do)
	}
}

func (t tensor) bindings(count int) (list [][]tensor) {
	t = t.sitesOnly()
	switch {
	case t.isSet:
		return t.set
	case len(t.shape) == 0:
		return span(0, t.data[0]-1).bindings(1)
	case t.clique && t.sites != nil:
		for _, site := range t.sites {
			list = append(list, []tensor{siteValue(site)})
		}
	case t.listed && len(t.shape) == 2:
		for row := range slices.Chunk(t.data, t.shape[1]) {
			list = append(list, []tensor{vector(row)})
		}
	case t.listed || t.clique:
		for _, x := range t.data {
			list = append(list, []tensor{scalar(x)})
		}
	default:
		for _, site := range slices.DeleteFunc(allSites(t.shape), func(site []int) bool { return !t.exists(site) }) {
			binding := []tensor{siteValue(site)}
			if count > 1 {
				binding = vector(site).numbers()
			}
			list = append(list, binding)
		}
	}
	return list
}

// numbers returns each element of a vector as a number.
func (t tensor) numbers() (list []tensor) {
	for _, x := range t.data {
		list = append(list, scalar(x))
	}
	return list
}

func combine(f func(x ...float64) float64, operands ...tensor) tensor {
	out := tensor{data: []float64{0}}
	for _, t := range operands {
		if len(t.shape) > 0 {
			out.shape, out.data = t.shape, make([]float64, len(t.data))
		}
		if t.absent != nil {
			out.absent = t.absent
		}
		if t.sites != nil {
			out.sites = t.sites
		}
	}
	x := make([]float64, len(operands))
	for i := range out.data {
		for k, t := range operands {
			x[k] = t.data[i%len(t.data)]
		}
		if out.data[i] = f(x...); slices.ContainsFunc(x, math.IsNaN) {
			out.data[i] = math.NaN()
		}
	}
	return out
}

func boolean(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func arithmetic(op string, a, b float64) float64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		if a == 0 || b == 0 {
			return 0
		}
		return a * b
	case "/":
		return a / (b + 0)
	case "%":
		return a - b*math.Floor(a/b)
	case "^":
		return math.Pow(a, b)
	}
	return boolean(map[string]bool{"==": a == b, "!=": a != b, "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b, "&&": a != 0 && b != 0, "||": a != 0 || b != 0}[op])
}

func (env names) eval(e grammar.Expr) tensor {
	switch e := e.(type) {
	case *grammar.Number:
		return scalar(e.Value)
	case *grammar.Ident:
		return env[e.Name]
	case *grammar.ArrayLit:
		return env.list(e.Elems)
	case *grammar.SetLit:
		t := env.list(e.Elems)
		t.listed = true
		return t
	case *grammar.Range:
		return span(env.eval(e.From).data[0], env.eval(e.To).data[0])
	case *grammar.Unary:
		return combine(func(x ...float64) float64 {
			return map[string]float64{"-": -x[0], "+": x[0], "!": boolean(x[0] == 0)}[e.Op]
		}, env.eval(e.X))
	case *grammar.Binary:
		x := env.eval(e.X)
		if len(x.shape) == 0 && (e.Op == "&&" && x.data[0] == 0 || e.Op == "||" && math.Abs(x.data[0]) > 0) {
			return scalar(boolean(x.data[0] != 0))
		}
		return combine(func(x ...float64) float64 { return arithmetic(e.Op, x[0], x[1]) }, x, env.eval(e.Y))
	case *grammar.If:
		switch c := env.eval(e.Cond); {
		case len(c.shape) > 0 || math.IsNaN(c.data[0]):
			return combine(func(x ...float64) float64 { return x[2-int(boolean(x[0] != 0))] }, c, env.eval(e.Then), env.eval(e.Else))
		case c.data[0] != 0:
			return env.eval(e.Then)
		}
		return env.eval(e.Else)
	case *grammar.Index:
		return env.index(e)
	}
	return env.call(e.(*grammar.Call))
}

func (env names) list(elems []grammar.Expr) tensor {
	t := tensor{shape: []int{0}}
	for _, elem := range elems {
		one := env.eval(elem)
		t.shape, t.data = append([]int{len(elems)}, one.shape...), append(t.data, one.data...)
	}
	return t
}

// index lists, for each index, the coordinates that it may stand for, and takes every combination.
func (env names) index(e *grammar.Index) tensor {
	base := env.eval(e.X)
	var out tensor
	places, used := [][]float64{{}}, 0
	extend := func(choices [][]float64, keepsAxis bool) {
		var longer [][]float64
		for _, place := range places {
			for _, choice := range choices {
				longer = append(longer, slices.Concat(place, choice))
			}
		}
		if places = longer; keepsAxis {
			out.shape = append(out.shape, len(choices))
		}
	}
	each := func(t tensor) (choices [][]float64) {
		for _, x := range t.data {
			choices = append(choices, []float64{x})
		}
		return choices
	}
	for i := 0; used < len(base.shape); i++ {
		var t tensor
		if i >= len(e.Indexes) || e.Indexes[i].Pos().Text() == ":" {
			t = span(0, float64(base.shape[used]-1))
		} else {
			t = env.eval(e.Indexes[i])
		}
		switch {
		case t.clique:
			if out.sites = t.sites; t.sites == nil {
				for _, position := range t.data {
					out.sites = append(out.sites, allSites(env["x"].shape)[int(position)])
				}
			}
			var choices [][]float64
			for _, site := range out.sites {
				choices = append(choices, vector(site).data)
			}
			extend(choices, true)
			used += len(env["x"].sitesOnly().shape)
		case t.listed || len(base.shape) == 1 && len(t.shape) == 1:
			extend(each(t), true)
			used++
		default:
			extend([][]float64{t.data}, false)
			used += len(t.data)
		}
	}
	for _, place := range places {
		x, absent := base.at(place)
		if out.data = append(out.data, x); base.absent != nil && len(out.shape) > 0 {
			out.absent = append(out.absent, absent)
		}
	}
	return out
}

func (t tensor) at(place []float64) (x float64, absent bool) {
	site := make([]int, len(place))
	for axis, x := range place {
		if site[axis] = slices.Index(span(0, float64(t.shape[axis]-1)).data, x); t.axes != nil && t.axes[axis] != nil {
			site[axis] = slices.Index(t.axes[axis], x)
		}
	}
	if at := t.offset(site); at >= 0 {
		return t.data[at], !t.exists(site)
	}
	return math.NaN(), false
}
