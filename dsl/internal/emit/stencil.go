package emit

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/sets"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// mostBonds is the most offsets of a stencil, each of which compiles a program. A 5×5×5 neighbourhood has 62.
const mostBonds = 256

// stencilMaker fills the stencil of a product whose only loop is over the pairs of a grid.
type stencilMaker struct {
	*emitter
	scope   *scope
	moves   []sets.Move
	stencil mrf.Stencil
	// direct says that the labels are those at p and q by their form, so that no binding needs a check.
	direct bool
}

// emitStencil adds the edges of a product as a stencil. It adds nothing and returns false if they do not form one, if
// a list would be much smaller, or if any binding is not a plain edge: a list then takes that, or finds its fault.
func (e *emitter) emitStencil(s *scope, t *table) bool {
	stencil, bytes := e.makeStencil(s)
	if stencil == nil {
		return false
	}
	low, high := t.plainWeights()
	if slices.ContainsFunc(stencil.Bonds, func(b mrf.Bond) bool { return !(b.Range.Low >= low && b.Range.High <= high) }) {
		return false
	}
	if len(stencil.Bonds) > 0 {
		e.env.Spend(bytes, "the edges")
		for i := range stencil.Bonds {
			stencil.Bonds[i].Table = e.tableIndex(t)
		}
		e.piece.stencils = append(e.piece.stencils, stencil)
	}
	return true
}

// makeStencil returns the edges of a product with their weights, and their memory, or else nil.
// In place of a table, each bond has the k of its pairs.
func (e *emitter) makeStencil(s *scope) (_ *mrf.Stencil, bytes float64) {
	k := e.newStencilMaker(s)
	if k == nil {
		return nil, 0
	}
	isUniform := k.direct && len(s.nest) == 1 && s.weight.Op == ir.Const
	places, arrays := k.placeWeights()
	if !isUniform {
		bytes = float64(8*arrays*k.stencil.Sites() + 4*len(k.stencil.Variables))
	}
	made := false
	vm.Try[*vm.Fault](func() {
		edges := k.countBindings()
		if bytes > 2*edgeBytes*edges || bytes > e.env.Memory || edges > mrf.MaxEdges {
			return
		}
		k.addBonds(places, arrays, isUniform)
		made = isUniform || k.fillWeights()
	})
	if !made {
		return nil, 0
	}
	return mrf.NewStencil(k.stencil, e.env.Threads), bytes
}

// newStencilMaker returns nil unless the product walks the pairs of a grid, and reads one variable of that shape.
func (e *emitter) newStencilMaker(s *scope) *stencilMaker {
	if len(s.nest) == 0 || slices.ContainsFunc(s.nest[1:], func(c ir.Clause) bool { return c.IsLoop() }) {
		return nil
	}
	pairs, isGrid := s.nest[0].Source.(*sets.Stencil)
	block := s.labels[0].Block
	if !isGrid || block.Index != s.labels[1].Block.Index || !slices.Equal(pairs.Shape(), e.variables[block.Index].Shape) {
		return nil
	}
	moves := pairs.Moves()
	if len(moves) == 0 || len(moves) > mostBonds || slices.ContainsFunc(moves, func(m sets.Move) bool { return m.Step == 0 }) {
		return nil
	}
	k := &stencilMaker{emitter: e, scope: s, moves: moves, stencil: mrf.Stencil{Shape: pairs.Shape(), First: int32(block.First)}}
	if block.Position != nil || e.variables[block.Index].Mask != nil {
		k.stencil.Variables = slices.Repeat([]int32{-1}, k.stencil.Sites())
		for v, site := range block.Position {
			k.stencil.Variables[site] = int32(block.First + v)
		}
		return k
	}
	isAt := func(end int) bool {
		return s.labels[end].Args[0] == e.Binary(ir.Add, s.nest[0].Vars[end], e.Int(block.First))
	}
	k.direct = isAt(0) && isAt(1)
	return k
}

