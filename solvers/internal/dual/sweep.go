package dual

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/internal/vec"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// worker is the scratch memory and the tallies of one part.
type worker struct {
	least, before, after, row []float64
	envelope                  mrf.Envelope
	outgoing                  []int32
	gain                      mrf.Sum
	work                      int
	_                         [64]byte // keeps workers off each other's cache lines
}

// Sweep visits every variable once, and returns its effort. Directions must alternate for the bound to rise.
// If the context ends first, the graph is no longer of use.
func (g *Graph) Sweep(ctx context.Context, forward bool, threads int) int {
	work := g.visitAll(ctx, forward, threads, func(w *worker, v int32) {
		gain, _ := g.visit(w, v, forward, math.Inf(1))
		w.gain.Add(gain)
	})
	for i := range g.workers {
		g.bound.Add(g.workers[i].gain.Value())
		g.workers[i].gain = mrf.Sum{}
	}
	return work
}

// visitAll calls visit in the order of the schedule or against it, and returns the workers' effort.
func (g *Graph) visitAll(ctx context.Context, forward bool, threads int, visit func(*worker, int32)) (work int) {
	run := func(part int, order []int32) {
		const pollEvery = 1 << 20
		w, poll := &g.workers[part], 0
		for i := range order {
			if w.work >= poll {
				poll += pollEvery
				if ctx.Err() != nil {
					return
				}
			}
			if !forward {
				i = len(order) - 1 - i
			}
			visit(w, order[i])
		}
	}
	border := g.order[g.bounds[g.parts()]:]
	if !forward {
		run(g.parts(), border)
	}
	parallel.For(threads, g.parts(), func(_, part int) { run(part, g.order[g.bounds[part]:g.bounds[part+1]]) })
	if forward {
		run(g.parts(), border)
	}
	for i := range g.workers {
		work, g.workers[i].work = work+g.workers[i].work, 0
	}
	return work
}

// sides reports whether the factor has an open variable that a sweep reaches before v, and one that it reaches after.
func (g *Graph) sides(l *link, v int32, forward bool) (behind, ahead bool) {
	if l.other >= 0 {
		if g.fixed[l.other] >= 0 {
			return false, false
		}
		behind = (g.rank[l.other] < g.rank[v]) == forward
		return behind, !behind
	}
	for _, u := range g.cliques[l.term].Scope {
		if u != v && g.fixed[u] < 0 {
			earlier := (g.rank[u] < g.rank[v]) == forward
			behind, ahead = behind || earlier, ahead || !earlier
		}
	}
	return behind, ahead
}

// visit takes what the factors behind v can spare, and sends it to those ahead. It returns what the bound gains, and
// how many labels are left once those that would raise it by the gap are ruled out.
func (g *Graph) visit(w *worker, v int32, forward bool, gap float64) (gain float64, live int) {
	links, unary, outgoing, passed := g.linksOf(v), g.unary(v), w.outgoing[:0], 0
	for i := range links {
		behind, ahead := g.sides(&links[i], v, forward)
		if behind {
			g.collect(w, &links[i], unary, g.message(v, i))
		}
		if ahead {
			outgoing = append(outgoing, int32(i))
		} else if behind {
			passed++
		}
	}
	w.outgoing, w.work = outgoing, w.work+25+3*len(links)+len(unary)*(3+len(outgoing)/2)
	gain = slices.Min(unary)
	belief := g.Belief(v)
	for label, cost := range unary {
		if cost < gap {
			belief[label] = cost - gain
			live++
		} else {
			belief[label] = math.Inf(1)
			g.RuleOut(v, int32(label))
		}
	}
	shares := max(len(outgoing), passed, 1)
	share, kept := 1/float64(shares), float64(shares-len(outgoing))/float64(shares)
	for _, i := range outgoing {
		message := g.message(v, int(i))
		for label, cost := range belief[:len(message)] {
			message[label] += share * cost
		}
	}
	for label, cost := range belief {
		if cost < math.Inf(1) {
			unary[label] = kept * cost
		}
	}
	return gain, live
}

// collect moves into the unary costs all that a factor can spare for each label. A label that turns out to be impossible has
// +Inf in the unary costs, and must be ruled out next.
func (g *Graph) collect(w *worker, l *link, unary, message []float64) {
	w.least = slices.Grow(w.least[:0], len(unary))[:len(unary)]
	least := w.least
	switch {
	case l.other < 0:
		g.cliqueMinima(w, l, least, nil)
	case g.separable != nil && g.separable[l.term] != nil && l.weight > 0:
		w.separableMinima(least, g.separable[l.term], l, g.costs[l.theirs:][:len(least)])
	default:
		w.edgeMinima(least, &g.tables[l.term], l, g.costs[l.theirs:][:g.counts[l.other]])
		if table := &g.tables[l.term]; g.tableWait > 0 && !table.GoesByDistance() { // or else its entries are not read
			w.work += g.tableWait * (1 + len(table.Values)/entriesPerMiss)
		}
	}
	w.work += g.messageWait
	unary, message = unary[:len(least)], message[:len(least)]
	for label, cost := range least {
		unary[label] += cost + message[label]
		message[label] = -cost
	}
}

// Round fills labels greedily, going forward after a sweep that went backward, and returns its effort.
func (g *Graph) Round(ctx context.Context, labels []int32, threads int) int {
	copy(labels, g.fixed)
	return g.visitAll(ctx, true, threads, func(w *worker, v int32) {
		if g.fixed[v] < 0 {
			labels[v] = g.choose(w, v, labels)
		}
	})
}

// choose returns the best label of v, given those behind it.
func (g *Graph) choose(w *worker, v int32, labels []int32) int32 {
	links, count := g.linksOf(v), int(g.counts[v])
	w.least = slices.Grow(w.least[:0], 2*count)[:2*count]
	costs, line := w.least[:count], w.least[count:]
	copy(costs, g.unary(v))
	for i := range links {
		l := &links[i]
		if behind, _ := g.sides(l, v, true); !behind {
			continue
		}
		switch {
		case l.other < 0:
			g.cliqueMinima(w, l, line, labels)
			vec.Add(costs, line)
		case l.column:
			g.tables[l.term].AddRow(costs, labels[l.other], l.weight)
		default:
			g.tables[l.term].AddColumn(costs, labels[l.other], l.weight)
		}
		vec.Add(costs, g.message(v, i))
		w.work += 10 + 2*count
	}
	best, belief := 0, g.Belief(v)
	for label, cost := range costs {
		if cost < costs[best] || cost == costs[best] && belief[label] < belief[best] {
			best = label
		}
	}
	w.work += 20 + 2*count
	return int32(best)
}
