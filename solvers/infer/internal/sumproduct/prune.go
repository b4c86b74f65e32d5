package sumproduct

// Arc consistency (Mackworth, "Consistency in networks of relations"): a label goes if some table allows it with no
// labels that are left. Each visit of a table costs its entries times its arity.

import (
	"math"
	"slices"
)

// prune returns the labels that each variable keeps, with nil for all, or false if some variable keeps none.
func (d *draft) prune() (kept [][]int32, feasible bool) {
	p := pruner{draft: d, at: make([]int, len(d.counts)+1), readers: make([][]int32, len(d.counts))}
	for v, costs := range d.unary {
		p.at[v+1] = p.at[v] + len(costs)
		for _, cost := range costs {
			p.alive = append(p.alive, cost <= math.MaxFloat64)
		}
	}
	p.supported, p.queued = make([]bool, len(p.alive)), make([]bool, len(d.terms))
	for i, t := range d.terms {
		if t.hasInf {
			p.queue, p.queued[i] = append(p.queue, int32(i)), true
			for _, v := range t.scope {
				p.readers[v] = append(p.readers[v], int32(i))
			}
		}
	}
	for len(p.queue) > 0 {
		i := p.queue[0]
		p.queue = p.queue[1:]
		p.revise(&d.terms[i])
		p.queued[i] = false
	}
	kept = make([][]int32, len(d.counts))
	for v := range kept {
		alive := p.alive[p.at[v]:p.at[v+1]]
		if !slices.Contains(alive, false) {
			continue
		}
		for label, isAlive := range alive {
			if isAlive {
				kept[v] = append(kept[v], int32(label))
			}
		}
		if kept[v] == nil {
			return nil, false
		}
	}
	return kept, true
}

type pruner struct {
	*draft
	at               []int
	alive, supported []bool
	readers          [][]int32 // for each variable, the terms that forbid something
	queue            []int32
	queued           []bool
	places           []int // in alive, of each label of the entry in hand
}

// revise drops the labels that a term does not support, and queues the other terms that read them.
func (p *pruner) revise(t *term) {
	p.places = p.places[:0]
	for _, v := range t.scope {
		p.places = append(p.places, p.at[v])
		clear(p.supported[p.at[v]:p.at[v+1]])
	}
	for _, cost := range t.costs {
		if cost <= math.MaxFloat64 && !slices.ContainsFunc(p.places, func(place int) bool { return !p.alive[place] }) {
			for _, place := range p.places {
				p.supported[place] = true
			}
		}
		for i := len(t.scope) - 1; i >= 0; i-- {
			p.places[i]++
			if p.places[i] < p.at[t.scope[i]+1] {
				break
			}
			p.places[i] = p.at[t.scope[i]]
		}
	}
	for _, v := range t.scope {
		alive, supported := p.alive[p.at[v]:p.at[v+1]], p.supported[p.at[v]:p.at[v+1]]
		if slices.Equal(alive, supported) {
			continue
		}
		copy(alive, supported)
		for _, reader := range p.readers[v] {
			if !p.queued[reader] {
				p.queue, p.queued[reader] = append(p.queue, reader), true
			}
		}
	}
	p.meter.Spend(50 + 4*len(t.costs))
}
