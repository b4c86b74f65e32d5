package mrf

// Labels that a unary +Inf forbids need no message and no move. Narrowing makes a model without them, in one of two ways.
//
// Packed: each variable keeps just its allowed labels, in their order, and each edge the entries of its table between
// those. Equal tables are stored once. A formula is computed for those entries alone.
//
// Renamed: where all edges are Potts, labels that never meet share a position (narrow_rename.go). Every edge stays Potts
// and every grid a grid, at the price of some positions that stay forbidden.
//
// Invariant: the variables are the same, and a narrow labeling has the energy of its wide one, up to the rounding of sums.
// Cost: a pass over the unary costs, and one over the entries that are left.

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/quench-mrf/quench/internal/parallel"
)

// Narrowing relates a model to one with fewer labels and no formulas.
type Narrowing struct {
	Wide, Narrow *Model
	// IsRenamed says that two neighbours have the same narrow label just if they have the same wide one.
	IsRenamed bool

	labelLists
}

// labelLists holds the wide label of each narrow one, variable by variable, or noLabel.
type labelLists struct {
	start  []int
	labels []int32
}

const noLabel = -1

func (l *labelLists) of(v int32) []int32 { return l.labels[l.start[v]:l.start[v+1]] }

// narrowingCache holds what is found out once about a model's forbidden labels.
type narrowingCache struct {
	counted sync.Once
	census  LabelCensus

	lock   sync.Mutex
	done   bool
	result *Narrowing
}

// LabelCensus counts the labels that the unary costs allow. A variable that has none counts as having its first.
type LabelCensus struct {
	All, Allowed int
	Most         int // that one variable has
}

// IsSparse reports whether at most one label in so many is allowed.
func (c LabelCensus) IsSparse(oneIn int) bool { return c.Allowed < c.All && oneIn*c.Allowed <= c.All }

// CountLabels returns the census of the labels. The first call reads the unary costs, if the model forbids anything.
func (m *Model) CountLabels() LabelCensus {
	m.narrowing.counted.Do(func() {
		parts := make([]LabelCensus, len(m.counts)/sliceSize+1)
		parallel.Spans(0, len(m.counts), sliceSize, func(from, to int) {
			var c LabelCensus
			for v := int32(from); v < int32(to); v++ {
				allowed := m.NumAllowed(v)
				c = LabelCensus{c.All + int(m.counts[v]), c.Allowed + allowed, max(c.Most, allowed)}
			}
			parts[from/sliceSize] = c
		})
		total := &m.narrowing.census
		for _, c := range parts {
			*total = LabelCensus{total.All + c.All, total.Allowed + c.Allowed, max(total.Most, c.Most)}
		}
	})
	return m.narrowing.census
}

// NumAllowed returns how many labels of v have a finite unary cost, or 1 if none has.
func (m *Model) NumAllowed(v int32) int {
	if !m.hasInf || !m.HasUnary(v) {
		return int(m.counts[v])
	}
	allowed := 0
	for _, cost := range m.Unary(v) {
		if cost <= math.MaxFloat64 {
			allowed++
		}
	}
	return max(allowed, 1)
}

// WithNoLabel returns the first variable whose unary costs forbid all its labels, or -1.
func (m *Model) WithNoLabel() int32 {
	for v := int32(0); m.hasInf && int(v) < len(m.counts); v++ {
		if !slices.ContainsFunc(m.Unary(v), func(cost float64) bool { return cost <= math.MaxFloat64 }) {
			return v
		}
	}
	return -1
}

// AppendAllowed appends the labels that NumAllowed counts.
func (m *Model) AppendAllowed(labels []int32, v int32) []int32 {
	before := len(labels)
	for label, cost := range m.Unary(v) {
		if cost <= math.MaxFloat64 {
			labels = append(labels, int32(label))
		}
	}
	if len(labels) == before {
		return append(labels, 0)
	}
	return labels
}

