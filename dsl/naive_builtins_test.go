package dsl_test

// The functions and sets of the naive evaluator.

import (
	"cmp"
	"math"
	"slices"

	"github.com/quench-mrf/quench/grammar"
)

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
	if f := map[string]func(float64) float64{
		"sin": math.Sin, "cos": math.Cos, "abs": math.Abs, "sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "floor": math.Floor, "round": math.Round,
	}[name]; f != nil {
		return combine(func(x ...float64) float64 { return f(x[0]) }, args[0])
	}
	switch name {
	case "size":
		return scalar(float64(len(args[0].sitesOnly().present())))
	case "isnan":
		return scalar(boolean(math.IsNaN(args[0].data[0])))
	case "clamp":
		return combine(func(x ...float64) float64 { return min(max(x[0], x[1]), x[2]) }, args...)
	case "min", "max", "sum", "prod", "mean", "count":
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
	product := 1.0
	for _, x := range list {
		product *= x
	}
	return map[string]float64{
		"prod": product, "sum": total, "count": count, "mean": total / float64(len(list)),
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
	x := args[0].sitesOnly()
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
