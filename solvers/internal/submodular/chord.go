package submodular

import (
	"math"

	"github.com/quench-mrf/quench/solvers/internal/flow"
)

// This file turns a concave function of a weighted sum into flow nodes.
//
// Source: Kohli, Ladický and Torr, "Robust higher order potentials for enforcing label consistency".
// The chords through some points of the function are a line plus one tent for each corner. A tent is the cheapest cut
// of a star whose hub has no terminal capacity, so it costs one node, and one edge for each member.

// Point is the cost of a sum.
type Point struct{ Sum, Cost float64 }

// Corners appends the points of a concave function of a count at which its slope falls, and both ends.
func Corners(points []Point, costs []float64) []Point {
	for k, cost := range costs {
		if k == 0 || k == len(costs)-1 || 2*cost-costs[k-1]-costs[k+1] > 1e-15*(math.Abs(costs[k-1])+math.Abs(costs[k+1])) {
			points = append(points, Point{float64(k), cost})
		}
	}
	return points
}

// Tent returns the slopes with which the tent of inner point i rises from the sum 0 and falls to the last sum.
func Tent(points []Point, i int) (rise, fall float64) {
	before, at, after, total := points[i-1], points[i], points[i+1], points[len(points)-1].Sum
	drop := max((at.Cost-before.Cost)/(at.Sum-before.Sum)-(after.Cost-at.Cost)/(after.Sum-at.Sum), 0)
	return drop * (total - at.Sum) / total, drop * at.Sum / total
}

// AddChords makes every cut of g pay the chords through the points, less the cost of the first, at the sum of the weights
// of the nodes on the sink's side. Nil weights are 1. The points are finite and concave, and their sums rise from 0
// to the sum of all weights.
func AddChords(g *flow.Graph, nodes []int32, weights []float64, points []Point) {
	weight := func(i int) float64 {
		if weights == nil {
			return 1
		}
		return weights[i]
	}
	last := points[len(points)-1]
	if rise := last.Cost - points[0].Cost; rise != 0 {
		for i, v := range nodes {
			g.AddTerminal(v, weight(i)*rise/last.Sum, 0)
		}
	}
	for corner := 1; corner < len(points)-1; corner++ {
		rise, fall := Tent(points, corner)
		hub := g.AddNode()
		for i, v := range nodes {
			g.AddEdge(hub, v, weight(i)*rise, weight(i)*fall)
		}
	}
}