func (m *Model) allowedLists() labelLists {
	lists := labelLists{make([]int, 1, len(m.counts)+1), make([]int32, 0, m.CountLabels().Allowed)}
	for v := range int32(len(m.counts)) {
		lists.labels = m.AppendAllowed(lists.labels, v)
		lists.start = append(lists.start, len(lists.labels))
	}
	return lists
}

// NarrowTableBytes returns the most memory that the tables of the formulas take over the allowed labels.
func (m *Model) NarrowTableBytes() (bytes int) {
	if census := m.CountLabels(); m.formulas == nil || census.Allowed == census.All {
		return m.TableBytes()
	}
	allowed := make([]int32, len(m.counts))
	for v := range allowed {
		allowed[v] = int32(m.NumAllowed(int32(v)))
	}
	for _, f := range m.formulas {
		for edge := range f.Edges(0, f.Slots()) {
			if rows, cols := int(allowed[edge.U]), int(allowed[edge.V]); min(rows, cols) > 1 {
				bytes += 8*rows*cols + ownTableBytes
			}
		}
	}
	return bytes
}

// Origin returns the narrowing that made the model, or nil.
func (m *Model) Origin() *Narrowing { return m.origin }

// Narrow returns the model without its forbidden labels and its formulas. It returns nil if that would gain too little,
// which is never so with formulas, if there are dense terms, or if the context ends first. The model keeps the answer.
func (m *Model) Narrow(ctx context.Context, threads int) *Narrowing {
	const worthwhile = 2 // with over one label in so many allowed, the forms that tables would lose are worth more
	if m.dense != nil || m.formulas == nil && (!m.hasInf || m.origin != nil || !m.CountLabels().IsSparse(worthwhile)) {
		return nil
	}
	cache := &m.narrowing
	cache.lock.Lock()
	defer cache.lock.Unlock()
	if !cache.done {
		cache.result = m.narrow(ctx, threads)
		cache.done = ctx.Err() == nil
	}
	if !cache.done {
		return nil
	}
	return cache.result
}

func (m *Model) narrow(ctx context.Context, threads int) *Narrowing {
	n := &Narrowing{Wide: m, labelLists: m.allowedLists()}
	if m.EdgesArePotts() && m.CountLabels().Most > 2 {
		if renamed, ok := m.renamedLists(n.labelLists); ok {
			n.labelLists, n.IsRenamed = renamed, true
		}
	}
	w := newNarrower(n)
	w.addUnaries()
	if n.IsRenamed {
		w.addRenamedEdges()
	} else if !w.addPackedEdges(ctx, threads) {
		return nil
	}
	w.addCliques()
	narrow, err := w.Build()
	if err != nil {
		panic("mrf: a model's own terms do not fit its allowed labels: " + err.Error())
	}
	n.Narrow, narrow.origin = narrow, n
	return n
}

// Label returns the wide label that a narrow one of v stands for, or -1 if it is forbidden and stands for none.
func (n *Narrowing) Label(v, narrow int32) int32 { return n.of(v)[narrow] }

// Widen returns the wide labeling that a narrow one stands for. A forbidden label stays one.
func (n *Narrowing) Widen(narrow []int32) []int32 {
	wide := make([]int32, len(narrow))
	for v, label := range narrow {
		wide[v] = n.Label(int32(v), label)
		if wide[v] == noLabel {
			wide[v] = int32(slices.Index(n.Wide.Unary(int32(v)), math.Inf(1)))
		}
	}
	return wide
}

// Project returns the narrow labeling of a wide one, with the cheapest label in place of each that is forbidden.
func (n *Narrowing) Project(wide []int32) []int32 {
	narrow := make([]int32, len(wide))
	for v, label := range wide {
		narrow[v] = int32(slices.Index(n.of(int32(v)), label))
		if narrow[v] < 0 {
			narrow[v] = max(int32(slices.Index(n.of(int32(v)), cheapest(n.Wide.Unary(int32(v))))), 0)
		}
	}
	return narrow
}
