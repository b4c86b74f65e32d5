package emit

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/quench-mrf/quench/dsl/internal/concave"
	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/lower"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// lateFault is the first invalid cost that a piece's functions have returned to a solver.
type lateFault struct{ first atomic.Pointer[grammar.Error] }

// reporter returns a function that records an invalid cost and gives one that a solver can go on with.
func (e *emitter) reporter() func(format string, args ...any) float64 {
	late, at, name := e.piece.late, e.term.Decl.Body.Pos(), e.term.Name
	return func(format string, args ...any) float64 {
		late.first.CompareAndSwap(nil, grammar.Errorf(at, format, args...).WithContext("in term %s", name))
		return 0
	}
}

// watched returns a curve that reports an invalid cost. The message takes the argument and the cost.
func (e *emitter) watched(cost func(float64) float64, message string) func(float64) float64 {
	report := e.reporter()
	return func(x float64) float64 {
		y := cost(x)
		if !ir.IsCost(y) {
			return report(message, vm.Format(x), vm.Format(y))
		}
		return y
	}
}

// bound returns weight times an expression, with values for some variables, over data that no caller can change.
func (e *emitter) bound(weight float64, n *ir.Node, b vm.Binding) *ir.Node {
	g := e.Scratch()
	return e.copies.Detach(g, g.Binary(ir.Mul, g.Bind(n, b.Vars, b.Values), g.Const(weight)))
}

// emitCustom adds a Go function of a clique, or a function of one.
func (e *emitter) emitCustom(p product, call *ir.Node) {
	e.large.ready()
	on := call.Args[0]
	if on.Op == ir.Add && !on.IsBool() {
		on = on.Args[slices.IndexFunc(on.Args, func(n *ir.Node) bool { return n.Reads })]
	}
	form := e.template(p.part, []*ir.Node{call})
	rows, memory := e.newSummand(p.nest.Vars(), product{call.Nest, e.Const(1), on}), &atomic.Int64{}
	e.env.Each(p.nest, func(b vm.Binding) {
		var shared costs
		weight := e.env.Eval(p.weight, b)
		if why, failed := vm.Try[misfit](func() { shared = rows.load(b.Values) }); failed || math.IsNaN(weight) {
			panic(&vm.Fault{Node: e.whole(p), Binding: b, Labels: why.labels})
		}
		data := vm.Binding{Vars: form.inputs}
		for _, n := range form.data {
			data.Values = append(data.Values, e.env.Eval(n, b))
		}
		outer := e.bound(weight, form.body, data)
		f := &custom{
			function: call.Func, outer: vm.Closure(outer, form.holes[0]), report: e.reporter(),
			promised: call.Func.Submodular && concave.New(outer).IsRisingLine(),
			known:    map[string]float64{}, memory: memory,
		}
		maps := make([]mrf.LabelMap, len(rows.ids))
		for i, id := range rows.ids {
			f.sites = append(f.sites, lower.Owner(e.variables, id).Block.Site(id))
			maps[i] = rows.costsOfRow(i, shared).onMap()
		}
		if weight != 0 {
			e.addCustom(slices.Clone(rows.ids), maps, f)
		}
	})
}

// onMap returns the label map for costs that are 0 or 1.
func (c costs) onMap() mrf.LabelMap {
	bins := make([]int32, c.shape.labels)
	for label := range bins {
		bins[label] = int32(c.base + c.step*c.shape.amount(label))
	}
	return mrf.LabelMap{Bin: bins}
}

func (e *emitter) addCustom(ids []int32, maps []mrf.LabelMap, f *custom) {
	const fewest = 64 // configurations that are worth listing once, so that no solver calls the function
	dims, size := make([]int32, len(ids)), 1
	for i, labelMap := range maps {
		dims[i], size = int32(len(labelMap.Bin)), min(size*len(labelMap.Bin), fewest+1)
	}
	if size <= fewest {
		values, on := make([]float64, size), make([]bool, len(ids))
		for configuration := range values {
			rest := configuration
			for i, n := range slices.Backward(dims) {
				on[i], rest = maps[i].Bin[rest%int(n)] == 1, rest/int(n)
			}
			values[configuration] = f.cost(on)
		}
		if fault := e.piece.late.first.Load(); fault != nil {
			panic(fault)
		}
		e.addFactor(ids, e.tables.intern(dims, values, false), 1)
		return
	}
	e.env.Spend(float64(potentialBytes+8*len(ids)), "the cliques")
	c := mrf.Clique{Members: ids, Weight: 1, Potential: e.addPotential(mrf.Potential{Kind: mrf.Custom, Func: f.cost, Promised: f.promised})}
	if slices.ContainsFunc(maps, func(m mrf.LabelMap) bool { return !slices.Equal(m.Bin, []int32{0, 1}) }) {
		for _, labelMap := range maps {
			index := slices.IndexFunc(e.piece.labelMaps, func(m mrf.LabelMap) bool { return m.Amount == nil && slices.Equal(m.Bin, labelMap.Bin) })
			if index < 0 {
				index = int(e.addLabelMap(labelMap))
			}
			c.Maps = append(c.Maps, int32(index))
		}
	}
	e.addClique(c)
}

// custom is the potential of one clique. It remembers costs, since a function from a notebook is slow.
type custom struct {
	function *ir.Func
	sites    []int
	outer    func(float64) float64
	promised bool // the model says that the function is submodular, and outer keeps it so
	report   func(format string, args ...any) float64

	lock   sync.Mutex
	known  map[string]float64
	memory *atomic.Int64 // what all the cliques of the term remember
}

func (c *custom) cost(on []bool) float64 {
	const mostRemembered = 32 << 20
	key, count := make([]byte, (len(on)+7)/8), 0
	for i, isOn := range on {
		if isOn {
			key[i/8], count = key[i/8]|1<<(i%8), count+1
		}
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if cost, ok := c.known[string(key)]; ok {
		return cost
	}
	returned := c.function.Call(slices.Clone(c.sites), slices.Clone(on))
	cost := c.outer(returned)
	if !ir.IsCost(cost) {
		return c.report("the cost is %s where the Go function %s returns %s, with %d of %d members on",
			vm.Format(cost), c.function.Name, vm.Format(returned), count, len(on))
	}
	if c.memory.Load() < mostRemembered {
		c.memory.Add(int64(len(key) + 64))
		c.known[string(key)] = cost
	}
	return cost
}
