package gc

// Large concave terms. The chords through a few of a term's sums lie below it, and take one hub for each corner.
// Whenever the minimum cut meets a term between corners, its sum becomes a corner too, and the new hub inherits the flow
// that its neighbours give up. A cut that meets every term at a corner is a true minimiser.

import (
	"math"
	"slices"
	"sort"

	"github.com/quench-mrf/quench/solvers/internal/chord"
	"github.com/quench-mrf/quench/solvers/internal/sos"
)

// star is a large concave term.
type star struct {
	hubs    []int32 // the node of each inner point
	term    *sos.Term
	weights []float64 // nil for a count
	points  []chord.Point
}

// hub is the node of one corner.
type hub struct {
	flow      []float64 // from each member, for each unit of its weight
	low, high float64   // the range of a flow
	x         float64
	members   []int32
	weights   []float64
	cursor    int32 // the members before it take no flow at the present label
	queued    bool
}

func weightAt(weights []float64, position int32) float64 {
	if weights == nil {
		return 1
	}
	return weights[position]
}

func (g *Network) point(t *sos.Term, sum float64) chord.Point {
	if t.Kind == sos.Count {
		return chord.Point{Sum: sum, Cost: t.Scale * g.p.Values[t.From+int32(sum)]}
	}
	return chord.Point{Sum: sum, Cost: g.p.Sums[t.From].Cost(sum)}
}

// addStar gives a term its first hubs, and as much of its base as they can carry.
func (g *Network) addStar(t *sos.Term) {
	g.stars = slices.Grow(g.stars, 1)[:len(g.stars)+1]
	s := &g.stars[len(g.stars)-1]
	*s = star{term: t, hubs: s.hubs[:0], points: s.points[:0]}
	if t.Kind == sos.Weighted {
		s.weights = g.p.Sums[t.From].Weights
	}
	g.firstPoints(s)
	members, y := g.p.Of(t)
	last := s.points[len(s.points)-1]
	line, rises, falls := last.Cost/last.Sum, 0.0, 0.0
	for corner := 1; corner < len(s.points)-1; corner++ {
		h := g.addHub(s, corner)
		rises, falls = rises+h.high, falls-h.low
	}
	g.slack = sos.Resized(g.slack, len(members))
	for i, v := range members {
		weight := weightAt(s.weights, int32(i))
		g.slack[i] = y[i]/weight - line
		g.nodes[v].x -= g.slack[i] * weight
	}
	// Each hub takes the slice of the flows that lies between its corner's slopes.
	floor := -falls
	for k := len(s.hubs) - 1; k >= 0; k-- {
		h := &g.hubs[int(s.hubs[k])-len(g.labels)]
		for i, wanted := range g.slack {
			h.flow[i] = max(min(wanted-floor+h.low, h.high), h.low)
		}
		floor += h.high - h.low
		g.charge(h, 1)
	}
}

// firstPoints takes every corner of a count that has few. Otherwise it guesses from the signs of X where the cut will fall.
func (g *Network) firstPoints(s *star) {
	t := s.term
	if t.Kind == sos.Count {
		if s.points = chord.Corners(s.points, g.p.Costs(t)); len(s.points) <= 5 {
			for i := range s.points {
				s.points[i].Cost *= t.Scale
			}
			return
		}
	}
	members, _ := g.p.Of(t)
	total, half := float64(t.Size), float64(t.Size/2)
	if t.Kind == sos.Weighted {
		total, half = g.p.Sums[t.From].Total, 0
		for i := 0; i < len(members)-1 && half < total/2; i++ {
			half += s.weights[i]
		}
	}
	s.points = append(s.points[:0], g.point(t, 0), g.point(t, total))
	if half < total {
		s.points = slices.Insert(s.points, 1, g.point(t, half))
	}
}

// addHub adds the hub of an inner point, with unspecified flows.
func (g *Network) addHub(s *star, corner int) *hub {
	members, _ := g.p.Of(s.term)
	if len(g.flows)+len(members) > cap(g.flows) {
		g.flows = make([]float64, 0, max(len(members), len(g.p.Members)))
	}
	from := len(g.flows)
	g.flows = g.flows[:from+len(members)]
	rise, fall := chord.Tent(s.points, corner)
	s.hubs = slices.Insert(s.hubs, corner-1, int32(len(g.label)))
	g.label = append(g.label, dead)
	g.hubs = append(g.hubs, hub{flow: g.flows[from:], low: -fall, high: rise, members: members, weights: s.weights})
	Stats[2]++
	return &g.hubs[len(g.hubs)-1]
}

