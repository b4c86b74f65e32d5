package emit

// A pair cost whose tables would dwarf its data stays an expression, which solvers evaluate as they go (mrf.Formula).
// A sample of its costs is checked here. An invalid one elsewhere is reported when a solver or a score meets it.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/lower"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// FewTableEntries is the most entries of a term's tables that are stored however few edges share them. Tests lower it.
var FewTableEntries = float64(1 << 19)

// tableBudget returns the most entries that a product's tables may have before it becomes a formula.
func (e *emitter) tableBudget(p product) float64 {
	const fewestSharing, mostTables, mostEntries = 16, 1 << 16, 1 << 25
	labels := e.factsOf(p.part).labels
	rows, cols := labels[0].Block.Labels, labels[1].Block.Labels
	if rows*cols <= 4 || min(rows, cols) < 2 || len(p.nest) == 0 || len(lenient(p.part)) > 0 || callsFunction(p.part) {
		return math.Inf(1)
	}
	bindings := float64(e.count(p.nest, vm.Compile(nil, p.nest), 0))
	shared := float64(rows*cols) * min(bindings/fewestSharing, mostTables)
	return max(FewTableEntries, min(shared, mostEntries, e.env.Memory/32))
}

func callsFunction(n *ir.Node) (calls bool) {
	n.Visit(func(n *ir.Node) bool {
		calls = calls || n.Func != nil
		return !calls
	})
	return calls
}

// needsFormula reports whether a product has no form that lets its edges share a few tables.
func (e *emitter) needsFormula(p product) bool {
	if _, _, isPotts := e.potts(p.part); isPotts || e.factsOf(p.part).pure || e.hoisted(p) != nil || e.multipliedOut(p) != nil {
		return false
	}
	budget := e.tableBudget(p)
	if math.IsInf(budget, 1) {
		return false
	}
	_, _, fits := e.distinctData(e.scopeOf(p), budget)
	return !fits
}

// formula is a product as a function of an edge's number and its two labels.
type formula struct {
	*mrf.Formula
	loops  []*ir.Node  // the variables of the nest that the cost reads
	values [][]float64 // theirs at each edge of a list
	batch  *vm.Batch   // over the loops, and then the two labels
}

func (e *emitter) emitFormula(p product) {
	s := e.scopeOf(p)
	cost := e.whole(p)
	f := &formula{Formula: &mrf.Formula{Name: e.term.Name, Rows: s.dims[0], Cols: s.dims[1]}}
	ends := *s
	ends.weight = e.Const(1)
	if stencil, bytes := e.makeStencil(&ends); stencil != nil {
		e.env.Spend(bytes, "the edges")
		f.Stencil, f.loops = stencil, s.nest[0].Vars
	} else {
		e.listFormulaEdges(f, s, cost)
	}
	if f.NumEdges() == 0 {
		return
	}
	row, col := e.Var(ir.Indexes(int(f.Rows))), e.Var(ir.Indexes(int(f.Cols)))
	body := e.Substitution(s.labels, []*ir.Node{row, col}).Node(cost)
	compile := func(n *ir.Node) *vm.Batch {
		if !e.env.Borrows {
			n = e.copies.Detach(e.Graph, n)
		}
		return vm.NewBatch(append(slices.Clip(f.loops), row, col), n)
	}
	f.batch = compile(body)
	sample := e.checkSample(f, cost)
	if rewritten := e.byDifference(body, row, col, s.nest); rewritten != nil {
		other := *f
		other.batch = compile(rewritten)
		if sample.agreesWith(&other) {
			f.batch, f.ByDifference = other.batch, true
		}
	}
	f.Least, f.AgreeingIsFree = lowerBound(body), e.onDiagonal(body, row, col).Is(0)
	f.Costs = e.watchedCosts(f)
	e.piece.formulas, e.piece.Borrows = append(e.piece.formulas, f.Formula), e.env.Borrows
}

// listFormulaEdges lists the bindings that join two variables. Those that name one variable twice become tables.
func (e *emitter) listFormulaEdges(f *formula, s *scope, cost *ir.Node) {
	f.loops = slices.DeleteFunc(s.nest.Vars(), func(v *ir.Node) bool { return !cost.Uses(v) })
	u, v := s.labels[0].Args[0], s.labels[1].Args[0]
	nest := s.nest.Where(e.Binary(ir.Ne, u, v))
	program := vm.Compile(nil, nest, append([]*ir.Node{u, v}, f.loops...)...)
	bytes := float64(8 + 8*len(f.loops))
	count := e.count(nest, program, bytes)
	e.affordEdges(float64(count))
	e.env.Spend(bytes*float64(count), "the edges")
	f.U, f.V = make([]int32, 0, count), make([]int32, 0, count)
	for range f.loops {
		f.values = append(f.values, make([]float64, 0, count))
	}
	e.env.Serial(program, func(m *vm.Machine) {
		for lane := range m.Len() {
			f.U, f.V = append(f.U, int32(m.Output(0)[lane])), append(f.V, int32(m.Output(1)[lane]))
		}
		for i := range f.values {
			f.values[i] = append(f.values[i], m.Output(2+i)...)
		}
	})
	if loops := s.nest.Where(e.Binary(ir.Eq, u, v)); e.count(loops, vm.Compile(nil, loops), 0) > 0 {
		e.emitTables(product{loops, s.weight, s.part}, math.Inf(1))
	}
}

