package mrf

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// addRandomStencil gives one builder a stencil, and the other its edges one by one, found from coordinates.
func addRandomStencil(r *rand.Rand, grid, list *Builder, shape [3]int, variables []int32, tables int) {
	s := Stencil{Shape: shape[:], First: 1, Variables: variables}
	for range 1 + r.IntN(4) {
		b := Bond{Offset: []int{r.IntN(3) - 1, r.IntN(5) - 2, 1 + r.IntN(3)}, Table: int32(r.IntN(tables)), Weight: 2}
		if r.IntN(2) == 0 {
			b.Offset[2] *= -1
		}
		if variables != nil || r.IntN(3) > 0 {
			b.Weights = slices.Repeat([]float64{math.NaN()}, s.Sites())
		}
		s.Bonds = append(s.Bonds, b)
	}
	for p := range s.Sites() {
		for _, b := range s.Bonds {
			z, y, x := p/shape[2]/shape[1]+b.Offset[0], p/shape[2]%shape[1]+b.Offset[1], p%shape[2]+b.Offset[2]
			if min(z, y, x) < 0 || z >= shape[0] || y >= shape[1] || x >= shape[2] {
				continue
			}
			u, v := s.Variable(p), s.Variable((z*shape[1]+y)*shape[2]+x)
			if b.Weights != nil {
				b.Weights[p] = []float64{0, 1, 2, 3, 0.5, -1}[r.IntN(5+r.IntN(40)/39)]
			}
			if min(u, v) < 0 {
				b.Weights[p] = 0
				continue
			}
			list.AddEdge(u, v, b.Table, b.At(p))
		}
	}
	grid.AddStencil(NewStencil(s, 2))
}

func TestAStencilIsItsEdges(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		shape := [3]int{1 + r.IntN(3), 1 + r.IntN(4), 2 + r.IntN(6) + 150*r.IntN(2)}
		sites := shape[0] * shape[1] * shape[2]
		var variables []int32
		for p := 0; seed%3 == 0 && p < sites; p++ {
			variables = append(variables, []int32{int32(p + 1), -1}[r.IntN(5)/4])
		}
		counts := slices.Repeat([]int32{2}, sites+1)
		grid, list := NewBuilder(counts), NewBuilder(counts)
		for _, b := range []*Builder{grid, list} {
			b.AddPotts(2, 2, 0, 1)
			b.AddTable(2, 2, []float64{1, 5, 3, 2})
		}
		for range 2 {
			weight, end := float64(r.IntN(2)), int32(r.IntN(2))
			grid.AddEdge(0, end, 1, weight)
			list.AddEdge(0, end, 1, weight)
			addRandomStencil(r, grid, list, shape, variables, 2)
		}
		got, err := grid.Build()
		want, wantErr := list.Build()
		if err != nil || wantErr != nil {
			t.Fatal(seed, err, wantErr)
		}
		labels := make([]int32, len(counts))
		for v := range labels {
			labels[v] = int32(r.IntN(2+int(seed%2)*200) / (1 + int(seed%2)*200))
		}
		facts := func(m *Model) []any {
			verdict := ""
			if err := m.CheckSubmodular(); err != nil {
				verdict = err.Error()
			}
			size := SizeOf(m)
			size.EdgeList = 0 // only a stencil has a list still to make
			return []any{m.Energy(labels), m.NumEdges(), size, verdict, m.EdgesAttract(), m.EdgesArePotts(), m.Ceiling(), m.CheckRange()}
		}
		if a, b := facts(got), facts(want); !reflect.DeepEqual(a, b) {
			t.Fatalf("seed %d: the stencil gives %v, and its edges %v", seed, a, b)
		}
		for range 5 {
			from := r.IntN(want.NumEdges() + 1)
			to := from + r.IntN(want.NumEdges()+1-from)
			if part := got.EdgeRange(from, to, &Edges{}); from < to && !reflect.DeepEqual(part, want.Edges().Slice(from, to)) {
				t.Fatalf("seed %d: the edges %d..%d differ", seed, from, to-1)
			}
		}
		if got.allEdges.isKnown.Load() {
			t.Fatalf("seed %d: the edges were listed", seed)
		}
		if got.NumEdges() > 0 && !reflect.DeepEqual(got.Edges(), want.Edges()) {
			t.Fatalf("seed %d: the edges are %v, want %v", seed, got.Edges(), want.Edges())
		}
	}
}

func TestAnOddStencilIsMendedOrRefused(t *testing.T) {
	build := func(weight float64) (*Model, error) {
		b := NewBuilder([]int32{2, 2, 2})
		bond := Bond{Offset: []int{1}, Table: b.AddPotts(2, 2, 0, 1), Weights: []float64{weight, 3}}
		b.AddStencil(NewStencil(Stencil{Shape: []int{3}, Bonds: []Bond{bond}}, 1))
		return b.Build()
	}
	m, err := build(math.Inf(1))
	if err != nil || m.Energy([]int32{0, 0, 1}) != 3 || !math.IsInf(m.Energy([]int32{1, 0, 0}), 1) {
		t.Errorf("an infinite weight is not a constraint: %v", err)
	}
	if _, err := build(math.NaN()); err == nil {
		t.Error("a weight of NaN is accepted")
	}
}
