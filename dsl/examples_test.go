package dsl_test

import (
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/examples"
)

// byHand is an example's data, and its energy in plain Go from the values of its one variable.
type byHand struct {
	given  args
	energy func(x []float64) float64
}

// neighbours calls do with each pair of sites of a grid, the earlier first, that are within a distance.
func neighbours(shape []int, within float64, do func(p, q int, a, b []int)) {
	sites := allSites(shape)
	for q, b := range sites {
		for p, a := range sites[:q] {
			if distance(a, b, nil) <= within {
				do(p, q, a, b)
			}
		}
	}
}

func apart(a, b []float64) float64 {
	total := 0.0
	for i := range a {
		total += (a[i] - b[i]) * (a[i] - b[i])
	}
	return math.Sqrt(total)
}

func square(x float64) float64 { return x * x }

func row(a array.Array, i, length int) []float64 { return a.Data[i*length:][:length] }

func forbid(broken bool) float64 {
	if broken {
		return math.Inf(1)
	}
	return 0
}

func distinct(x []float64) []float64 { return slices.Compact(slices.Sorted(slices.Values(x))) }

func imageExamples(rng *rand.Rand) map[string]byHand {
	grid := []int{3, 4}
	noisy, known, image, means := wholes(rng, 256, 3, 4), wholes(rng, 2, 3, 4), wholes(rng, 256, 3, 4, 3), wholes(rng, 256, 2, 2, 3)
	scan, photos, strokes, clean := wholes(rng, 4, 2, 3, 4), wholes(rng, 256, 3, 3, 4, 3), filled(func() float64 { return -1 }, 3, 4), wholes(rng, 2, 9, 9)
	strokes.Array.Data[5] = 0
	code := func(x []float64, corner, width int) (code float64) {
		for _, site := range allSites([]int{3, 3}) {
			code = 2*code + x[corner+site[0]*width+site[1]]
		}
		return code
	}
	return map[string]byHand{
		"denoise": {args{"noisy": noisy, "known": known}, func(x []float64) (e float64) {
			for p, y := range noisy.Array.Data {
				e += known.Array.Data[p] * min(square(x[p]*255/31-y), 1600) / 40
			}
			neighbours(grid, 1, func(p, q int, _, _ []int) { e += 8 * min(math.Abs(x[p]-x[q]), 3) })
			return e
		}},
		"grabcut": {args{"image": image, "means": means, "box": numbers([]float64{0, 1, 2, 3}, 4)}, func(x []float64) (e float64) {
			step := func(p, q int) float64 { return math.Pow(apart(row(image.Array, p, 3), row(image.Array, q, 3)), 2) }
			total, pairs := 0.0, 0.0
			neighbours(grid, 1.5, func(p, q int, _, _ []int) { total, pairs = total+step(p, q), pairs+1 })
			neighbours(grid, 1.5, func(p, q int, a, b []int) {
				e += 50 * math.Exp(-step(p, q)*pairs/total/2) / distance(a, b, nil) * boolean(x[p] != x[q])
			})
			for p, side := range x {
				colour := row(image.Array, p, 3)
				nearest := min(apart(colour, row(means.Array, 2*int(side), 3)), apart(colour, row(means.Array, 2*int(side)+1, 3)))
				e += nearest*nearest/800 + 1.5*math.Log(400) + math.Log(2) + forbid(p%4 == 0 && side == 1)
			}
			return e
		}},
		"volume": {args{"scan": scan}, func(x []float64) (e float64) {
			y := scan.Array.Data
			for p := range x {
				e += boolean(y[p] != 0) * square(y[p]-80-80*x[p]) / 1800
			}
			neighbours(scan.Array.Shape, 1, func(p, q int, a, b []int) { e += boolean(y[p]*y[q] != 0 && x[p] != x[q]) / float64(1+2*(b[0]-a[0])) })
			return e
		}},
		"photomontage": {args{"photos": photos, "strokes": strokes}, func(x []float64) (e float64) {
			neighbours(grid, 1, func(p, q int, _, _ []int) {
				for _, at := range []int{p, q} {
					e += apart(row(photos.Array, 12*int(x[p])+at, 3), row(photos.Array, 12*int(x[q])+at, 3))
				}
			})
			return e + forbid(x[5] != 0)
		}},
		"patches": {args{"example": clean, "noisy": known}, func(x []float64) (e float64) {
			for corner := range 2 {
				seen := 0.01
				for _, site := range allSites([]int{7, 7}) {
					seen += boolean(code(clean.Array.Data, 9*site[0]+site[1], 9) == code(x, corner, 4))
				}
				e -= 0.5 * math.Log(seen/(49+5.12))
			}
			return e + math.Pow(apart(x, known.Array.Data), 2)
		}},
	}
}

