package arrays

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/parallel"
)

func sameShape(a, b Array) error {
	if !slices.Equal(a.Shape, b.Shape) {
		return fmt.Errorf("the shapes %s and %s differ", array.FormatShape(a.Shape), array.FormatShape(b.Shape))
	}
	return errors.Join(a.Check(), b.Check())
}

func Accuracy(labels, truth Array) (float64, error) {
	return share(labels, truth, func(a, b float64) (bool, bool) { return a == b, true })
}

func IoU(labels, truth Array, label int) (float64, error) {
	l := float64(label)
	return share(labels, truth, func(a, b float64) (bool, bool) { return a == l && b == l, a == l || b == l })
}

// share returns hits over counted sites, and 1 where none counts.
func share(a, b Array, judge func(a, b float64) (hit, counted bool)) (float64, error) {
	if err := sameShape(a, b); err != nil {
		return 0, err
	}
	hits, total := 0, 0
	for i, x := range a.Data {
		if hit, counted := judge(x, b.Data[i]); counted {
			if total++; hit {
				hits++
			}
		}
	}
	if total == 0 {
		return 1, nil
	}
	return float64(hits) / float64(total), nil
}

func Histogram(a Array, bins int, low, high float64) (Array, error) {
	if bins < 1 || bins > MaxElements || !(low < high) || math.IsInf(high-low, 0) {
		return Array{}, fmt.Errorf("cannot cut %v..%v into %d bins", low, high, bins)
	}
	counts := array.New(bins)
	for _, x := range a.Data {
		if low <= x && x <= high {
			counts.Data[min(int((x-low)*float64(bins)/(high-low)), bins-1)]++
		}
	}
	return counts, nil
}

func Select(a, mask Array, value float64) (Array, error) {
	if err := errors.Join(a.Check(), mask.Check()); err != nil {
		return Array{}, err
	}
	if len(mask.Shape) > len(a.Shape) || !slices.Equal(mask.Shape, a.Shape[:len(mask.Shape)]) {
		return Array{}, fmt.Errorf("a mask of shape %s does not fit %s", array.FormatShape(mask.Shape), array.FormatShape(a.Shape))
	}
	selected := Array{Shape: append([]int{0}, a.Shape[len(mask.Shape):]...)}
	size := array.Size(selected.Shape[1:])
	for site, flag := range mask.Data {
		if flag == value {
			selected.Data = append(selected.Data, a.Data[site*size:][:size]...)
			selected.Shape[0]++
		}
	}
	return selected, nil
}

func KMeans(points Array, k, seed int) (centres, clusters Array, err error) {
	if err := points.Check(); err != nil {
		return Array{}, Array{}, err
	}
	last := len(points.Shape) - 1
	if last < 1 || k < 1 || k > array.Size(points.Shape[:last]) || slices.ContainsFunc(points.Data, isNotFinite) {
		return Array{}, Array{}, fmt.Errorf("k-means needs %d or more finite vectors along the last axis, and k of 1 at least; the shape is %s",
			k, array.FormatShape(points.Shape))
	}
	m := kMeans{points: points.Data, size: points.Shape[last], clusters: array.New(points.Shape[:last]...)}
	m.seed(k, seed)
	const iterations, settled = 50, 1e-4
	for previous, i := math.Inf(1), 0; i < iterations; i++ {
		m.recentre(k)
		spread := m.assign(0)
		if spread >= previous*(1-settled) {
			break
		}
		previous = spread
	}
	return Array{Shape: []int{k, m.size}, Data: m.centres}, m.clusters, nil
}

func isNotFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

type kMeans struct {
	points, centres []float64
	size            int
	clusters        Array
	distances       []float64 // squared, to each point's centre
}

func (m *kMeans) seed(k, seed int) {
	rng := seededRand(seed)
	m.distances = slices.Repeat([]float64{1}, len(m.clusters.Data))
	total := float64(len(m.distances))
	for centre := range k {
		chosen := 0
		for rest := rng.Float64() * total; chosen < len(m.distances)-1 && rest >= m.distances[chosen]; chosen++ {
			rest -= m.distances[chosen]
		}
		m.centres = append(m.centres, m.points[chosen*m.size:][:m.size]...)
		total = m.assign(centre)
	}
}

// assign moves each point to the nearest centre from first on, if that is nearer, and returns the summed distances.
func (m *kMeans) assign(first int) float64 {
	parallel.Spans(0, len(m.distances), 1<<13, func(from, to int) {
		for p := from; p < to; p++ {
			point := m.points[p*m.size:][:m.size]
			for centre := first; centre*m.size < len(m.centres); centre++ {
				distance := 0.0
				for i, x := range m.centres[centre*m.size:][:m.size] {
					distance += (x - point[i]) * (x - point[i])
				}
				if centre == 0 || distance < m.distances[p] {
					m.distances[p], m.clusters.Data[p] = distance, float64(centre)
				}
			}
		}
	})
	return floats.Sum(m.distances)
}

// recentre moves each centre to the mean of its points. One with no points stays.
func (m *kMeans) recentre(k int) {
	sums, counts := make([]float64, len(m.centres)), make([]float64, k)
	for p, cluster := range m.clusters.Data {
		counts[int(cluster)]++
		for i, x := range m.points[p*m.size:][:m.size] {
			sums[int(cluster)*m.size+i] += x
		}
	}
	for i, sum := range sums {
		if count := counts[i/m.size]; count > 0 {
			m.centres[i] = sum / count
		}
	}
}
