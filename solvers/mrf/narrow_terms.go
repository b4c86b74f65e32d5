package mrf

import (
	"context"
	"math"
	"slices"
	"unsafe"
)

// narrower writes the terms of a wide model over the labels of a narrowing.
type narrower struct {
	tableWriter
	*Narrowing
	values []float64
}

func newNarrower(n *Narrowing) *narrower {
	m := n.Wide
	counts := make([]int32, len(m.counts))
	for v := range counts {
		counts[v] = int32(len(n.of(int32(v))))
	}
	b := NewBuilder(counts)
	b.model.shape = m.shape
	b.SetNames(Names{Variable: m.VariableName, Label: func(v, label int32) string { return m.LabelName(v, max(n.Label(v, label), 0)) }})
	b.AddConstant(m.constant)
	return &narrower{tableWriter: tableWriter{Builder: b}, Narrowing: n}
}

func (w *narrower) addUnaries() {
	costs := w.Unaries(0, int32(len(w.Wide.counts)))
	for v := range int32(len(w.Wide.counts)) {
		wide, own := w.Wide.Unary(v), costs[w.start[v]:]
		for i, label := range w.of(v) {
			own[i] = math.Inf(1)
			if label != noLabel {
				own[i] = wide[label]
			}
		}
	}
}

// addRenamedEdges takes Potts edges, between variables that all have the same number of labels.
func (w *narrower) addRenamedEdges() {
	m, labels := w.Wide, int32(w.model.maxLabels)
	tables, known := make([]int32, len(m.tables)), map[[2]float64]int32{}
	for i, t := range m.tables {
		costs := [2]float64{t.Same, t.Apart}
		if _, ok := known[costs]; !ok {
			known[costs] = w.AddPotts(labels, labels, t.Same, t.Apart)
			w.NameTable(known[costs], m.tableNames[int32(i)])
		}
		tables[i] = known[costs]
	}
	for _, s := range m.stencils {
		own := *s
		own.Bonds = slices.Clone(s.Bonds)
		for i := range own.Bonds {
			own.Bonds[i].Table = tables[own.Bonds[i].Table]
		}
		w.AddStencil(&own)
	}
	for e, u := range m.edges.U {
		w.AddEdge(u, m.edges.V[e], tables[m.edges.Table[e]], m.edges.Weight[e])
	}
}

// addPackedEdges gives up, and returns false, where tables that were shared would outweigh the labels that go.
func (w *narrower) addPackedEdges(ctx context.Context, threads int) bool {
	const pollEvery, fewEntries = 1 << 10, 1 << 12
	m := w.Wide.Stored()
	size := SizeOf(m)
	mostEntries := min(size.TableEntries+size.EdgeLabels+fewEntries, max(MemoryLeft(m)/32, fewEntries))
	if w.Wide.formulas != nil {
		mostEntries = math.MaxInt
	}
	known, count := map[packedTable]int32{}, 0
	lists := w.numberLists()
	for edge := range m.EachEdge() {
		count++
		if w.pooled > mostEntries || count%pollEvery == 0 && ctx.Err() != nil {
			return false
		}
		key := packedTable{edge.Table, lists[edge.U], lists[edge.V]}
		if table, ok := known[key]; ok {
			w.AddEdge(edge.U, edge.V, table, edge.Weight)
		} else if w.addPackedEdge(edge) {
			known[key] = w.model.edges.Table[w.model.edges.Len()-1]
		}
	}
	labelsOf := func(edge FormulaEdge) (rows, cols []int32) { return w.of(edge.U), w.of(edge.V) }
	for _, f := range w.Wide.formulas {
		f.eachTable(ctx, threads, labelsOf, func(edge FormulaEdge, values []float64) {
			if !w.addAsUnary(edge.U, edge.V, values, 1) {
				w.addEdge(edge.U, edge.V, values, 1, f.Name)
			}
		})
	}
	return ctx.Err() == nil
}

// packedTable is a wide table between two lists of labels.
type packedTable struct{ table, rows, cols int32 }

// numberLists gives the variables that have the same labels the same number.
func (w *narrower) numberLists() []int32 {
	numbers, known := make([]int32, len(w.Wide.counts)), map[string]int32{}
	for v := range int32(len(numbers)) {
		labels := w.of(v)
		key := unsafe.String((*byte)(unsafe.Pointer(&labels[0])), 4*len(labels))
		number, ok := known[key]
		if !ok {
			number = int32(len(known))
			known[key] = number
		}
		numbers[v] = number
	}
	return numbers
}

