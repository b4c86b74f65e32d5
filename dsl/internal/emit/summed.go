package emit

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// entry is one curve over one sum. Those with the same members become one clique.
type entry struct {
	*members
	shapes []*shape
	weight float64
	costs  *table     // of each whole sum from 0
	curve  *mrf.Curve // or else, a function
}

// summedFill adds a function of sums that are all one sum T, give or take an offset and a slope.
type summedFill struct {
	*emitter
	product
	ofSums
	summands [][]*summand
	// curve is the part as a function of T, given params: the data, then each sum's offset and slope.
	curve, sum *ir.Node
	params     []*ir.Node
	tabulator  *vm.Machine // takes the params and a count, and gives the curve from 0 on
	tabulated  map[string]*table
	key        []byte
}

// emitSummed adds a function of sums. Where the sums of a binding are not one, it writes that binding out if it may,
// and otherwise adds nothing at all and returns false.
func (e *emitter) emitSummed(p product, f ofSums, mayWriteOut bool) bool {
	e.large.ready()
	outer := p.nest.Vars()
	fill := e.newSummedFill(p, f, outer)
	program := vm.Compile(nil, p.nest, slices.Concat([]*ir.Node{p.weight}, f.data, outer)...)
	e.env.Starts(p.nest, e.env.Cut(p.nest, program.Work()), func(count float64) { e.env.Afford(count*2*cliqueBytes, "the cliques") })
	before, numbers := len(e.large.entries), make([]float64, 1+len(f.data)+len(outer))
	_, refused := vm.Try[tooLong](func() {
		e.env.Serial(program, func(m *vm.Machine) {
			for lane := range m.Len() {
				for i := range numbers {
					numbers[i] = m.Output(i)[lane]
				}
				binding := vm.Binding{Vars: outer, Values: numbers[1+len(f.data):]}
				why, failed := vm.Try[misfit](func() { fill.add(numbers[0], numbers[1:1+len(f.data)], binding) })
				if !failed {
					continue
				}
				if e.suspect(&vm.Fault{Binding: binding, Labels: why.labels}); !mayWriteOut {
					panic(tooLong{})
				}
				e.writeOut(p, binding)
			}
		})
	})
	if refused {
		e.large.entries = e.large.entries[:before]
	}
	return !refused
}

func (e *emitter) newSummedFill(p product, f ofSums, outer []*ir.Node) *summedFill {
	fill := &summedFill{emitter: e, product: p, ofSums: f, params: slices.Clone(f.inputs), tabulated: map[string]*table{}}
	fill.sum = e.Var(ir.Unknown())
	var sums []*ir.Node
	for _, products := range f.sums {
		var summands []*summand
		for _, q := range products {
			summands = append(summands, e.newSummand(outer, q))
		}
		offset, slope := e.Var(ir.Unknown()), e.Var(ir.Unknown())
		fill.summands, fill.params = append(fill.summands, summands), append(fill.params, offset, slope)
		sums = append(sums, e.MulAdd(slope, fill.sum, offset))
	}
	fill.curve = e.Substitution(f.holes, sums).Node(f.body)
	count := e.Var(ir.Unknown())
	fill.tabulator = e.env.NewMachine(vm.Compile(append(slices.Clip(fill.params), count), ir.Nest{{Vars: []*ir.Node{fill.sum}, Expr: count}}, fill.curve))
	return fill
}

