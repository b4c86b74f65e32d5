package lower

import (
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/quench-mrf/quench/dsl/internal/check"
	"github.com/quench-mrf/quench/dsl/internal/sets"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/parallel"
)

// Memo is what one compilation of a model leaves for the next: a hash of the data behind each name, and the costly sets.
type Memo struct {
	seed     maphash.Seed
	keys     map[*check.Symbol]uint64
	families map[*grammar.Call]keyedFamily
}

type keyedFamily struct {
	key    uint64
	family *sets.Family
}

func newMemo() *Memo {
	return &Memo{seed: maphash.MakeSeed(), keys: map[*check.Symbol]uint64{}, families: map[*grammar.Call]keyedFamily{}}
}

type hasher struct {
	maphash.Hash
	program *Program
}

func (p *Program) newHasher() *hasher {
	h := &hasher{program: p}
	h.SetSeed(p.memo.seed)
	return h
}

func (h *hasher) add(x uint64) { maphash.WriteComparable(&h.Hash, x) }

func (h *hasher) floats(numbers []float64) { h.bytes(bytesOf(numbers)) }
func (h *hasher) ints(numbers []int)       { h.bytes(bytesOf(numbers)) }
func (h *hasher) bools(mask []bool)        { h.bytes(bytesOf(mask)) }

func bytesOf[T bool | int | float64](list []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(list))), len(list)*int(unsafe.Sizeof(one)))
}

func (h *hasher) bytes(data []byte) {
	const chunk = 1 << 20
	sums := make([]uint64, (len(data)+chunk-1)/chunk)
	seed, env := h.Seed(), h.program.env
	parallel.For(env.Threads, len(sums), func(_, i int) {
		env.Poll()
		sums[i] = maphash.Bytes(seed, data[i*chunk:min((i+1)*chunk, len(data))])
	})
	h.add(uint64(len(data)))
	for _, sum := range sums {
		h.add(sum)
	}
}

// key returns a hash of the data that a declared name depends on. Decision variables are left to Key.
func (p *Program) key(symbol *check.Symbol) uint64 {
	if key, ok := p.memo.keys[symbol]; ok {
		return key
	}
	h := p.newHasher()
	switch symbol.Kind {
	case check.Variable, check.Label:
	case check.Size:
		h.floats(p.globals[symbol].stored.table.Floats)
	default:
		p.hashUses(h, symbol.Unit)
	}
	if a, isGiven := p.arguments[symbol.Name.Name]; isGiven && symbol.Kind == check.Param {
		h.ints(a.Array.Shape)
		h.floats(a.Array.Data)
		h.bools([]bool{a.Image, a.Sets != nil})
		for _, set := range a.Sets {
			h.add(maphash.Bytes(h.Seed(), bytesOf(set)))
		}
		if a.Columns != nil {
			h.tables()
		}
		if a.Func != nil {
			h.add(rand.Uint64()) // functions cannot be compared, so each counts as new
		}
	}
	p.memo.keys[symbol] = h.Sum64()
	return p.memo.keys[symbol]
}

// tables adds every table, since the numbers of one's words depend on the others that share its label sets.
func (h *hasher) tables() {
	for _, name := range slices.Sorted(maps.Keys(h.program.arguments)) {
		for _, column := range h.program.arguments[name].Columns {
			h.add(maphash.String(h.Seed(), column.Name))
			h.floats(column.Numbers)
			for _, word := range column.Words {
				h.add(maphash.String(h.Seed(), word))
			}
		}
	}
}

func (p *Program) hashUses(h *hasher, unit *check.Unit) {
	if unit.HasFamily {
		h.add(p.Layout())
	}
	for _, symbol := range unit.Uses {
		h.add(p.key(symbol))
	}
}

// Layout returns a hash of the decision variables: their shapes, labels and masks.
func (p *Program) Layout() uint64 {
	if p.layout != 0 && p.laidOut == len(p.Variables) {
		return p.layout
	}
	h := p.newHasher()
	for _, v := range p.Variables {
		h.ints(v.Shape)
		h.bools(v.Mask)
		for _, labels := range append(slices.Clip(v.axes), v.Labels) {
			if labels == nil {
				h.add(0)
				continue
			}
			h.floats([]float64{labels.low, float64(labels.Len)})
			if labels.table != nil {
				h.floats(labels.table.Floats)
			}
			// The names may come from a table, and x.NAME finds a label by them.
			for _, component := range labels.components {
				h.floats(component.Floats)
			}
			for _, name := range labels.Names {
				h.add(maphash.String(h.Seed(), name))
			}
		}
	}
	p.layout, p.laidOut = h.Sum64(), len(p.Variables)
	return p.layout
}

// Key returns a hash of the data that a term depends on. With the Layout, it decides what the term compiles to.
func (p *Program) Key(unit *check.Unit) uint64 {
	h := p.newHasher()
	p.hashUses(h, unit)
	return h.Sum64()
}