// addPackedEdge reports whether the edge stays one.
func (w *narrower) addPackedEdge(edge Edge) bool {
	t, rows, cols := &w.Wide.tables[edge.Table], w.of(edge.U), w.of(edge.V)
	name := w.Wide.tableNames[edge.Table]
	if t.IsPotts() && len(rows) > 1 && slices.Equal(rows, cols) {
		table := w.AddPotts(int32(len(rows)), int32(len(cols)), t.Same, t.Apart)
		w.NameTable(table, name)
		w.AddEdge(edge.U, edge.V, table, edge.Weight)
		return true
	}
	w.values = w.values[:0]
	for _, row := range rows {
		for _, col := range cols {
			w.values = append(w.values, t.At(row, col))
		}
	}
	if w.addAsUnary(edge.U, edge.V, w.values, edge.Weight) {
		return false
	}
	w.addEdge(edge.U, edge.V, w.values, edge.Weight, name)
	return true
}

// addAsUnary adds an edge with one label at an end to the other end's costs, and reports whether it did. Huge costs stay
// an edge, since a sum would hide that they cancel.
func (w *narrower) addAsUnary(u, v int32, values []float64, weight float64) bool {
	counts := w.model.counts
	if min(counts[u], counts[v]) > 1 || math.Abs(weight)*largestFinite(values) >= hugeReward {
		return false
	}
	if counts[u] == 1 {
		u = v
	}
	costs := w.Unary(u)
	for label, cost := range values {
		costs[label] += weight * cost
	}
	return true
}

// addCliques cuts tables down, and gives the members of other cliques label maps.
func (w *narrower) addCliques() {
	m := w.Wide
	if m.NumCliques() == 0 {
		return
	}
	type mapKey struct{ wide, list int32 }
	lists, maps, potentials := w.numberLists(), map[mapKey]int32{}, map[int32]int32{}
	for index := range int32(m.NumCliques()) {
		c, p := m.Clique(index), m.PotentialOf(index)
		if p.IsTable() {
			c.Potential = w.AddPotential(w.cutDown(p, c.Members))
			w.AddClique(c)
			continue
		}
		if _, ok := potentials[c.Potential]; !ok {
			potentials[c.Potential] = w.AddPotential(*p)
		}
		own := make([]int32, len(c.Members))
		for position, v := range c.Members {
			key := mapKey{-1, lists[v]}
			if c.Maps != nil {
				key.wide = c.Maps[position]
			}
			if _, ok := maps[key]; !ok {
				maps[key] = w.AddLabelMap(w.labelMap(key.wide, v))
			}
			own[position] = maps[key]
		}
		c.Potential, c.Maps = potentials[c.Potential], own
		w.AddClique(c)
	}
}

// labelMap returns a wide label map, or for -1 the plain one, over the narrow labels of v.
func (w *narrower) labelMap(wide, v int32) (narrow LabelMap) {
	for _, label := range w.standIns(v) {
		if wide < 0 {
			narrow.Bin = append(narrow.Bin, label)
			continue
		}
		from := &w.Wide.labelMaps[wide]
		narrow.Bin = append(narrow.Bin, from.Bin[label])
		if from.Amount != nil {
			narrow.Amount = append(narrow.Amount, from.Amount[label])
		}
	}
	return narrow
}

// standIns returns the wide labels of v, with an allowed one at each position that has none.
func (w *narrower) standIns(v int32) []int32 {
	labels := slices.Clone(w.of(v))
	allowed := slices.Max(labels)
	for i, label := range labels {
		if label == noLabel {
			labels[i] = allowed
		}
	}
	return labels
}

func (w *narrower) cutDown(p *Potential, members []int32) Potential {
	own, places := Potential{Name: p.Name, Kind: Tabulated}, []int{0}
	for position, v := range members {
		labels := w.standIns(v)
		longer := make([]int, 0, len(places)*len(labels))
		for _, place := range places {
			for _, label := range labels {
				longer = append(longer, place*int(p.Dims[position])+int(label))
			}
		}
		own.Dims, places = append(own.Dims, int32(len(labels))), longer
	}
	for _, place := range places {
		own.Values = append(own.Values, p.Values[place])
	}
	return own
}
