package expand

// Cliques that are concave, piecewise linear curves of label counts, as robust P^n and label costs are, stay exact
// with one hub node for each corner (Kohli, Ladický and Torr, "Robust higher order potentials for enforcing label
// consistency"; Delong et al., "Fast approximate energy minimization with label costs").
//
// Most hubs never enter the graph. A hub has an excess, and an arc to each member that counts towards its corner.
// The excess is first spread over those arcs, which makes the hub a linear term and a lower bound. Only where
// the cut then leaves that bound slack is the hub added, with that flow, and the search resumed.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/moves"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// mostCorners is how many corners a curve may have. A smoother one is better left to hybrid.
const mostCorners = 4

// corner is the term drop·min(count, at).
type corner struct{ at, drop float64 }

// curve is slope·count plus its corners, up to a constant.
type curve struct {
	slope   float64
	corners []corner
}

// countClique is one clique.
type countClique struct {
	members []int32
	weight  float64 // absolute; the curves have the sign
	curves  []curve
	counts  []int32
	resume  []int32 // for each label, a position near which members had it last time
	hubs    []hub   // those of this move that are not in the graph
	stale   bool    // the cut has reached a member
}

// hub gains its excess if it takes alpha, and then pays the capacity for each of its members that does not.
type hub struct {
	label            int32 // of its members; if alpha, they are all that have another label
	size             int32
	excess, capacity float64
	from, to         int // in counts.flows
}

type memberFlow struct {
	variable int32
	amount   float64
}

type counts struct {
	state   *moves.State
	cliques []countClique
	largest float64 // of the slopes

	alpha  int32
	flows  []memberFlow
	slopes []float64 // by label: what a member pays for taking alpha, short of any corner
	amount []float64 // by variable; zero between uses
	stale  []int32

	members []int32   // of the hub that is being added
	sent    []float64 // by each of them
}

// newCounts returns nil unless every clique is of this kind, with distinct members.
func newCounts(state *moves.State) *counts {
	m := state.Model
	k := &counts{state: state, slopes: make([]float64, m.MaxLabels()), amount: make([]float64, m.NumVariables())}
	type kind struct {
		potential, size int
		sign            float64
	}
	known := map[kind][]curve{}
	for c := range int32(m.NumCliques()) {
		clique := m.Clique(c)
		if state.Counts(c) == nil || k.hasRepeats(clique.Members) {
			return nil
		}
		key := kind{int(clique.Potential), len(clique.Members), math.Copysign(1, clique.Weight)}
		curves, ok := known[key]
		if !ok {
			given := m.Potentials()[key.potential].Curves
			curves, ok = piecewiseLinear(given[:min(len(given), m.MaxLabels())], key.size, key.sign)
			if !ok {
				return nil
			}
			known[key] = curves
		}
		t := countClique{members: clique.Members, weight: math.Abs(clique.Weight), curves: curves, counts: state.Counts(c), resume: make([]int32, len(curves))}
		for _, curve := range curves {
			k.largest = max(k.largest, t.weight*math.Abs(curve.slope), t.weight*math.Abs(curve.slopeAbove(0)))
		}
		k.cliques = append(k.cliques, t)
	}
	return k
}

func (k *counts) hasRepeats(members []int32) (repeats bool) {
	for _, v := range members {
		repeats, k.amount[v] = repeats || k.amount[v] != 0, 1
	}
	for _, v := range members {
		k.amount[v] = 0
	}
	return repeats
}

// piecewiseLinear finds the corners of sign times each curve on the counts 0..size, if they are finite, concave and few.
func piecewiseLinear(given []mrf.Curve, size int, sign float64) (curves []curve, ok bool) {
	var costs []float64
	for i := range given {
		c := &given[i]
		if i > 0 && c.Func == nil && given[i-1].Func == nil && c.Scale == given[i-1].Scale && slices.Equal(c.Values, given[i-1].Values) {
			curves = append(curves, curves[i-1])
			continue
		}
		last := size
		if c.Func == nil {
			last = min(size, len(c.Values)) // the rest is flat
		}
		costs = costs[:0]
		for count := range last + 1 {
			costs = append(costs, sign*c.At(float64(count)))
		}
		own, ok := throughCosts(costs)
		if !ok {
			return nil, false
		}
		curves = append(curves, own)
	}
	return curves, true
}

// throughCosts returns the curve that passes through the costs of the counts 0, 1, 2 and so on.
func throughCosts(costs []float64) (c curve, ok bool) {
	points, ok := submodular.Corners(nil, costs, mostCorners)
	if !ok || len(points) == 1 {
		return c, ok
	}
	last := len(points) - 1
	for i := 1; i < last; i++ {
		c.corners = append(c.corners, corner{points[i].Sum, submodular.Drop(points, i)})
	}
	c.slope = submodular.Slope(points, last)
	return c, true
}

// slopeAbove returns the slope just above a count.
func (c *curve) slopeAbove(count float64) float64 {
	slope := c.slope
	for _, corner := range c.corners {
		if count < corner.at {
			slope += corner.drop
		}
	}
	return slope
}

