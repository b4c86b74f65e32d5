package treesearch

// Edges that each forbid equal labels tell a dual bound almost nothing. Where they join every pair of a group, the
// cheapest assignment of distinct labels (Kuhn, "The Hungarian method for the assignment problem") bounds the group's
// unary costs. If the group needs every label, the prices of that assignment move into the network, and change no
// feasible labeling's energy. Cost: the square of a group's size times its labels.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/tables"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// assignGroups writes each group's cheapest assignment into labels, and returns a lower bound of the network.
func assignGroups(n *tables.Network, m *mrf.Model, labels []int32, meter *search.Meter) (bound float64) {
	for _, group := range distinctGroups(m) {
		costs := make([][]float64, len(group))
		for i, v := range group {
			costs[i] = n.Unary[v]
		}
		owners, prices := assign(costs, meter)
		if owners == nil {
			return math.Inf(1)
		}
		total := 0.0
		for label, i := range owners {
			if i >= 0 {
				labels[group[i]], total = int32(label), total+costs[i][label]
			}
		}
		if len(group) < len(owners) {
			bound += total
			continue
		}
		n.Constant += total
		for own, i := range owners {
			paid := costs[i][own] + prices[own]
			for label, cost := range costs[i] {
				costs[i][label] = max(cost+prices[label]-paid, 0)
			}
		}
	}
	return bound + n.Constant
}

// distinctGroups returns disjoint groups of variables that have the same labels, and must all differ.
func distinctGroups(m *mrf.Model) (groups [][]int32) {
	const smallest = 4
	if !m.HasInf() || m.IsBinary() {
		return nil
	}
	adjacency, edges := m.Adjacency(), m.Edges()
	differing := func(v int32) (others []int32) {
		for _, arc := range adjacency.Of(v) {
			if t := &m.Tables()[edges.Table[arc.Edge()]]; t.IsPotts() && math.IsInf(t.Same, 1) && t.Rows == t.Cols {
				others = append(others, arc.To)
			}
		}
		slices.Sort(others)
		return slices.Compact(others)
	}
	taken := make([]bool, m.NumVariables())
	for v := range int32(len(taken)) {
		if taken[v] {
			continue
		}
		group := []int32{v}
		for rest := slices.DeleteFunc(differing(v), func(u int32) bool { return taken[u] }); len(rest) > 0; {
			group = append(group, rest[0])
			others := differing(rest[0])
			rest = slices.DeleteFunc(rest, func(u int32) bool { _, found := slices.BinarySearch(others, u); return !found })
		}
		if len(group) >= smallest {
			groups = append(groups, group)
			for _, u := range group {
				taken[u] = true
			}
		}
	}
	return groups
}

// assign returns the row that takes each column, or -1, in a cheapest assignment, and prices with which each row's
// column is its cheapest. It returns nil if no assignment is finite.
func assign(costs [][]float64, meter *search.Meter) (owners []int, prices []float64) {
	columns := len(costs[0])
	owners, prices = slices.Repeat([]int{-1}, columns), make([]float64, columns)
	for row := range costs {
		// Shortest paths from the row to a free column, through columns whose owners then move on.
		distances, before, settled := slices.Repeat([]float64{math.Inf(1)}, columns), make([]int, columns), make([]bool, columns)
		column := -1
		for from, base := row, 0.0; from >= 0; {
			nearest := -1
			for c, cost := range costs[from] {
				if settled[c] {
					continue
				}
				if distance := base + cost + prices[c]; distance < distances[c] {
					distances[c], before[c] = distance, column
				}
				if nearest < 0 || distances[c] < distances[nearest] {
					nearest = c
				}
			}
			if meter.Spend(2 * columns); nearest < 0 || math.IsInf(distances[nearest], 1) {
				return nil, nil
			}
			if column, from, settled[nearest] = nearest, owners[nearest], true; from >= 0 {
				base = distances[column] - costs[from][column] - prices[column]
			}
		}
		for c := range prices {
			if settled[c] {
				prices[c] += distances[column] - distances[c]
			}
		}
		for ; before[column] >= 0; column = before[column] {
			owners[column] = owners[before[column]]
		}
		owners[column] = row
	}
	return owners, prices
}
