package emit

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func (e *emitter) emitConstant(p product) {
	cost := e.whole(p)
	program := vm.Compile(nil, p.nest, cost)
	jobs := e.env.Cut(p.nest, program.Work())
	sums := make([]mrf.Sum, jobs.Count)
	e.env.Parallel(program, jobs, func(job int, m *vm.Machine) func() {
		return func() {
			sum := sums[job]
			for lane, x := range m.Output(0) {
				if !ir.IsCost(x) {
					panic(&vm.Fault{Node: cost, Binding: m.Binding(lane)})
				}
				sum.Add(x)
			}
			sums[job] = sum
		}
	})
	for i := range sums {
		e.piece.constant.Add(sums[i].Value())
	}
}

// unaryFill writes the costs of a part of one variable. Each lane holds one label's cost or, for few labels, all of them.
type unaryFill struct {
	*emitter
	product
	cost    *ir.Node
	block   *ir.Block
	program *vm.Program // its outputs are a place among the block's costs, and then the costs from there on
	width   int
}

func (e *emitter) emitUnary(p product) {
	label := e.factsOf(p.part).labels[0]
	f := unaryFill{emitter: e, product: p, cost: e.whole(p), block: label.Block, width: 1}
	labels := f.block.Labels
	cost := func(position *ir.Node) *ir.Node {
		position = e.Binary(ir.Add, position, e.Binary(ir.Mul, label.Args[0], e.Const(0))) // NaN for a missing variable
		return e.Substitution([]*ir.Node{label}, []*ir.Node{position}).Node(f.cost)
	}
	first := e.Binary(ir.Mul, e.Binary(ir.Sub, label.Args[0], e.Int(f.block.First)), e.Int(labels))
	const few = 4
	if labels <= few {
		outputs := []*ir.Node{first}
		for f.width = labels; len(outputs) <= labels; {
			outputs = append(outputs, cost(e.Int(len(outputs)-1)))
		}
		f.program = vm.Compile(nil, p.nest, outputs...)
	} else {
		loop, position := e.Loop(e.Int(labels))
		f.program = vm.Compile(nil, p.nest.With(loop), e.Binary(ir.Add, first, position), cost(position))
	}
	if p.nest.IsRegular() && e.piece.denseOf(f.block) == nil {
		e.env.Afford(8*min(p.nest.Steps(), float64(f.block.Size))*float64(labels), "the unary costs")
	}
	jobs := e.env.Cut(p.nest, f.program.Work())
	bindings := p.nest.Steps()
	if labels > few {
		bindings = float64(e.count(p.nest, f.program, 0))
	}
	if e.piece.denseOf(f.block) == nil && 4*bindings < float64(f.block.Size) {
		e.env.Serial(f.program, f.appendRows)
		return
	}
	f.fillDense(jobs, determined(label.Args[0]))
}

func (f *unaryFill) fillDense(jobs vm.Jobs, known []*ir.Node) {
	vars := f.nest.Vars()
	isOnce := f.piece.denseOf(f.block) == nil && !slices.ContainsFunc(vars, func(v *ir.Node) bool { return !slices.Contains(known, v) })
	costs := f.dense(f.block)
	if jobs.Steps > 0 && (f.nest[0].Source != nil || !slices.Contains(known, vars[0])) {
		jobs = vm.Jobs{Count: 1} // two jobs might add to one variable
	}
	id := f.factsOf(f.part).labels[0].Args[0]
	if id.Op == ir.Add && id.Args[1].Op == ir.Const {
		id = id.Args[0]
	}
	inOrder := isOnce && f.width == 1 && len(f.nest) == 1 && f.nest[0].Source == nil && slices.Contains(vars, id)
	constants, hidden := make([]mrf.Sum, jobs.Count), make([]float64, jobs.Count)
	f.env.Parallel(f.program, jobs, func(job int, m *vm.Machine) func() {
		return func() {
			places := m.Output(0)
			if inOrder && allCosts(m.Output(1)) {
				copy(costs[int(places[0]):], m.Output(1))
				return
			}
			for k := range f.width {
				column := m.Output(1 + k)
				for lane := 0; lane < len(places); lane++ {
					lane += scatter(costs[k:], places[lane:], column[lane:], isOnce, &hidden[job])
					if lane < len(places) {
						f.odd(m, lane, k, &constants[job])
					}
				}
			}
		}
	})
	for i := range constants {
		f.piece.constant.Add(constants[i].Value())
		f.piece.Hidden += hidden[i]
	}
}

