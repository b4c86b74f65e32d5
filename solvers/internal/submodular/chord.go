package submodular

// The one way to turn a concave function of a weighted sum into flow nodes.
//
// Source: Kohli, Ladický and Torr, "Robust higher order potentials for enforcing label consistency".
// The chords through some points of the function are a line plus one tent for each corner. A tent is the cheapest cut
// of a star, so it costs one node, its hub, and one edge for each member.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/flow"
)

// rounding is the share of a cost that counts as nothing.
const rounding = 4e-15

// Point is the cost of a sum.
type Point struct{ Sum, Cost float64 }

// Corners appends the fewest points whose chords give the costs of the counts 0, 1, 2 and so on: both ends, and the corners
// between them. It reports false unless the costs are finite and concave, with at most so many corners.
func Corners(points []Point, costs []float64, most int) ([]Point, bool) {
	noise := rounding * max(slices.Max(costs), -slices.Min(costs))
	if !(noise <= math.MaxFloat64) {
		return points, false
	}
	dropAt := func(k int) float64 { return 2*costs[k] - costs[k-1] - costs[k+1] }
	points = append(points, Point{0, costs[0]})
	corners, last := 0, len(costs)-1
	for k := 1; k < last; k++ {
		switch drop, previous := dropAt(k), &points[len(points)-1]; {
		case drop < -noise:
			return points, false
		case drop <= noise:
		case k > 1 && previous.Sum == float64(k-1):
			// One corner between two counts gives both their costs.
			share := drop / (dropAt(k-1) + drop)
			*previous = Point{previous.Sum + share, previous.Cost + share*(costs[k-1]-costs[k-2])}
		case corners == most:
			return points, false
		default:
			points, corners = append(points, Point{float64(k), costs[k]}), corners+1
		}
	}
	if last > 0 {
		points = append(points, Point{float64(last), costs[last]})
	}
	return points, true
}

// Slope returns the slope of the chord that ends at point i.
func Slope(points []Point, i int) float64 {
	return (points[i].Cost - points[i-1].Cost) / (points[i].Sum - points[i-1].Sum)
}

// Drop returns by how much the slope falls at inner point i.
func Drop(points []Point, i int) float64 { return max(Slope(points, i)-Slope(points, i+1), 0) }

// tent returns the slopes with which the tent of inner point i rises from the sum 0 and falls to the last sum.
func tent(points []Point, i int) (rise, fall float64) {
	drop, at, total := Drop(points, i), points[i].Sum, points[len(points)-1].Sum
	return drop * (total - at) / total, drop * at / total
}

// Hub is the node of one corner. Each member sends it a flow from Low to High, for each unit of the member's weight.
type Hub struct {
	Term      int32
	Members   []int32
	Weights   []float64 // nil means 1
	Low, High float64
}

// Weight returns the weight of the member at a position.
func (h *Hub) Weight(position int) float64 {
	if h.Weights == nil {
		return 1
	}
	return h.Weights[position]
}

// AddTo adds the hub to a graph in which its members already send these flows, and returns its node.
// Its edges are the graph's last, in the order of the members.
func (h *Hub) AddTo(g *flow.Graph, flows []float64) int32 {
	node := g.AddNode()
	for i, v := range h.Members {
		g.AddEdge(v, node, h.Weight(i)*(h.High-flows[i]), h.Weight(i)*max(flows[i]-h.Low, 0))
	}
	return node
}