// slopeBelow returns the slope just below a count.
func (c *curve) slopeBelow(count float64) float64 {
	return c.slopeAbove(math.Nextafter(count, 0))
}

// relax adds to each variable's excess a linear lower bound on the cliques in the move to alpha.
func (k *counts) relax(alpha int32, excess []float64) {
	k.alpha, k.flows = alpha, k.flows[:0]
	for i := range k.cliques {
		k.charge(&k.cliques[i], excess)
	}
	for i := range k.cliques {
		t := &k.cliques[i]
		for j := range t.hubs {
			k.spread(t, &t.hubs[j], excess)
		}
		k.state.Work += 3 * int64(len(t.members))
	}
}

// charge adds the clique's slopes at the present counts, and lists a hub for each corner that the move could pass.
func (k *counts) charge(t *countClique, excess []float64) {
	t.hubs = t.hubs[:0]
	clear(k.slopes)
	rise, flat := 0.0, true
	for label := range int32(len(t.curves)) {
		c, count := &t.curves[label], t.counts[label]
		size, end := count, 0.0
		if label == k.alpha {
			size, end = int32(len(t.members))-count, float64(len(t.members))
			rise = t.weight * c.slopeAbove(float64(count))
		} else if count > 0 {
			k.slopes[label] = -t.weight * c.slopeBelow(float64(count))
		}
		flat = flat && rise == 0 && k.slopes[label] == 0
		for _, corner := range c.corners {
			if beyond := math.Abs(end - corner.at); beyond < float64(size) {
				t.hubs = append(t.hubs, hub{label: label, size: size, excess: t.weight * corner.drop * beyond, capacity: t.weight * corner.drop})
			}
		}
	}
	if flat {
		return
	}
	slopes, labels := k.slopes, k.state.Labels
	for label := range slopes {
		slopes[label] += rise
	}
	slopes[k.alpha] = 0
	for _, v := range t.members {
		excess[v] -= slopes[labels[v]]
	}
}

func (k *counts) counted(h *hub, v int32) bool {
	label := k.state.Labels[v]
	if h.label == k.alpha {
		return label != k.alpha
	}
	return label == h.label
}

// spread gives the hub's excess to members that can absorb it, and what is left to all of them alike.
func (k *counts) spread(t *countClique, h *hub, excess []float64) {
	h.from = len(k.flows)
	left, at, seen := h.excess, t.resume[h.label], int32(0)
	for ; left > 0 && seen < h.size; at++ {
		if int(at) == len(t.members) {
			at = 0
		}
		v := t.members[at]
		if !k.counted(h, v) {
			continue
		}
		seen++
		if seen == 1 {
			t.resume[h.label] = at
		}
		amount := h.capacity
		if room := -excess[v]; room < amount || left < amount {
			amount = max(min(room, left), 0)
		}
		left -= amount
		excess[v] += amount
		k.flows = append(k.flows, memberFlow{v, amount})
	}
	h.to = len(k.flows)
	if left > 0 {
		share := left / (h.capacity*float64(h.size) - (h.excess - left))
		for i := h.from; i < h.to; i++ {
			f := &k.flows[i]
			more := share * (h.capacity - f.amount)
			f.amount += more
			excess[f.variable] += more
		}
	}
}

// tighten adds to the graph the hubs whose bound the changes leave slack, and reports whether there were any.
func (k *counts) tighten(g *flow.Graph, changes []moves.Change) bool {
	incidence, nodes := k.state.Model.Incidence(), g.Nodes()
	k.stale = k.stale[:0]
	for _, change := range changes {
		for _, place := range incidence.Of(change.Variable) {
			if t := &k.cliques[place.Clique]; !t.stale {
				t.stale, k.stale = true, append(k.stale, place.Clique)
			}
		}
	}
	for _, c := range k.stale {
		t := &k.cliques[c]
		t.stale = false
		t.hubs = slices.DeleteFunc(t.hubs, func(h hub) bool {
			slack := k.isSlack(g, &h)
			if slack {
				k.addHub(g, t, &h)
			}
			return slack
		})
	}
	return g.Nodes() > nodes
}

// isSlack reports whether the hub would be cut off from a member on either side.
func (k *counts) isSlack(g *flow.Graph, h *hub) bool {
	asSink, asSource := false, false
	for _, f := range k.flows[h.from:h.to] {
		if g.Side(f.variable) == flow.Source {
			asSink = asSink || f.amount > 0
		} else {
			asSource = asSource || f.amount < h.capacity
		}
	}
	return asSink && (asSource || h.to-h.from < int(h.size))
}

func (k *counts) addHub(g *flow.Graph, t *countClique, h *hub) {
	for _, f := range k.flows[h.from:h.to] {
		k.amount[f.variable] = f.amount
	}
	k.members, k.sent = k.members[:0], k.sent[:0]
	for _, v := range t.members {
		if k.counted(h, v) {
			k.members, k.sent = append(k.members, v), append(k.sent, -k.amount[v])
			k.amount[v] = 0
		}
	}
	(&submodular.Hub{Members: k.members, Low: -h.capacity}).AddTo(g, k.sent)
	k.state.Work += 50 * int64(h.size)
}
