package sets

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/dsl/array"
)

type source interface {
	Len() int
	Fill(first, n int, columns [][]float64, at int)
}

func filled(s source, step int) [][]float64 {
	columns := [][]float64{make([]float64, s.Len()), make([]float64, s.Len()), make([]float64, s.Len())}
	for at := 0; at < s.Len(); at += step {
		s.Fill(at, min(step, s.Len()-at), columns, at)
	}
	return columns
}

// A block may start at any pair.
func TestFillFromAnywhere(t *testing.T) {
	for _, test := range []struct {
		source
		pairs int
	}{
		{Near([]int{5, 4}, 1, false), 31}, {Near([]int{5, 4}, 1.5, true), 80}, {Near([]int{2, 3}, 1, true), 9}, {Near([]int{3, 3, 3}, 1.8, false), 158},
		{Near([]int{1, 1}, 1, true), 0}, {Offsets([]int{9}, [][]int{{-4}, {20}, {0}}, false), 14}, {AllPairs(6), 15},
	} {
		if test.Len() != test.pairs {
			t.Errorf("%v has %d pairs, want %d", test.source, test.Len(), test.pairs)
		}
		for _, step := range []int{1, 3, 7} {
			if !slices.EqualFunc(filled(test, step), filled(test, 1000), slices.Equal) {
				t.Errorf("%v depends on where blocks of %d start", test.source, step)
			}
		}
	}
}

// halves is a noisy picture that is dark up to a column, and bright from there on.
func halves(shape []int, channels, column int) *Picture {
	p, rng := &Picture{Shape: shape, Channels: channels}, rand.New(rand.NewPCG(1, 2))
	for i := range array.Size(shape) * channels {
		if p.Data = append(p.Data, 10*rng.Float64()); i/channels%shape[len(shape)-1] >= column {
			p.Data[i] += 200
		}
	}
	return p
}

func checkRegions(t *testing.T, p *Picture, f *Family) {
	t.Helper()
	for c := range f.Len() {
		members := f.Clique(c)
		reached := []int32{members[0]}
		for i := 0; i < len(reached); i++ {
			eachNeighbour(int(reached[i]), p.Shape, func(site int) {
				if _, in := slices.BinarySearch(members, int32(site)); in && !slices.Contains(reached, int32(site)) {
					reached = append(reached, int32(site))
				}
			})
		}
		if len(reached) != len(members) {
			t.Errorf("region %d is not connected", c)
		}
		if slices.ContainsFunc(members, func(site int32) bool {
			return !p.has(int(site)) || p.Colour(int(site))[0] > 100 != (p.Colour(int(members[0]))[0] > 100)
		}) {
			t.Errorf("region %d crosses the edge, or holds a missing site", c)
		}
	}
}

func TestRegionsFollowEdges(t *testing.T) {
	run := Runner{Poll: func() {}}
	masked := halves([]int{40, 50}, 3, 23)
	masked.Missing = func(site int32) bool { return site < 500 }
	for _, p := range []*Picture{halves([]int{70, 50}, 3, 23), halves([]int{40, 50}, 1, 23), halves([]int{5, 20, 30}, 1, 13), halves([]int{900}, 1, 417), masked} {
		grown := Grow(p, 20, 60, 0, run)
		if least, greatest := grown.Sizes(); grown.Len() != 20 || least != 60 || greatest != 60 {
			t.Errorf("grew %d regions of %d to %d sites in %v", grown.Len(), least, greatest, p.Shape)
		}
		checkRegions(t, p, grown)
		tiles := Superpixels(p, 30, 20, run)
		present := slices.DeleteFunc(Window(p.Shape, p.Shape), func(site int32) bool { return !p.has(int(site)) })
		if tiles.Len() < 20 || tiles.Len() > 45 || !slices.Equal(slices.Sorted(slices.Values(tiles.Members)), present) {
			t.Errorf("%d superpixels of %v hold %d of %d sites", tiles.Len(), p.Shape, len(tiles.Members), len(present))
		}
		checkRegions(t, p, tiles)
	}
}
