package chain

// The sweep of Geman and Geman, "Stochastic relaxation, Gibbs distributions, and the Bayesian restoration of images",
// and two moves of Metropolis for what single variables cannot do. A step is linear in the size of the model.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/infer/internal/quick"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// refreshEvery is the steps after which the load is summed afresh, and stiff the costs from which it is after each.
	refreshEvery, stiff = 64, 1e6
	// renameEvery is the steps between two tries at exchanging two labels everywhere.
	renameEvery = 16
	// rareClusters is the steps between cluster moves where they are not known to help.
	rareClusters = 4
)

// Chain is a labeling that moves at random.
type Chain struct {
	*Field
	Labels []int32
	Load   Load
	Level  Level
	// ClusterEvery is the steps between cluster moves.
	ClusterEvery int
	// MetHardFactor says that a sweep, at any level, has come upon a label that would break a factor.
	MetHardFactor bool

	random                 quick.Random
	steps                  int
	costs, broken, weights []float64
	cliqueState
	clusters
	movedAlone, movedInClusters int      // variables
	_                           [64]byte // keeps two chains out of one cache line
}

// NewChain returns a chain with a draw from the level Hottest.
func (f *Field) NewChain(seed uint64) *Chain {
	const padding = 8 // keeps the scratch of two chains out of one cache line
	labels := f.Model.MaxLabels() + padding
	c := &Chain{Field: f, Labels: make([]int32, len(f.counts), len(f.counts)+2*padding), random: quick.Random(seed), ClusterEvery: rareClusters}
	c.costs, c.broken, c.weights = make([]float64, labels), make([]float64, labels), make([]float64, labels)
	c.Melt()
	return c
}

// Melt draws afresh from the level Hottest.
func (c *Chain) Melt() {
	for v := range int32(len(c.Labels)) {
		costs := c.costs[:c.counts[v]]
		for label, cost := range c.unaryOf(v) {
			costs[label] = Hottest.Beta * cost
		}
		c.Labels[v] = c.draw(costs, nil)
	}
	c.Level = Hottest
	c.refresh()
}

// Place puts the chain at a labeling.
func (c *Chain) Place(labels []int32, level Level) {
	copy(c.Labels, labels)
	c.Level = level
	c.refresh()
}

func (c *Chain) refresh() {
	if c.isSpins {
		c.Load = Load{Energy: c.energyOfSpins()}
		return
	}
	var energy mrf.Sum
	c.Load = c.loadCliques()
	for v, label := range c.Labels {
		own := Load{Energy: c.unary[c.At[v]+int(label)]}
		for _, a := range c.arcsOf(int32(v)) {
			if int(a.to) > v {
				own = own.plus(c.load(a, c.counts[v], label, c.Labels[a.to]))
			}
		}
		energy.Add(own.Energy)
		c.Load.Broken += own.Broken
	}
	c.Load.Energy += energy.Value()
}

func (c *Chain) energyOfSpins() (energy float64) {
	for v, label := range c.Labels {
		twice := 0.0 // each edge is seen from both ends
		for _, a := range c.arcs[c.starts[v]:c.starts[v+1]] {
			twice += a.weight * float64(1^label^c.Labels[a.to])
		}
		energy += c.unary[2*v+int(label)] + twice/2
	}
	return energy
}

// Step makes one sweep and the other moves that are due. It adds to the marginals, unless they are nil, a distribution
// for each variable whose expectation is its marginal.
func (c *Chain) Step(marginals []float64) {
	c.steps++
	var ofClusters []float64
	if c.hasBonds && c.ClusterEvery == 1 && !c.hasOthers {
		ofClusters, marginals = marginals, nil // which sees further, and is exact where the labels are alike
	}
	if c.isSpins {
		c.sweepSpins(marginals)
	} else {
		c.sweep(marginals)
	}
	if c.exchanges {
		c.exchange()
	}
	if c.hasBonds && c.steps%c.ClusterEvery == 0 {
		c.moveClusters(ofClusters)
	}
	if c.steps%refreshEvery == 0 || c.greatest > stiff {
		c.refresh()
	}
	if c.steps%renameEvery == 0 && c.labelsAreShared && c.Model.MaxLabels() > 1 && (c.hasOthers || !c.hasBonds) {
		c.rename()
	}
}

// Tune makes cluster moves frequent if, since the last call, they have moved about as many variables as the sweeps.
func (c *Chain) Tune() {
	helps := 2*c.movedInClusters*c.ClusterEvery > c.movedAlone
	c.ClusterEvery, c.movedAlone, c.movedInClusters = rareClusters, 0, 0
	if helps {
		c.ClusterEvery = 1
	}
}

// draw picks a label by its cost, and adds the chances to the marginals unless they are nil. It overwrites the costs.
func (c *Chain) draw(costs, marginals []float64) int32 {
	total, _ := quick.Weigh(costs)
	if marginals != nil {
		share := 1 / total
		for label, weight := range costs {
			marginals[label] += weight * share
		}
	}
	return int32(quick.Pick(costs, total*c.random.Uniform()))
}

