package dual

// What branch and bound needs beyond a bound, on the graph of a network: sweeps that rule labels out, states to go
// back to, and the smaller network that is left.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/tables"
)

// Narrow is a sweep that rules out the labels that would take the bound to the limit, and fixes each variable that is
// left with one. It returns the variable at which the bound reached the limit, or -1, and how many it fixed.
func (g *Graph) Narrow(forward bool, limit float64, meter *search.Meter) (culprit int32, fixed int) {
	w := &g.workers[0]
	for i := range int32(len(g.counts)) {
		v := i
		if !forward {
			v = int32(len(g.counts)) - 1 - i
		}
		if g.fixed[v] >= 0 {
			continue
		}
		gain, live := g.visit(w, v, forward, limit-g.Bound())
		g.bound.Add(gain)
		if live == 0 {
			return v, fixed
		}
		if live == 1 {
			g.fix(v, tables.Cheapest(g.Belief(v)))
			fixed++
		}
		meter.Spend(w.work)
		w.work = 0
	}
	return -1, fixed
}

// Assign leaves v one label, which must not be ruled out.
func (g *Graph) Assign(v, label int32) {
	for other := range g.counts[v] {
		if other != label {
			g.RuleOut(v, other)
		}
	}
	g.fix(v, label)
}

// fix moves the unary costs of v into the bound, and empties each factor that is left with one open variable into that.
func (g *Graph) fix(v, label int32) {
	g.bound.Add(g.unary(v)[label])
	g.unary(v)[label], g.fixed[v] = 0, label
	w, links := &g.workers[0], g.linksOf(v)
	for i := range links {
		l := &links[i]
		back := link{other: v, term: l.term, theirs: g.at[v] + int32(i+1)*g.counts[v], column: !l.column, weight: l.weight}
		u, message := l.other, l.theirs
		if u < 0 {
			c := &g.cliques[l.term]
			last := g.onlyOpen(c.Scope)
			if last < 0 {
				continue
			}
			back.other, back.theirs, u, message = -1, int32(last), c.Scope[last], c.messages[last]
		}
		if g.fixed[u] >= 0 {
			continue
		}
		unary := g.unary(u)
		g.collect(w, &back, unary, g.costs[message:][:len(unary)])
		// The factor is not read again, but no message may stay at -Inf.
		clear(g.costs[message:][:len(unary)])
	}
}

// onlyOpen returns the position of the one variable that is not fixed, or -1 if there are more or none.
func (g *Graph) onlyOpen(scope []int32) int {
	found := -1
	for position, v := range scope {
		if g.fixed[v] < 0 {
			if found >= 0 {
				return -1
			}
			found = position
		}
	}
	return found
}

// Fixed returns the label of each fixed variable, and -1 for the open ones. The caller must not change it.
func (g *Graph) Fixed() []int32 { return g.fixed }

// IsLive reports whether a label is not ruled out.
func (g *Graph) IsLive(v, label int32) bool { return g.unary(v)[label] < math.Inf(1) }

// Live returns how many labels of v are not ruled out.
func (g *Graph) Live(v int32) (live int) {
	for _, cost := range g.unary(v) {
		if cost < math.Inf(1) {
			live++
		}
	}
	return live
}

// Save copies the state into s, and returns how many numbers that took.
func (g *Graph) Save(s *State) int {
	s.costs, s.fixed, s.bound = append(s.costs[:0], g.costs...), append(s.fixed[:0], g.fixed...), g.bound
	return len(s.costs)
}

// Restore goes back to a saved state.
func (g *Graph) Restore(s *State) int {
	copy(g.fixed, s.fixed)
	g.bound = s.bound
	return copy(g.costs, s.costs)
}

// Reduce returns the network of the open variables and their live labels, with the messages in its tables and the bound
// as its constant, and the way back. Entries that would reach the limit become +Inf.
func (g *Graph) Reduce(n *tables.Network, limit float64, meter *search.Meter) (*tables.Network, *tables.Trail) {
	trail, index, live := tables.NewTrail(g.counts), make([]int32, len(g.counts)), make([][]int32, len(g.counts))
	flat := make([]int32, 0, len(g.beliefs))
	for v := range int32(len(g.counts)) {
		from := len(flat)
		for label := range g.counts[v] {
			if g.IsLive(v, label) {
				flat = append(flat, label)
			}
		}
		live[v] = flat[from:len(flat):len(flat)]
		if len(live[v]) == 0 {
			return &tables.Network{Constant: math.Inf(1)}, tables.NewTrail(g.counts)
		}
		trail.Restrict(v, live[v], nil)
		if g.fixed[v] < 0 {
			index[v] = trail.Keep(v)
		}
	}
	small := tables.New(trail.Counts())
	small.Constant = g.Bound()
	for i, v := range trail.Survivors() {
		for k, label := range live[v] {
			small.Unary[i][k] = max(g.unary(v)[label], 0)
		}
	}
	r := reducer{Graph: g, small: small, live: live, index: index, gap: limit - g.Bound()}
	filled := make([]int32, len(g.counts))
	for _, f := range n.Factors {
		meter.Spend(20 + r.addFactor(f, filled))
	}
	return small, trail
}

// reducer copies the live entries of factors.
type reducer struct {
	*Graph
	small   *tables.Network
	live    [][]int32
	index   []int32
	gap     float64
	offsets []int32
}

// addFactor adds the next factor of the network, unless it is settled, and returns its effort.
func (r *reducer) addFactor(f tables.Factor, filled []int32) int {
	size, open := 1, 0
	for _, v := range f.Scope {
		filled[v]++
		size *= len(r.live[v])
		if r.fixed[v] < 0 {
			open++
		}
	}
	if open < 2 {
		return 0
	}
	scope, values := make([]int32, 0, open), make([]float64, size)
	offsets, run, stride := append(slices.Grow(r.offsets[:0], size), 0)[:size], 1, int32(1)
	for _, v := range slices.Backward(f.Scope) {
		messages := r.message(v, int(filled[v]-1))
		for k, label := range slices.Backward(r.live[v]) {
			for i := range run {
				offsets[k*run+i], values[k*run+i] = offsets[i]+label*stride, values[i]+messages[label]
			}
		}
		run, stride = run*len(r.live[v]), stride*r.counts[v]
		if r.fixed[v] < 0 {
			scope = append(scope, r.index[v])
		}
	}
	for i, offset := range offsets {
		values[i] = max(values[i]+f.Values[offset], 0)
		if values[i] >= r.gap {
			values[i] = math.Inf(1)
		}
	}
	slices.Reverse(scope)
	r.offsets = offsets
	reduced := tables.Factor{Scope: scope, Values: values}
	r.small.Project(reduced)
	r.small.Add(reduced)
	return 100 + (3+2*open)*size
}