// charge moves a share of a hub's flow from its members to it.
func (g *Network) charge(h *hub, share float64) {
	total := 0.0
	for i, v := range h.members {
		amount := share * h.flow[i] * weightAt(h.weights, int32(i))
		g.nodes[v].x += amount
		total += amount
	}
	h.x -= total
}

// refine adds a corner to each star that the cut meets between corners, and reports whether there was one.
func (g *Network) refine() bool {
	refined := false
	for i := range g.stars {
		s := &g.stars[i]
		members, _ := g.p.Of(s.term)
		sum, count := 0.0, 0
		for position, v := range members {
			if g.label[v] == dead {
				sum, count = sum+weightAt(s.weights, int32(position)), count+1
			}
		}
		if count > 0 && count < len(members) && g.addCorner(s, sum) {
			refined = true
		}
	}
	Stats[3]++
	return refined
}

func (g *Network) addCorner(s *star, sum float64) bool {
	corner := sort.Search(len(s.points)-1, func(i int) bool { return s.points[i].Sum >= sum })
	before, after := s.points[corner-1], s.points[corner]
	if rounding := 1e-13 * sum; sum-before.Sum <= rounding || after.Sum-sum <= rounding {
		return false
	}
	at := g.point(s.term, sum)
	below := before.Cost + (after.Cost-before.Cost)*(sum-before.Sum)/(after.Sum-before.Sum)
	if at.Cost-below <= tightness*(math.Abs(before.Cost)+math.Abs(after.Cost)) {
		return false
	}
	s.points = slices.Insert(s.points, corner, at)
	heir := g.addHub(s, corner)
	clear(heir.flow)
	for _, neighbour := range [2]int{corner - 1, corner + 1} {
		if neighbour == 0 || neighbour == len(s.points)-1 {
			continue
		}
		h := &g.hubs[int(s.hubs[neighbour-1])-len(g.labels)]
		rise, _ := chord.Tent(s.points, neighbour)
		if rise >= h.high {
			continue
		}
		kept := rise / h.high
		for i, flow := range h.flow {
			h.flow[i] = kept * flow
			heir.flow[i] += flow - h.flow[i]
		}
		heir.x += h.x - kept*h.x
		h.x, h.low, h.high = kept*h.x, kept*h.low, kept*h.high
	}
	// Flows that were at their limit still are, but for rounding.
	for i, flow := range heir.flow {
		if near := tightness * (heir.high - heir.low); flow > heir.high-near {
			heir.flow[i] = heir.high
		} else if flow < heir.low+near {
			heir.flow[i] = heir.low
		}
	}
	return true
}

// findSpokes labels the members that can send to a hub.
func (g *Network) findSpokes(h *hub, level int32, found []int32) []int32 {
	label, flow, high := g.label, h.flow[:len(h.members)], h.high
	for i, v := range h.members {
		if label[v] == dead && flow[i] < high {
			label[v], found = level, append(found, v)
		}
	}
	return found
}

// pushToHub returns the excess that is left.
func (g *Network) pushToHub(h *hub, id, position int32, excess float64) float64 {
	weight := weightAt(h.weights, position)
	amount := (h.high - h.flow[position]) * weight
	if amount <= excess {
		h.flow[position] = h.high
	} else {
		amount = excess
		h.flow[position] += amount / weight
	}
	if h.x -= amount; h.x < 0 && !h.queued {
		h.queued, g.next = true, append(g.next, id)
	}
	return excess - amount
}

func (g *Network) dischargeHub(id int32) {
	h, label := &g.hubs[int(id)-len(g.labels)], g.label
	excess, level := -h.x, label[id]
	h.x, h.queued = 0, false
	for level < dead {
		for i := h.cursor; int(i) < len(h.members); i++ {
			v := h.members[i]
			if label[v] >= level || h.flow[i] <= h.low {
				continue
			}
			weight := weightAt(h.weights, i)
			amount := (h.flow[i] - h.low) * weight
			if amount >= excess {
				h.flow[i] -= excess / weight
				g.receive(v, excess)
				g.work += int(i-h.cursor)/4 + 4
				h.cursor = i
				return
			}
			h.flow[i], excess = h.low, excess-amount
			g.receive(v, amount)
		}
		level = dead - 1
		for i, v := range h.members {
			if label[v] < level && h.flow[i] > h.low {
				level = label[v]
			}
		}
		level++
		label[id], h.cursor = level, 0
		g.work += len(h.members) / 2
	}
	h.x = -excess
}