// sweepSpins is sweep for two labels, and arcs that only compare them.
func (c *Chain) sweepSpins(marginals []float64) {
	labels, beta, random := c.Labels, c.Level.Beta, c.random
	change, moved := 0.0, int32(0)
	for v, old := range labels {
		rise := c.unary[2*v+1] - c.unary[2*v] // from the label 0 to 1
		for _, a := range c.arcs[c.starts[v]:c.starts[v+1]] {
			rise += a.weight * float64(2*labels[a.to]-1)
		}
		// The label that costs more has the chance odds / (1 + odds).
		odds, label := quick.Decay(beta*math.Abs(rise)), int32(math.Float64bits(rise)>>63)
		if marginals != nil {
			chance := 1 / (1 + odds)
			marginals[2*v+int(label)] += chance
			marginals[2*v+1-int(label)] += odds * chance
		}
		label ^= int32(math.Float64bits(random.Uniform()*(1+odds)-odds) >> 63)
		labels[v], moved = label, moved+(label^old)
		if odds > 0 || label != old { // and so the rise is finite
			change += rise * float64(label-old)
		}
	}
	c.Load.Energy, c.movedAlone, c.random = c.Load.Energy+change, c.movedAlone+int(moved), random
}

func (c *Chain) sweep(marginals []float64) {
	for v, old := range c.Labels {
		costs, broken := c.conditional(int32(v))
		weights := c.weights[:len(costs)]
		for label, cost := range costs {
			weights[label] = c.Level.Beta * cost
		}
		if c.mayBreak() {
			for label, count := range broken {
				weights[label] += c.Level.Penalty * (count - broken[old])
				c.MetHardFactor = c.MetHardFactor || count != 0
			}
		}
		var own []float64
		if marginals != nil {
			own = marginals[c.At[v]:c.At[v+1]]
		}
		label := c.draw(weights, own)
		if label == old {
			continue
		}
		if c.places != nil {
			c.changeInCliques(int32(v), label, true)
		}
		c.Labels[v], c.Load = label, c.Load.plus(Load{costs[label] - costs[old], broken[label] - broken[old]})
		c.movedAlone++
	}
}

// conditional returns the load of each label of v, up to a constant.
func (c *Chain) conditional(v int32) (costs, broken []float64) {
	count := int(c.counts[v])
	costs, broken = c.costs[:count], c.broken[:count]
	copy(costs, c.unaryOf(v))
	if c.mayBreak() {
		clear(broken)
	}
	for _, a := range c.arcsOf(v) {
		switch other := int(c.Labels[a.to]); {
		case a.table >= 0:
			t := &c.tables[a.table]
			for label, cost := range t.finite[other*count:][:count] {
				costs[label] += a.weight * cost
			}
			if t.broken != nil {
				for label, forbidden := range t.broken[other*count:][:count] {
					broken[label] += forbidden
				}
			}
		case other >= count:
		case a.table == sameCosts:
			costs[other] += a.weight
		case a.table == mustDiffer:
			broken[other]++
		default:
			broken[other]--
		}
	}
	if c.places != nil {
		c.addCliqueCosts(v, costs, broken)
	}
	return costs, broken
}

// change returns what a new label of v would change. To commit is to take it.
func (c *Chain) change(v, label int32, commit bool) Load {
	old, costs := c.Labels[v], c.unaryOf(v)
	change := Load{Energy: costs[label] - costs[old]}
	for _, a := range c.arcsOf(v) {
		other := c.Labels[a.to]
		change = change.plus(c.load(a, c.counts[v], label, other).minus(c.load(a, c.counts[v], old, other)))
	}
	if c.places != nil {
		change = change.plus(c.changeInCliques(v, label, commit))
	}
	if commit {
		c.Labels[v] = label
	}
	return change
}

// exchange lets each variable try to trade labels with another, which keeps counts as they are (Kawasaki, "Diffusion
// constants near the critical point for time-dependent Ising models").
func (c *Chain) exchange() {
	canTake := func(v, label int32) bool { return label < c.counts[v] && c.unaryOf(v)[label] <= math.MaxFloat64 }
	for v := range int32(len(c.Labels)) {
		u := c.partner(v)
		own, other := c.Labels[v], c.Labels[u]
		if own == other || !canTake(v, other) || !canTake(u, own) {
			continue
		}
		change := c.change(v, other, true)
		change = change.plus(c.change(u, own, false))
		if c.random.Accepts(c.Level.cost(change)) {
			c.change(u, own, true)
			c.Load = c.Load.plus(change)
		} else {
			c.change(v, own, true)
		}
	}
}

// partner returns a variable that shares a factor with v, or now and then any, whatever the labels are.
func (c *Chain) partner(v int32) int32 {
	const shareOfAny = 4 // one in so many
	var places []mrf.Membership
	if c.places != nil {
		places = c.places.Of(v)
	}
	arcs := c.arcsOf(v)
	switch choice := c.random.Below(shareOfAny); {
	case choice == 0 || len(places)+len(arcs) == 0:
		return int32(c.random.Below(len(c.Labels)))
	case len(places) == 0 || choice == 1 && len(arcs) > 0:
		return arcs[c.random.Below(len(arcs))].to
	}
	members := c.cliques[places[c.random.Below(len(places))].Clique].Members
	return members[c.random.Below(len(members))]
}

// rename tries to exchange two labels everywhere, which crosses between the modes that a symmetry makes.
func (c *Chain) rename() {
	a, b := int32(c.random.Below(c.Model.MaxLabels())), int32(c.random.Below(c.Model.MaxLabels()))
	if a == b {
		return
	}
	apply := func() {
		for v, label := range c.Labels {
			if label == a || label == b {
				c.Labels[v] = a + b - label
			}
		}
		c.refresh()
	}
	before := c.Load
	apply()
	if !c.random.Accepts(c.Level.cost(c.Load.minus(before))) {
		apply()
	}
}