func graphExamples(rng *rand.Rand) map[string]byHand {
	edges := numbers([]float64{0, 1, 2, 1, 2, -3, 2, 0, 0.5, 3, 1, 1, 0, 1, 4}, 5, 3)
	cut := func(x []float64) (total float64) {
		for edge := range slices.Chunk(edges.Array.Data, 3) {
			total += edge[2] * boolean(x[int(edge[0])] != x[int(edge[1])])
		}
		return total
	}
	points, targets, price := reals(rng, 3, 2), reals(rng, 6, 2), reals(rng, 6)
	return map[string]byHand{
		"multicut": {args{"edges": edges}, cut},
		"maxcut":   {args{"edges": edges}, func(x []float64) float64 { return -cut(x) }},
		"colouring": {args{"edges": numbers([]float64{0, 1, 1, 4, 2, 3}, 3, 2)}, func(x []float64) float64 {
			return float64(len(distinct(x))) + forbid(x[0] == x[1] || x[1] == x[4] || x[2] == x[3])
		}},
		"matching": {args{"points": points, "targets": targets}, func(x []float64) (e float64) {
			neighbours([]int{3}, 3, func(i, j int, _, _ []int) {
				e += math.Abs(apart(row(points.Array, i, 2), row(points.Array, j, 2)) - apart(row(targets.Array, int(x[i]), 2), row(targets.Array, int(x[j]), 2)))
			})
			return e + forbid(len(distinct(x)) < 3)
		}},
		"facilities": {args{"customers": points, "places": targets, "price": price}, func(x []float64) (e float64) {
			for i, k := range x {
				e += apart(row(points.Array, i, 2), row(targets.Array, int(k), 2))
			}
			for _, k := range distinct(x) {
				e += price.Array.Data[int(k)]
			}
			return e
		}},
		"periodic_ising": {nil, func(s []float64) (e float64) {
			for p := range s {
				e += s[p]*(s[(p+5)%25]+s[p/5*5+(p+1)%5]) - 0.1*s[p]
			}
			return e
		}},
		"sudoku": {args{"clues": numbers(append(make([]float64, 80), 1), 9, 9)}, func(x []float64) (e float64) {
			neighbours([]int{9, 9}, 99, func(p, q int, a, b []int) {
				e += boolean(x[p] == x[q] && (a[0] == b[0] || a[1] == b[1] || a[0]/3 == b[0]/3 && a[1]/3 == b[1]/3))
			})
			return e + forbid(x[80] != 1)
		}},
		"hmm": {args{"rolls": numbers([]float64{6, 2, 6, 1}, 4)}, func(z []float64) float64 {
			chance := 0.5
			for t, loaded := range []float64{0.5, 0.1, 0.5, 0.1} {
				if chance *= []float64{1.0 / 6, loaded}[int(z[t])]; t > 0 {
					chance *= []float64{0.9, 0.1, 0.2, 0.8}[int(2*z[t-1]+z[t])]
				}
			}
			return -math.Log(chance)
		}},
	}
}

func TestExamplesByHand(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 12))
	for _, group := range []map[string]byHand{imageExamples(rng), graphExamples(rng)} {
		for name, want := range group {
			c, rng, finite := compile(t, example(t, name), want.given), rand.New(rand.NewPCG(13, 14)), 0
			for range 60 {
				labels := randomLabels(rng, c.MRF())
				got, energy := c.MRF().Energy(labels), want.energy(c.Values(labels)[0].Data)
				if finite += int(boolean(!math.IsInf(energy, 0))); !near(got, energy) {
					t.Fatalf("%s has the energy %v at %v, want %v", name, got, labels, energy)
				}
			}
			if finite == 0 {
				t.Errorf("%s was tried on no feasible labeling", name)
			}
		}
	}
}

// An example whose params all have defaults compiles as it is.
func TestExamplesCompile(t *testing.T) {
	files, _ := fs.Glob(examples.Files, "*.mrf")
	complete := 0
	for _, file := range files {
		m := checked(t, example(t, strings.TrimSuffix(file, ".mrf")))
		if !slices.ContainsFunc(m.Params(), func(p dsl.Param) bool { return !p.HasDefault }) {
			mustCompile(t, m, nil, dsl.Options{})
			complete++
		}
	}
	if complete < 11 {
		t.Errorf("only %d examples need no data", complete)
	}
}