func allCosts(costs []float64) bool {
	for _, cost := range costs {
		if !ir.IsCost(cost) {
			return false
		}
	}
	return true
}

// scatter adds costs at their places, and returns how many it added before one that is invalid or has no place.
// Memory that is fresh is not read, which spares a page fault.
func scatter(to, places, costs []float64, fresh bool, hidden *float64) int {
	costs = costs[:len(places)]
	for lane, place := range places {
		switch cost := costs[lane]; {
		case !ir.IsCost(cost) || !(place >= 0):
			return lane
		case fresh:
			to[int(place)] = cost
		case math.Abs(cost) >= ordinaryCost:
			*hidden += hiddenBy(to[int(place)], cost)
			fallthrough
		default:
			to[int(place)] += cost
		}
	}
	return len(places)
}

// odd deals with a cost that is invalid, or that is a constant because a guard keeps it from a missing variable.
func (f *unaryFill) odd(m *vm.Machine, lane, k int, constant *mrf.Sum) {
	place, cost, binding := m.Output(0)[lane], m.Output(1 + k)[lane], m.Binding(lane)
	label := k
	if f.width < f.block.Labels {
		label = int(binding.Values[0]) // the innermost loop is listed first
	}
	if ir.IsCost(cost) {
		if label == 0 {
			constant.Add(cost)
		}
		return
	}
	fault := &vm.Fault{Node: f.cost, Binding: binding}
	if !math.IsNaN(place) {
		fault.Labels = map[int32]int32{int32(f.block.First + int(place)/f.block.Labels): int32(label)}
	}
	panic(fault)
}

func (f *unaryFill) appendRows(m *vm.Machine) {
	for lane, place := range m.Output(0) {
		for k := range f.width {
			cost := m.Output(1 + k)[lane]
			if !ir.IsCost(cost) || math.IsNaN(place) {
				f.odd(m, lane, k, &f.piece.constant)
				continue
			}
			label := (int(place) + k) % f.block.Labels
			if label == 0 {
				f.addRow(int32(f.block.First+int(place)/f.block.Labels), f.block.Labels)
			}
			f.piece.rowCosts[len(f.piece.rowCosts)-f.block.Labels+label] = cost
		}
	}
}

// addRow gives one variable unary costs of its own, and returns them zeroed.
func (e *emitter) addRow(v int32, labels int) []float64 {
	e.env.Spend(float64(4+8*labels), "the unary costs")
	p := e.piece
	p.rowVariables, p.rowCosts = append(p.rowVariables, v), append(p.rowCosts, make([]float64, labels)...)
	return p.rowCosts[len(p.rowCosts)-labels:]
}

// worthAdopting is the most variables whose costs a model copies even if it could take them as they are.
const worthAdopting = 64

// dense returns the piece's costs for every variable of a block.
func (e *emitter) dense(block *ir.Block) []float64 {
	if costs := e.piece.denseOf(block); costs != nil {
		return costs
	}
	e.env.Spend(8*float64(block.Size)*float64(block.Labels), "the unary costs")
	padding := 0
	if block.Size > worthAdopting {
		padding = e.variables[len(e.variables)-1].MostLabels
	}
	buffer := make([]float64, padding+block.Size*block.Labels)
	costs := denseCosts{block: *block, costs: buffer[padding:]}
	if padding > 0 {
		costs.buffer = buffer
	}
	if e.piece.denseAt == nil {
		e.piece.denseAt = map[int]int{}
	}
	e.piece.denseAt[block.Index] = len(e.piece.dense)
	e.piece.dense = append(e.piece.dense, costs)
	return costs.costs
}

// determined returns the variables whose values can be told from a node's.
func determined(n *ir.Node) []*ir.Node {
	switch {
	case n.Op == ir.Var:
		return []*ir.Node{n}
	case n.Op == ir.Check, n.Op == ir.Load && n.Table.Distinct:
		return determined(n.Args[0])
	case !n.Whole || n.Op != ir.Add && n.Op != ir.Mul:
		return nil
	case n.Args[1].Op == ir.Const && n.Args[1].Value != 0:
		return determined(n.Args[0])
	}
	for i, high := range n.Args {
		if low := n.Args[1-i]; n.Op == ir.Add && high.Op == ir.Mul && high.Args[1].Op == ir.Const && low.High-low.Low < high.Args[1].Value {
			return append(determined(high), determined(low)...)
		}
	}
	return nil
}