// add adds the entry of one binding.
func (f *summedFill) add(weight float64, data []float64, binding vm.Binding) {
	sum, params := f.oneSum(data, binding.Values)
	low, high, isWhole := sum.bounds()
	fault := func(at float64) *vm.Fault {
		return &vm.Fault{Node: f.whole(f.product), Binding: binding, Labels: sum.reaching(at)}
	}
	added := entry{members: sum.members, shapes: sum.shapes, weight: weight}
	if isWhole && high <= float64(16*len(sum.ids)+1024) {
		if added.costs = f.table(params, high); added.costs.takes(weight) {
			if weight != 0 {
				added.costs, added.weight = f.plain(added.costs, weight)
				f.large.entries = append(f.large.entries, added)
			}
			return
		}
		// Weights may leave gaps between the sums, so a bad cost is not always within reach.
		worst := fault(float64(added.costs.worst(weight)[0]))
		if sum.scales == nil && high == float64(len(sum.ids)) {
			panic(worst)
		}
		f.suspect(worst)
	}
	cost := f.closure(weight, f.curve, f.sum, vm.Binding{Vars: f.params, Values: params})
	const samples = 16
	for i := range samples + 1 {
		if at := min(low+(high-low)*float64(i)/samples, high); !ir.IsCost(cost(at)) {
			if i == 0 || i == samples {
				panic(fault(at))
			}
			f.suspect(fault(at))
		}
	}
	added.weight, added.costs = 1, nil
	added.curve = &mrf.Curve{Scale: 1, Low: low, High: high, Func: f.watched(cost, "at a weighted sum of %v, the cost is %v")}
	f.large.entries = append(f.large.entries, added)
}

// oneSum returns the sum that every hole follows, and the params of the curve.
func (f *summedFill) oneSum(data, binding []float64) (linear, []float64) {
	params := append(make([]float64, 0, len(f.params)+1), data...)
	var first linear
	for _, summands := range f.summands {
		l := f.evaluate(summands, binding)
		// A weighted sum keeps the label that it is written for, since subtracting it from the total would round it.
		if len(f.summands) > 1 || l.scales == nil && len(l.shapes) == 1 {
			l = f.countingOnes(l)
		}
		if len(l.ids) == 0 || l.slope == 0 {
			params = append(params, l.offset, 0)
			continue
		}
		if first.members == nil {
			first = l
		}
		ratio, ok := l.ratio(&first)
		if !ok {
			panic(misfit{})
		}
		params = append(params, l.offset, l.slope*ratio)
	}
	if first.members == nil {
		first.members, _ = f.listOf(nil, nil)
	}
	return first, params
}

// table returns the curve at the whole sums up to high.
func (f *summedFill) table(params []float64, high float64) *table {
	params = append(params, high+1)
	f.key = appendKey(f.key[:0], params...)
	t := f.tabulated[string(f.key)]
	if t == nil {
		values := make([]float64, 0, int(high)+1)
		f.tabulator.Run(params, func() { values = append(values, f.tabulator.Output(0)...) })
		f.large.held += float64(8 * len(values))
		f.env.Afford(f.large.held, "the cliques")
		t = f.tables.intern([]int32{int32(len(values))}, values, false)
		f.tabulated[string(f.key)] = t
	}
	return t
}

// bounds returns the least and the greatest value of Σ scale · shape, and whether it only adds whole numbers from 0 up.
func (l *linear) bounds() (low, high float64, isWhole bool) {
	if len(l.ids) > 0 && len(l.shapes) == 1 && l.scales == nil {
		s := l.shapes[0]
		return s.low * l.total, s.high * l.total, s.isWhole && s.low >= 0
	}
	isWhole = true
	for i := range l.ids {
		s, scale := l.shape(i), l.scale(i)
		low, high = low+min(scale*s.low, scale*s.high), high+max(scale*s.low, scale*s.high)
		isWhole = isWhole && s.isWhole && s.low >= 0 && scale >= 0 && scale == math.Floor(scale)
	}
	return low, high, isWhole
}

// reaching returns labels whose sum is about this much.
func (l *linear) reaching(target float64) map[int32]int32 {
	labels := map[int32]int32{}
	sum, high, _ := l.bounds()
	for i, id := range l.ids {
		s := l.shape(i)
		least, most := s.low, s.high
		if l.scale(i) < 0 {
			least, most = most, least
		}
		if labels[id] = s.labelFor(least); sum < target || target >= high {
			labels[id], sum = s.labelFor(most), sum+l.scale(i)*(most-least)
		}
	}
	return labels
}
