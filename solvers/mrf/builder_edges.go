package mrf

import (
	"math"
	"slices"
)

// AddTable adds a row-major table that edges may share, finds its structure, and returns its index.
func (b *Builder) AddTable(rows, cols int32, values []float64) int32 {
	own := b.allocate(len(values))
	copy(own, values)
	return b.AdoptTable(rows, cols, own)
}

// AdoptTable is AddTable without the copy: the caller must not change the values again.
func (b *Builder) AdoptTable(rows, cols int32, values []float64) int32 {
	table := Table{Rows: rows, Cols: cols, Values: values}
	var invalid int
	table.HasInf, invalid = scanCosts(values)
	switch {
	case rows < 1 || cols < 1 || int(rows)*int(cols) != len(values):
		b.fail("a table of %d rows and %d columns is given %d costs", rows, cols, len(values))
	case invalid >= 0:
		b.fail("a table holds %v in row %d, column %d", values[invalid], invalid/int(cols), invalid%int(cols))
	default:
		table.classify()
	}
	return b.appendTable(table)
}

// AddPotts adds a table with one cost for equal labels and one for all other pairs. A large one takes no memory.
func (b *Builder) AddPotts(rows, cols int32, same, apart float64) int32 {
	table := Table{Rows: rows, Cols: cols, Kind: Potts, Same: same, Apart: apart}
	var invalid int
	if table.HasInf, invalid = scanCosts([]float64{same, apart}); invalid >= 0 || rows < 1 || cols < 1 {
		b.fail("a Potts table of %d rows and %d columns cannot cost %v and %v", rows, cols, same, apart)
	} else if size := int(rows) * int(cols); size <= maxDensePotts {
		values := b.allocate(size)
		for i := range int32(size) {
			values[i] = table.At(i/cols, i%cols)
		}
		table.Values = values
	}
	return b.appendTable(table)
}

// ReserveTables makes room for n more tables, which spares a model of very many the copies of growing.
func (b *Builder) ReserveTables(n int) { b.model.tables = slices.Grow(b.model.tables, n) }

// ReserveEdges does the same for n more edges.
func (b *Builder) ReserveEdges(n int) {
	e := &b.model.edges
	e.U, e.V, e.Table, e.Weight = slices.Grow(e.U, n), slices.Grow(e.V, n), slices.Grow(e.Table, n), slices.Grow(e.Weight, n)
}

// NameTable records the term that a table came from, for messages.
func (b *Builder) NameTable(table int32, name string) {
	if b.model.tableNames == nil {
		b.model.tableNames = map[int32]string{}
	}
	b.model.tableNames[table] = name
}

// AddEdge adds weight times a table whose rows are the labels of u. Build turns an edge from a variable to itself into
// unary costs, drops a weight of zero, and takes 0 times +Inf as 0.
func (b *Builder) AddEdge(u, v, table int32, weight float64) {
	e := &b.model.edges
	e.U, e.V, e.Table, e.Weight = append(e.U, u), append(e.V, v), append(e.Table, table), append(e.Weight, weight)
}

// AddEdges adds n edges and returns them, zeroed, for the caller to fill, in parallel if it likes.
// They are valid until more edges are added.
func (b *Builder) AddEdges(n int) Edges {
	e := &b.model.edges
	from := e.Len()
	e.U, e.V, e.Table, e.Weight = extended(e.U, n), extended(e.V, n), extended(e.Table, n), extended(e.Weight, n)
	return Edges{U: e.U[from:], V: e.V[from:], Table: e.Table[from:], Weight: e.Weight[from:]}
}

func (b *Builder) appendTable(table Table) int32 {
	b.model.tables = append(b.model.tables, table)
	b.model.hasInf = b.model.hasInf || table.HasInf
	return int32(len(b.model.tables) - 1)
}

// allocate cuts n entries, with unspecified contents, from chunks that grow with the model.
func (b *Builder) allocate(n int) []float64 {
	const largestChunk = 1 << 20
	if len(b.pool)+n > cap(b.pool) {
		b.pool = make([]float64, 0, max(n, min(b.pooled, largestChunk), 64))
	}
	from := len(b.pool)
	b.pool, b.pooled = b.pool[:from+n], b.pooled+n
	return b.pool[from : from+n : from+n]
}

