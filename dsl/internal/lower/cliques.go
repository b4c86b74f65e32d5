package lower

import (
	"fmt"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/dsl/internal/check"
	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/sets"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// clique is what a list of sites knows beyond their positions.
type clique struct {
	shape   []int       // of the array that the positions are in; nil for a sets param, whose array is the one it indexes
	labels  []*LabelSet // of that array's axes; may be nil
	typical float64     // its mean size
	// neighbours returns the pairs of places in the clique that are 4-neighbours, as a list of twice their number. It may be nil.
	neighbours func(shape []int) value
}

// member returns the site at a position of a clique's array.
func (l *lowerer) member(c *clique, flat *ir.Node) value {
	if c.shape == nil {
		if subjects := l.subjects(); len(subjects) > 0 && len(subjects[0].Shape) > 1 {
			v := number(flat)
			v.role = position
			return v
		}
		return number(flat)
	}
	return l.siteAt(l.axesOf(c.shape, c.labels), l.Coordinates(flat, c.shape))
}

// list returns the members of clique k of a family, which are below a bound.
func (l *lowerer) list(f *sets.Family, bound int) func(k *ir.Node) value {
	least, greatest := f.Sizes()
	starts, entries := intTable(f.Starts, 0, len(f.Members)), intTable(f.Members, 0, bound-1)
	sizes := intTable(make([]int32, f.Len()), least, greatest)
	for c := range sizes.Ints {
		sizes.Ints[c] = int32(len(f.Clique(c)))
	}
	return func(k *ir.Node) value {
		size, start := l.Load(sizes, k), l.Load(starts, k)
		if least == greatest {
			size, start = l.Int(least), l.Binary(ir.Mul, k, l.Int(least))
		}
		return value{
			axes: []axis{{size: size}},
			at:   func(index []*ir.Node) *ir.Node { return l.Load(entries, l.Binary(ir.Add, start, index[0])) },
		}
	}
}

// family binds c, or c and the value that second gives for its position.
func (l *lowerer) family(f *sets.Family, shape []int, labels []*LabelSet, skipEmpty bool, second func(k *ir.Node) value) value {
	bound := array.Size(shape)
	if shape == nil && len(f.Members) > 0 {
		bound = int(slices.Max(f.Members)) + 1
	}
	list, pairLists := l.list(f, bound), map[string]func(*ir.Node) value{}
	_, greatest := f.Sizes()
	cliqueAt := func(k *ir.Node) value {
		v := list(k)
		v.role, v.clique = members, &clique{shape: shape, labels: labels, typical: float64(len(f.Members)) / float64(max(f.Len(), 1))}
		v.clique.neighbours = func(shape []int) value {
			key := fmt.Sprint(shape)
			if pairLists[key] == nil {
				pairLists[key] = l.list(f.Neighbours(shape), greatest)
			}
			return pairLists[key](k)
		}
		return v
	}
	return l.cliqueSet(f.Len(), cliqueAt, second, func(c value) *ir.Node {
		if skipEmpty {
			return c.axes[0].size
		}
		return l.Const(1)
	})
}

// cliqueSet is the set of so many cliques, less those for which keep gives 0.
func (l *lowerer) cliqueSet(count int, cliqueAt, second func(k *ir.Node) value, keep func(c value) *ir.Node) value {
	return value{set: &set{
		bind: func(o *looper, names int) []value {
			k := o.loop(o.Int(count))
			c := cliqueAt(k)
			o.where(keep(c))
			return o.takes(names, 1, "c", c, second(k))
		},
		pick: func(k *ir.Node, at grammar.Node) value {
			return cliqueAt(l.Check(k, l.Int(count), func(index, _ float64) *grammar.Error {
				return grammar.Errorf(at, "there is no clique %s: they run 0..%d", vm.Format(index), count-1)
			}))
		},
	}}
}

func (l *lowerer) windows(call *grammar.Call, args *check.Arguments) value {
	v := l.array(args.First)
	if rank := len(args.Rest); rank == 0 || rank != max(v.rank(), 1) && (rank != v.rank()-1 || v.role == decision) {
		panic(grammar.Errorf(call, "a window of %s needs %s, one for each axis, but is given %d",
			brief(args.First), check.Plural(max(v.rank(), 1), "size", "sizes"), rank))
	}
	s := l.sitesOf(args.First, v, args.Name, len(args.Rest))
	strides := l.strides(args.Named["stride"], len(s.shape))
	window, counts := make([]int, len(s.shape)), make([]int, len(s.shape))
	for i, e := range args.Rest {
		if window[i] = l.whole(e, "the size of a window", 1); window[i] <= s.shape[i] {
			counts[i] = (s.shape[i]-window[i])/strides[i] + 1
		}
	}
	if volume(window) > mrf.MaxMembers {
		panic(grammar.Errorf(call, "a window has %.3g sites, over the limit of %d", volume(window), mrf.MaxMembers))
	}
	offsets := sets.Window(s.shape, window)
	table := intTable(offsets, 0, int(slices.Max(offsets)))
	var labels []*LabelSet
	for _, a := range s.axes {
		labels = append(labels, a.labels)
	}
	inner := &clique{shape: s.shape, labels: labels, neighbours: func([]int) value {
		whole := sets.Family{Starts: []int32{0, int32(len(offsets))}, Members: sets.Window(window, window)}
		return l.list(whole.Neighbours(window), len(offsets))(l.Const(0))
	}}
	cliqueAt := func(k *ir.Node) value {
		corner := l.Coordinates(k, counts)
		for i := range corner {
			corner[i] = l.Binary(ir.Mul, corner[i], l.Int(strides[i]))
		}
		origin := l.flatten(corner, s.shape)
		return value{
			axes: l.axesOf([]int{len(offsets)}, nil), role: members, clique: inner,
			at: func(index []*ir.Node) *ir.Node { return l.Binary(ir.Add, origin, l.Load(table, index[0])) },
		}
	}
	return l.cliqueSet(array.Size(counts), cliqueAt, number, func(c value) *ir.Node {
		if s.has == nil {
			return l.Const(1)
		}
		loop, i := l.Loop(c.axes[0].size)
		return l.Reduce(ir.Min, nil, ir.Nest{loop}, s.has(l.Coordinates(c.at([]*ir.Node{i}), s.shape)))
	})
}

// strides returns a window's step along each axis, from one number or one for each.
func (l *lowerer) strides(e grammar.Expr, rank int) []int {
	strides := slices.Repeat([]int{1}, rank)
	if e == nil {
		return strides
	}
	given := l.store(l.array(e), e, "the stride").table.Floats
	if len(given) != 1 && len(given) != rank {
		panic(grammar.Errorf(e, "a stride is one number, or one for each axis"))
	}
	for i := range strides {
		x := given[i%len(given)]
		if x != math.Floor(x) || x < 1 {
			panic(grammar.Errorf(e, "a stride must be a whole number, 1 or more, but this is %s", vm.Format(x)))
		}
		strides[i] = int(min(x, math.MaxInt32))
	}
	return strides
}

// subjects returns the decision variables that the declaration is about: those it mentions, or else all before it.
func (l *lowerer) subjects() []*Variable {
	var mentioned, earlier []*Variable
	for _, v := range l.Variables {
		if slices.Contains(l.unit.Variables, v.symbol) {
			mentioned = append(mentioned, v)
		} else if v.symbol.Unit.Index < l.unit.Index {
			earlier = append(earlier, v)
		}
	}
	if len(mentioned) > 0 {
		return mentioned
	}
	return earlier
}

// maskOf returns the mask that the subjects of some shape share, or nil. A nil shape stands for any with axes.
func (l *lowerer) maskOf(shape []int) []bool {
	var mask []bool
	for _, v := range l.subjects() {
		if len(v.Shape) == 0 || shape != nil && !slices.Equal(shape, v.Shape) {
			continue
		}
		if v.Mask == nil || mask != nil && !slices.Equal(mask, v.Mask) {
			return nil
		}
		mask = v.Mask
	}
	return mask
}

func missingFrom(mask []bool) func(site int32) bool {
	if mask == nil {
		return nil
	}
	return func(site int32) bool { return int(site) < len(mask) && !mask[site] }
}

// givenSets lowers a sets param.
func (l *lowerer) givenSets(f *sets.Family) value {
	mask := l.maskOf(nil)
	if mask != nil {
		f = f.Without(missingFrom(mask))
	}
	return l.family(f, nil, nil, mask != nil, number)
}

// picture returns an image or a map, whose last axis is channels if the others are the shape of a subject,
// and the labels of its axes.
func (l *lowerer) picture(e grammar.Expr) (*sets.Picture, []*LabelSet) {
	s := l.store(l.array(e), e, brief(e))
	rank := len(s.shape)
	if rank == 0 || volume(s.shape) > math.MaxInt32 {
		panic(grammar.Errorf(e, "this must be an image or a map with under 2^31 entries"))
	}
	shaped := func(shape []int) bool {
		return slices.ContainsFunc(l.subjects(), func(v *Variable) bool { return len(shape) > 0 && slices.Equal(v.Shape, shape) })
	}
	p := &sets.Picture{Shape: s.shape, Channels: 1, Data: s.table.Floats}
	if !shaped(s.shape) && (shaped(s.shape[:rank-1]) || rank == 3 && s.shape[2] == 3) {
		p.Shape, p.Channels = s.shape[:rank-1], s.shape[rank-1]
	}
	p.Missing = missingFrom(l.maskOf(p.Shape))
	for i, x := range p.Data {
		if !(math.Abs(x) <= math.MaxFloat64) && (p.Missing == nil || !p.Missing(int32(i/p.Channels))) {
			panic(s.table.Blame(e.Pos(), i))
		}
	}
	return p, s.axes
}

// remembered returns the family that a call made last time, if its picture and its options are the same.
func (l *lowerer) remembered(call *grammar.Call, p *sets.Picture, options []float64, build func() *sets.Family) *sets.Family {
	h := l.newHasher()
	h.ints(p.Shape)
	h.floats(p.Data)
	h.floats(options)
	h.bools(l.maskOf(p.Shape))
	if last, ok := l.memo.families[call]; !ok || last.key != h.Sum64() {
		l.memo.families[call] = keyedFamily{h.Sum64(), build()}
	}
	return l.memo.families[call].family
}

func (l *lowerer) runner() sets.Runner { return sets.Runner{Threads: l.env.Threads, Poll: l.env.Poll} }

func (l *lowerer) regions(call *grammar.Call, args *check.Arguments) value {
	p, labels := l.picture(args.First)
	if p.Channels > sets.MaxChannels || p.Channels < 1 {
		panic(grammar.Errorf(args.First, "a map of regions has 1 to %d channels, but this has %d", sets.MaxChannels, p.Channels))
	}
	f := l.remembered(call, p, nil, func() *sets.Family { return sets.Regions(p) })
	var ids []float64
	for c := range f.Len() {
		ids = append(ids, p.Colour(int(f.Clique(c)[0]))...)
	}
	shape := []int{f.Len(), p.Channels}
	if p.Channels == 1 {
		shape = shape[:1]
	}
	all := l.storedValue(newStored("the ids", shape, ids))
	return l.family(f, p.Shape, labels, false, func(k *ir.Node) value { return l.row(all, k) })
}

func (l *lowerer) superpixels(call *grammar.Call, args *check.Arguments) value {
	const usual = 20
	p, labels := l.picture(args.First)
	count, compactness := l.whole(args.Named["count"], "count", 1), l.option(args, "compactness", usual)
	if compactness <= 0 || compactness > 1e9 {
		panic(grammar.Errorf(args.Named["compactness"], "compactness must be above 0 and at most 1e9, but this is %s", vm.Format(compactness)))
	}
	f := l.remembered(call, p, []float64{float64(count), compactness}, func() *sets.Family {
		return sets.Superpixels(p, count, compactness, l.runner())
	})
	return l.family(f, p.Shape, labels, false, number)
}

func (l *lowerer) grow(call *grammar.Call, args *check.Arguments) value {
	p, labels := l.picture(args.First)
	count, size := l.whole(args.Named["count"], "count", 0), l.whole(args.Named["size"], "size", 1)
	seed := l.option(args, "seed", 0)
	total := float64(count) * float64(min(size, array.Size(p.Shape)))
	if total > mrf.MaxMembers {
		panic(grammar.Errorf(call, "these regions have %.3g sites in all, over the limit of %d", total, mrf.MaxMembers))
	}
	l.env.Afford(8*total+64*float64(count), "the regions")
	f := l.remembered(call, p, []float64{float64(count), float64(size), seed}, func() *sets.Family {
		return sets.Grow(p, count, size, math.Float64bits(seed), l.runner())
	})
	return l.family(f, p.Shape, labels, false, number)
}
