package dsl_test

// A naive evaluator of the syntax tree, which shares no code with the compiler. Every array is stored, every set is
// listed by testing all candidates, and a fault is NaN.

import (
	"cmp"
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
	call   func([]tensor) tensor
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
	env := names{"true": scalar(1), "false": scalar(0)}
	for _, decl := range model.Decls {
		switch d := decl.(type) {
		case *grammar.Param:
			env.param(d, args)
		case *grammar.Labels:
			env[d.Name.Name] = env.labels(d.Set)
		case *grammar.Var:
			env.labels(d.Set)
			for _, v := range d.Names {
				t := tensor{shape: values[v.Name.Name].Shape, data: values[v.Name.Name].Data}
				for i := 0; d.Where != nil && i < len(t.data); i++ {
					t.absent = append(t.absent, env.eval(d.Where).data[i] == 0)
				}
				env[v.Name.Name] = t
			}
		case *grammar.Table:
			env[d.Name.Name] = env.table(d)
		case *grammar.Let:
			env[d.Name.Name] = env.let(d)
		case *grammar.Term:
			total := 0.0
			env.each(d.Clauses, d.Body, func(cost float64) { total += cost })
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

func (env names) labels(e grammar.Expr) tensor {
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
	switch {
	case t.isSet:
		return t.set
	case len(t.shape) == 0:
		return span(0, t.data[0]-1).bindings(1)
	case t.clique && t.sites != nil:
		for _, site := range t.sites {
			list = append(list, []tensor{siteValue(site)})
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
			used += len(env["x"].shape)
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

func (env names) call(e *grammar.Call) tensor {
	var args []tensor
	options := map[string]float64{"stride": 1, "radius": math.Inf(1)}
	for _, arg := range e.Args {
		if g, ok := arg.Value.(*grammar.Generator); ok {
			var list []float64
			env.each(g.Clauses, g.Body, func(x float64) { list = append(list, x) })
			args = append(args, vector(list))
		} else if arg.Name != nil {
			options[arg.Name.Name] = env.eval(arg.Value).data[0]
		} else {
			args = append(args, env.eval(arg.Value))
		}
	}
	name := e.Func.Name
	if f := env[name].call; f != nil {
		return f(args)
	}
	if f := map[string]func(float64) float64{"abs": math.Abs, "sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "floor": math.Floor, "round": math.Round}[name]; f != nil {
		return combine(func(x ...float64) float64 { return f(x[0]) }, args[0])
	}
	switch name {
	case "min", "max", "sum", "mean", "count", "size":
		if len(args) > 1 {
			return combine(func(x ...float64) float64 { return reduce(name, x) }, args...)
		}
		return scalar(reduce(name, args[0].present()))
	case "cut":
		return cut(args[0])
	case "gray":
		return scalar(0.299*args[0].data[0] + 0.587*args[0].data[1] + 0.114*args[0].data[2])
	}
	return tensor{isSet: true, set: naiveSet(name, args, options)}
}

func reduce(name string, list []float64) float64 {
	total, count := 0.0, 0.0
	for _, x := range list {
		if total, count = total+x, count+boolean(x != 0); math.IsNaN(x) {
			count = x
		}
	}
	return map[string]float64{
		"sum": total, "count": count, "size": float64(len(list)), "mean": total / float64(len(list)),
		"min": slices.Min(append(list, math.Inf(1))), "max": slices.Max(append(list, math.Inf(-1))),
	}[name]
}

func cut(t tensor) tensor {
	sites, total := t.sites, 0.0
	if sites == nil {
		sites = allSites(t.shape)
	}
	for i, p := range sites {
		for j, q := range sites[:i] {
			present := t.absent == nil || !t.absent[i] && !t.absent[j]
			total += boolean(present && distance(p, q, nil) == 1 && t.data[i] != t.data[j])
		}
	}
	return scalar(total)
}

// distance is Euclidean, on a torus of some shape or else on the plane.
func distance(p, q, torus []int) float64 {
	squared := 0
	for axis := range p {
		d := max(p[axis]-q[axis], q[axis]-p[axis])
		if torus != nil {
			d = min(d, torus[axis]-d)
		}
		squared += d * d
	}
	return math.Sqrt(float64(squared))
}

func cliqueOf(sites [][]int) tensor {
	return tensor{shape: []int{len(sites)}, data: make([]float64, len(sites)), sites: sites, clique: true}
}

func naiveSet(name string, args []tensor, options map[string]float64) (set [][]tensor) {
	x := args[0]
	sites := slices.DeleteFunc(allSites(x.shape), func(site []int) bool { return !x.clique && !x.exists(site) })
	switch name {
	case "rows":
		for row := range slices.Chunk(x.data, x.shape[1]) {
			set = append(set, vector(row).numbers())
		}
	case "regions":
		for _, id := range slices.Compact(slices.SortedFunc(slices.Values(x.data), cmp.Compare)) {
			c := slices.DeleteFunc(slices.Clone(sites), func(site []int) bool { return x.data[x.offset(site)] != id })
			set = append(set, []tensor{cliqueOf(c), scalar(id)})
		}
	case "windows":
		return naiveWindows(x, sites, args[1:], int(options["stride"]))
	case "stencil":
		return naiveStencil(x, sites, args[1], options["wrap"] != 0)
	default:
		radius := map[string]float64{"grid4": 1, "grid6": 1, "grid8": 1.5, "grid26": 1.8, "pairs": options["radius"]}[name]
		var torus []int
		if options["wrap"] != 0 {
			torus = x.shape
		}
		bound := x.bindings(1)
		for i, p := range sites {
			for j, q := range sites {
				if i < j && distance(p, q, torus) <= radius {
					set = append(set, []tensor{bound[i][0], bound[j][0]})
				}
			}
		}
	}
	return set
}

func naiveWindows(x tensor, corners [][]int, sizes []tensor, stride int) (set [][]tensor) {
	var shape []int
	for _, size := range sizes {
		shape = append(shape, int(size.data[0]))
	}
	for _, corner := range corners {
		window, full := allSites(shape), true
		for _, site := range window {
			for axis := range site {
				site[axis] += corner[axis]
				full = full && corner[axis]%stride == 0
			}
			full = full && x.exists(site)
		}
		if full {
			set = append(set, []tensor{cliqueOf(window)})
		}
	}
	return set
}

func naiveStencil(x tensor, sites [][]int, offsets tensor, wrap bool) (set [][]tensor) {
	for _, p := range sites {
		for k := range offsets.shape[0] {
			q := slices.Clone(p)
			for axis, n := range x.shape {
				if q[axis] += int(offsets.data[k*len(p)+axis]); wrap {
					q[axis] = (q[axis]%n + n) % n
				}
			}
			if x.exists(q) {
				set = append(set, []tensor{siteValue(p), siteValue(q), scalar(float64(k))})
			}
		}
	}
	return set
}