// normaliseEdges establishes what Edges promises.
func (b *Builder) normaliseEdges() {
	m := &b.model
	edges := m.edges
	if m.NumEdges() > MaxEdges {
		b.fail("%d edges are over the limit of %d", m.NumEdges(), MaxEdges)
		return
	}
	hardened := map[int32]int32{}
	kept, heaviest := m.leadingPositiveEdges()
	m.heaviestEdge = max(m.heaviestEdge, heaviest)
	for e := kept; e < edges.Len(); e++ {
		u, v, table, weight := edges.U[e], edges.V[e], edges.Table[e], edges.Weight[e]
		if weight == 0 {
			continue
		}
		if !m.isPlainEdge(u, v, table, weight) {
			if table, weight = b.mendEdge(u, v, table, weight, hardened); b.err != nil {
				return
			}
			if u == v {
				continue
			}
			edges.Table[e], edges.Weight[e] = table, weight
		}
		if weight < 0 {
			m.hasNegativeWeight = true
		}
		if size := math.Abs(weight); size > m.heaviestEdge {
			m.heaviestEdge = size
		}
		if kept != e {
			edges.U[kept], edges.V[kept], edges.Table[kept], edges.Weight[kept] = u, v, table, weight
		}
		kept++
	}
	m.edges = edges.Slice(0, kept)
}

// leadingPositiveEdges counts the first edges that are plain and have positive weights, where that takes no look-ups:
// all variables have the same number of labels, and all tables fit them. Image models are like that throughout.
// It also returns the greatest of their weights.
func (m *Model) leadingPositiveEdges() (leading int, heaviest float64) {
	labels := int32(m.maxLabels)
	if slices.ContainsFunc(m.counts, func(count int32) bool { return count != labels }) {
		return 0, 0
	}
	for i := range m.tables {
		if m.tables[i].Rows != labels || m.tables[i].Cols != labels {
			return 0, 0
		}
	}
	variables, tables, us := uint(len(m.counts)), uint(len(m.tables)), m.edges.U
	vs, tableOf, weights := m.edges.V[:len(us)], m.edges.Table[:len(us)], m.edges.Weight[:len(us)]
	for e, u := range us {
		joins := u != vs[e] && uint(u) < variables && uint(vs[e]) < variables && uint(tableOf[e]) < tables
		if !joins || !(weights[e] > 0 && weights[e] <= math.MaxFloat64) {
			return e, heaviest
		}
		if weights[e] > heaviest {
			heaviest = weights[e]
		}
	}
	return len(us), heaviest
}

func (m *Model) isPlainEdge(u, v, table int32, weight float64) bool {
	if u == v || uint(u) >= uint(len(m.counts)) || uint(v) >= uint(len(m.counts)) || uint(table) >= uint(len(m.tables)) {
		return false
	}
	t := &m.tables[table]
	return t.Rows == m.counts[u] && t.Cols == m.counts[v] && math.Abs(weight) <= math.MaxFloat64 && (!t.HasInf || weight > 0)
}

// mendEdge moves an infinite weight into the table and a loop into the unaries. Whatever else is amiss is an error.
func (b *Builder) mendEdge(u, v, table int32, weight float64, hardened map[int32]int32) (int32, float64) {
	m := &b.model
	if !b.checkVariable(u) || !b.checkVariable(v) {
		return 0, 0
	}
	if uint(table) >= uint(len(m.tables)) {
		b.fail("there is no table %d: the model has %d", table, len(m.tables))
		return 0, 0
	}
	switch t := m.tables[table]; {
	case t.Rows != m.counts[u] || t.Cols != m.counts[v]:
		b.fail("%s and %s have %d and %d labels, but their table has %d rows and %d columns",
			m.VariableName(u), m.VariableName(v), m.counts[u], m.counts[v], t.Rows, t.Cols)
	case math.IsNaN(weight) || math.IsInf(weight, -1) || weight < 0 && t.HasInf:
		b.fail("the weight %v between %s and %s makes a cost NaN or -inf", weight, m.VariableName(u), m.VariableName(v))
	case math.IsInf(weight, 1):
		if _, ok := hardened[table]; !ok {
			hardened[table] = b.harden(t)
		}
		table, weight = hardened[table], 1
	}
	if u == v && b.err == nil {
		costs := b.Unary(u)
		for label := range int32(len(costs)) {
			costs[label] += weight * m.tables[table].At(label, label)
		}
	}
	return table, weight
}

// harden adds the table times +Inf.
func (b *Builder) harden(t Table) int32 {
	if t.Kind == Potts {
		return b.AddPotts(t.Rows, t.Cols, Times(math.Inf(1), t.Same), Times(math.Inf(1), t.Apart))
	}
	return b.AdoptTable(t.Rows, t.Cols, scaled(t.Values, math.Inf(1)))
}

// Times multiplies costs, with 0 times infinity being 0.
func Times(a, b float64) float64 {
	if a == 0 || b == 0 {
		return 0
	}
	return a * b
}

func scaled(values []float64, factor float64) []float64 {
	products := make([]float64, len(values))
	for i, value := range values {
		products[i] = Times(factor, value)
	}
	return products
}