// evaluate is mrf.Formula.Costs, but leaves invalid costs as they are.
func (f *formula) evaluate(costs []float64, edges, rows, cols []int32) {
	f.batch.Run(costs, func(from int, params [][]float64) {
		f.bind(params, edges[from:][:len(params[len(f.loops)])])
		for i, labels := range [...][]int32{rows[from:], cols[from:]} {
			column := params[len(f.loops)+i]
			for lane, label := range labels[:len(column)] {
				column[lane] = float64(label)
			}
		}
	})
}

// bind writes the values of the loops at some edges.
func (f *formula) bind(params [][]float64, edges []int32) {
	if f.Stencil == nil {
		for i, values := range f.values {
			for lane, edge := range edges {
				params[i][lane] = values[edge]
			}
		}
		return
	}
	sites, bonds := uint32(f.Stencil.Sites()), f.Stencil.Bonds
	ps, qs, ks := params[0][:len(edges)], params[1][:len(edges)], params[2][:len(edges)]
	for lane, edge := range edges {
		bond, p := &bonds[uint32(edge)/sites], int(uint32(edge)%sites)
		ps[lane], qs[lane], ks[lane] = float64(p), float64(p+bond.Step), float64(bond.Table)
	}
}

func (f *formula) bindingAt(edge int32) vm.Binding {
	values := make([]float64, len(f.loops))
	f.bind(slices.Collect(slices.Chunk(values, 1)), []int32{edge})
	return vm.Binding{Vars: f.loops, Values: values}
}

// watchedCosts returns the formula's costs, which report an invalid one.
func (e *emitter) watchedCosts(f *formula) func(costs []float64, edges, rows, cols []int32) {
	report, variables, late := e.reporter(), e.variables, e.piece.late
	return func(costs []float64, edges, rows, cols []int32) {
		f.evaluate(costs, edges, rows, cols)
		for i, cost := range costs {
			if ir.IsCost(cost) {
				continue
			}
			costs[i] = 0
			if late.first.Load() != nil {
				continue
			}
			for edge := range f.Edges(int(edges[i]), int(edges[i])+1) {
				report("the cost is %s at %s, %s: the data there hold NaN, or an index is out of range, or the arithmetic has no value",
					vm.Format(cost), lower.Spell(variables, edge.U, rows[i]), lower.Spell(variables, edge.V, cols[i]))
			}
		}
	}
}

// formulaSample is some entries of a formula, with their costs as they are written.
type formulaSample struct {
	edges, rows, cols []int32
	costs             []float64
}

// checkSample raises the fault of the first invalid cost among the entries of some edges.
func (e *emitter) checkSample(f *formula, cost *ir.Node) (s formulaSample) {
	const sampledEdges, sampledLabels = 256, 12
	rows, cols := min(f.Rows, sampledLabels), min(f.Cols, sampledLabels)
	edges := f.Sample(sampledEdges)
	for _, edge := range edges {
		for i := range rows * cols {
			s.edges = append(s.edges, edge.Number)
			s.rows, s.cols = append(s.rows, i/cols*(f.Rows-1)/(rows-1)), append(s.cols, i%cols*(f.Cols-1)/(cols-1))
		}
	}
	s.costs = make([]float64, len(s.edges))
	f.evaluate(s.costs, s.edges, s.rows, s.cols)
	if at := slices.IndexFunc(s.costs, func(x float64) bool { return !ir.IsCost(x) }); at >= 0 {
		edge := edges[at/int(rows*cols)]
		labels := map[int32]int32{edge.U: s.rows[at], edge.V: s.cols[at]}
		panic(&vm.Fault{Node: cost, Binding: f.bindingAt(edge.Number), Labels: labels})
	}
	e.piece.formulaCosts = append(e.piece.formulaCosts, typicalOf(s.costs))
	return s
}

// agreesWith reports whether another form of the formula has the same costs, but for the rounding of ordinary numbers.
func (s *formulaSample) agreesWith(f *formula) bool {
	const rounding = 1e-12
	costs, typical := make([]float64, len(s.costs)), typicalOf(s.costs)
	f.evaluate(costs, s.edges, s.rows, s.cols)
	return slices.EqualFunc(s.costs, costs, func(a, b float64) bool {
		return a == b || math.Abs(a-b) <= rounding*(min(math.Abs(a), math.Abs(b))+typical)
	})
}
