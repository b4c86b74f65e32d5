package gc

// The hubs of large concave terms. Their arcs are implicit: a hub keeps one flow for each member.

import (
	"github.com/quench-mrf/quench/solvers/internal/submodular"
)

type hub struct {
	submodular.Hub
	flow   []float64
	x      float64
	cursor int // the members before it take no flow at the present label
	queued bool
}

// hubNetwork is a Network as submodular.Stars sees it.
type hubNetwork Network

func (g *hubNetwork) AddHub(given *submodular.Hub, flows []float64, x float64) int32 {
	if len(g.flows)+len(flows) > cap(g.flows) {
		g.flows = make([]float64, 0, len(g.p.Members))
	}
	g.flows = append(g.flows, flows...)
	g.hubs = append(g.hubs, hub{Hub: *given, flow: g.flows[len(g.flows)-len(flows):], x: x})
	id, of := int32(len(g.label)), &g.large[g.largeOf[given.Term]]
	g.label, *of = append(g.label, unreachable), append(*of, id)
	return id
}

func (g *hubNetwork) Shrink(id int32, kept float64, freed []float64) float64 {
	h := (*Network)(g).hub(id)
	for i, flow := range h.flow {
		h.flow[i] = kept * flow
		freed[i] += flow - h.flow[i]
	}
	x := h.x
	h.x, h.Low, h.High = kept*x, kept*h.Low, kept*h.High
	return x - h.x
}

func (g *hubNetwork) AddX(members []int32, amounts []float64) {
	for i, v := range members {
		g.nodes[v].x += amounts[i]
	}
}

func (g *Network) hub(id int32) *hub { return &g.hubs[int(id)-len(g.labels)] }

func isLarge(t *submodular.Term) bool { return !IsSmall(t) && t.Kind != submodular.Function }

// refine makes the chords exact at the cut, and reports whether that took a new corner.
func (g *Network) refine() (refined bool) {
	if len(g.large) == 0 {
		return false
	}
	labels := g.Labels()
	for term := range int32(len(g.p.Terms)) {
		if g.stars.IsActive(term) && g.stars.Refine(term, labels) {
			refined = true
		}
	}
	return refined
}

// findSpokes labels the members that can send to a hub.
func (g *Network) findSpokes(h *hub, level int32, found []int32) []int32 {
	label, flow, high := g.label, h.flow[:len(h.Members)], h.High
	for i, v := range h.Members {
		if label[v] == unreachable && flow[i] < high {
			label[v], found = level, append(found, v)
		}
	}
	return found
}

// pushToHub returns the excess that is left.
func (g *Network) pushToHub(id, position int32, excess float64) float64 {
	h := g.hub(id)
	weight := h.Weight(int(position))
	amount := (h.High - h.flow[position]) * weight
	if amount <= excess {
		h.flow[position] = h.High
	} else {
		amount = excess
		h.flow[position] += amount / weight
	}
	h.x -= amount
	if h.x < 0 && !h.queued {
		h.queued, g.next = true, append(g.next, id)
	}
	return excess - amount
}

func (g *Network) dischargeHub(id int32) {
	h, label := g.hub(id), g.label
	excess, level := -h.x, label[id]
	h.x, h.queued = 0, false
	for level < unreachable {
		for i := h.cursor; i < len(h.Members); i++ {
			v := h.Members[i]
			if label[v] >= level || h.flow[i] <= h.Low {
				continue
			}
			weight := h.Weight(i)
			amount := (h.flow[i] - h.Low) * weight
			if amount >= excess {
				h.flow[i] -= excess / weight
				g.receive(v, excess)
				g.work += (i-h.cursor)/4 + 4
				h.cursor = i
				return
			}
			h.flow[i], excess = h.Low, excess-amount
			g.receive(v, amount)
		}
		level = unreachable - 1
		for i, v := range h.Members {
			if label[v] < level && h.flow[i] > h.Low {
				level = label[v]
			}
		}
		level++
		label[id], h.cursor = level, 0
		g.work += len(h.Members) / 2
	}
	h.x = -excess
}