// countBindings estimates how many bindings pass the conditions, from an even sample of the jobs.
func (k *stencilMaker) countBindings() float64 {
	const sampledJobs = 16
	nest := k.scope.nest
	if nest.IsRegular() {
		return nest.Steps()
	}
	program := vm.Compile(nil, nest)
	jobs := k.env.Cut(nest, program.Work())
	every := max(jobs.Count/sampledJobs, 1)
	var count atomic.Int64
	k.env.Parallel(program, jobs, func(job int, m *vm.Machine) func() {
		if job%every != every/2 {
			return nil
		}
		return func() { count.Add(int64(m.Len())) }
	})
	return float64(count.Load()) * float64(every)
}

// weightPlace says which array holds a move's weights, and how far behind each site p.
type weightPlace struct{ array, shift int }

// placeWeights gives the moves that wrap the places in an array that the move they continue leaves free.
func (k *stencilMaker) placeWeights() (places []weightPlace, arrays int) {
	var owners []*sets.Move
	for i := range k.moves {
		move := &k.moves[i]
		place := weightPlace{array: slices.IndexFunc(owners, func(owner *sets.Move) bool { return move.Continues(owner, false) })}
		if place.array < 0 && move.Step > 0 {
			place = weightPlace{slices.IndexFunc(owners, func(owner *sets.Move) bool { return move.Continues(owner, true) }), move.Step}
		}
		if place.array < 0 {
			place, owners = weightPlace{array: len(owners)}, append(owners, move)
		}
		places = append(places, place)
	}
	return places, len(owners)
}

func (k *stencilMaker) addBonds(places []weightPlace, arrays int, isUniform bool) {
	weights := make([][]float64, arrays)
	for i, place := range places {
		bond := mrf.Bond{Offset: k.moves[i].Offset, Table: int32(k.moves[i].Tag())}
		if isUniform {
			bond.Weight = k.scope.weight.Value
		} else {
			if weights[place.array] == nil {
				weights[place.array] = buffer.Dense[float64](k.stencil.Sites())
			}
			bond.Weights = weights[place.array][place.shift:]
		}
		k.stencil.Bonds = append(k.stencil.Bonds, bond)
	}
}

// fillWeights reports whether every binding joins the variables at its p and q.
func (k *stencilMaker) fillWeights() bool {
	outputs := []*ir.Node{k.scope.weight, k.scope.nest[0].Vars[0]}
	if !k.direct {
		outputs = append(outputs, k.scope.outputs()[1:]...)
	}
	var strays atomic.Bool
	for i := 0; i < len(k.moves) && !strays.Load(); i++ {
		move, weights, nest := &k.moves[i], k.stencil.Bonds[i].Weights, slices.Clone(k.scope.nest)
		nest[0].Source, nest[0].Expr = move, k.Int(move.Len())
		program := vm.Compile(nil, nest, outputs...)
		k.env.Parallel(program, k.env.Cut(nest, program.Work()), func(_ int, m *vm.Machine) func() {
			return func() {
				sites := m.Output(1)
				if !k.direct && !k.joins(sites, move.Step, m.Output(2), m.Output(3)) {
					strays.Store(true)
				}
				writeAt(weights, sites, m.Output(0))
			}
		})
	}
	return !strays.Load()
}

// joins reports whether us and vs are the variables at the sites and a step further on.
func (k *stencilMaker) joins(sites []float64, step int, us, vs []float64) bool {
	for lane, site := range sites {
		u, v := k.stencil.Variable(int(site)), k.stencil.Variable(int(site)+step)
		if min(u, v) < 0 || us[lane] != float64(u) || vs[lane] != float64(v) {
			return false
		}
	}
	return true
}

// writeAt writes values to rising sites.
func writeAt(to, sites, values []float64) {
	if first, n := sites[0], len(sites); sites[n-1]-first == float64(n-1) {
		copy(to[int(first):], values)
		return
	}
	for lane, site := range sites {
		to[int(site)] = values[lane]
	}
}

// sampleWeights returns some of a bond's weights, which may be 0.
func sampleWeights(s *mrf.Stencil, b *mrf.Bond) (weights []float64) {
	for p := range spread(s.Sites()) {
		for first := range s.Runs(b, p, p+1) {
			weights = append(weights, math.Abs(b.At(first)))
		}
	}
	return weights
}
