package chain

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// clique is a model's, with what a chain needs beside it. A sum of curves is kept up to date bin by bin, and any other is
// evaluated afresh.
type clique struct {
	mrf.Clique
	curves []mrf.Curve // nil unless it is a sum
	values []float64   // nil unless it is a table
	walls  []mrf.Span  // for each curve, a range outside which it forbids every sum
	first  int         // its first bin among all the field's
	unit   float64     // how much one member usually adds
}

func (f *Field) addCliques() {
	m := f.Model
	if m.NumCliques() == 0 {
		return
	}
	f.places, f.cliques = m.Incidence(), make([]clique, m.NumCliques())
	walls := make([][]mrf.Span, len(m.Potentials()))
	for i := range f.cliques {
		c, potential := &f.cliques[i], m.PotentialOf(int32(i))
		c.Clique = m.Clique(int32(i))
		work := 10 + 5*len(c.Members) // for each label of each member
		switch {
		case potential.IsTable():
			c.values, work = potential.Values, 4+len(c.Members)
		case potential.IsSum():
			if walls[c.Potential] == nil {
				walls[c.Potential] = wallsOf(potential.Curves)
			}
			c.curves, c.walls, c.first, c.unit = potential.Curves, walls[c.Potential], f.bins, f.usualAmount(&c.Clique)
			f.bins, work = f.bins+len(c.curves), 25
			f.exchanges = f.exchanges || len(c.Members) > m.NumVariables()/2 // a stiff cost of a total stops single moves too
		case potential.CallsFunction():
			work += 1000
		}
		for _, v := range c.Members {
			f.SweepWork += float64(work * int(f.counts[v]))
		}
	}
	// A function, of the members or of their sums, may return +Inf unannounced.
	joinsSums := slices.ContainsFunc(m.Potentials(), func(p mrf.Potential) bool { return p.JoinsSums() && !p.IsGreatest() })
	f.isHard = m.CallsFunctions() || joinsSums || f.someCliqueForbids()
}

// someCliqueForbids reports whether a clique may cost +Inf.
func (f *Field) someCliqueForbids() (forbids bool) {
	f.Model.SampleCliques(func(c *mrf.Clique, costs []float64) {
		for _, cost := range costs {
			forbids = forbids || c.Weight*f.coldness*cost > f.ceiling
		}
	})
	for i := range f.cliques {
		for _, wall := range f.cliques[i].walls {
			forbids = forbids || !math.IsInf(wall.Low, -1) || !math.IsInf(wall.High, 1)
		}
	}
	return forbids
}

func wallsOf(curves []mrf.Curve) []mrf.Span {
	walls := make([]mrf.Span, len(curves))
	for i := range curves {
		curve, wall := &curves[i], mrf.Span{Low: math.Inf(-1), High: math.Inf(1)}
		if allowed, isWall := curve.Allowed(); isWall {
			wall = allowed
		} else if curve.Func == nil {
			for sum := 0; sum < len(curve.Values) && math.IsInf(curve.Values[sum], 1); sum++ {
				wall.Low = float64(sum + 1)
			}
			for sum := len(curve.Values) - 1; sum >= 0 && math.IsInf(curve.Values[sum], 1); sum-- {
				wall.High = float64(sum - 1)
			}
		}
		walls[i] = wall
	}
	return walls
}

func (f *Field) usualAmount(c *mrf.Clique) float64 {
	total, count := 0.0, 0.0
	for position, v := range c.Members {
		for label := range f.counts[v] {
			if bin, amount := f.Model.Contribution(c, position, label); bin >= 0 && amount != 0 {
				total, count = total+math.Abs(amount), count+1
			}
		}
	}
	if count == 0 {
		return 1
	}
	return total / count
}

// cliqueReach returns for each variable how much its cliques' finite costs can change with it, at most.
func (f *Field) cliqueReach() []float64 {
	reach := make([]float64, len(f.counts))
	f.Model.SampleCliques(func(c *mrf.Clique, costs []float64) {
		width := math.Abs(c.Weight) * f.coldness * mrf.SpanOf(costs, f.ceiling/math.Abs(c.Weight*f.coldness)).Width()
		for _, v := range c.Members {
			reach[v] += width
		}
	})
	return reach
}

// loadOfBin returns what a curve costs at a sum.
func (f *Field) loadOfBin(c *clique, bin int32, sum float64) Load {
	load := f.loadOf(c.Weight * f.coldness * c.curves[bin].At(sum))
	if wall := c.walls[bin]; load.Broken > 0 && wall.Low <= wall.High {
		load.Broken = max(1, math.Ceil(max(wall.Low-sum, sum-wall.High)/c.unit))
	}
	return load
}

// cliqueState is what a chain remembers of the cliques.
type cliqueState struct {
	sums    []float64 // of each bin
	ofBins  []Load
	ofOther []Load // of each clique that is neither a sum nor a table
	shifts  []shift
	scratch mrf.CliqueScratch
}

// shift is what a move adds to one bin.
type shift struct {
	bin    int32
	amount float64
}

// loadCliques starts the cliques' state afresh, and returns their load.
func (c *Chain) loadCliques() (total Load) {
	if c.ofOther == nil {
		c.sums, c.ofBins, c.ofOther = make([]float64, c.bins), make([]Load, c.bins), make([]Load, len(c.cliques))
	}
	for i := range c.cliques {
		q := &c.cliques[i]
		if q.curves == nil {
			c.ofOther[i] = c.evaluate(int32(i))
			total = total.plus(c.ofOther[i])
			continue
		}
		sums := c.sums[q.first:][:len(q.curves)]
		c.Model.BinSums(&q.Clique, c.Labels, sums)
		for bin, sum := range sums {
			c.ofBins[q.first+bin] = c.loadOfBin(q, int32(bin), sum)
			total = total.plus(c.ofBins[q.first+bin])
		}
	}
	return total
}

func (c *Chain) evaluate(clique int32) Load {
	return c.loadOf(c.coldness * c.Model.CliqueCost(clique, c.Labels, &c.scratch))
}

// firstRun returns the leading places that are in one clique, and the rest.
func firstRun(places []mrf.Membership) (run, rest []mrf.Membership) {
	n := 1
	for n < len(places) && places[n].Clique == places[0].Clique {
		n++
	}
	return places[:n], places[n:]
}

// addCliqueCosts adds to each label of v what it would change in the cliques.
func (c *Chain) addCliqueCosts(v int32, costs, broken []float64) {
	old := c.Labels[v]
	for places := c.places.Of(v); len(places) > 0; {
		var run []mrf.Membership
		run, places = firstRun(places)
		if q := &c.cliques[run[0].Clique]; q.values != nil {
			first, stride := c.line(q, v)
			for label := range costs {
				load := c.loadOf(q.Weight * c.coldness * q.values[first+label*stride])
				costs[label], broken[label] = costs[label]+load.Energy, broken[label]+load.Broken
			}
			continue
		}
		for label := range int32(len(costs)) {
			if label != old {
				load := c.changeInClique(run, v, label, false)
				costs[label], broken[label] = costs[label]+load.Energy, broken[label]+load.Broken
			}
		}
	}
}

// line returns where a table has the label 0 of v, and how far apart it has the others.
func (c *Chain) line(q *clique, v int32) (first, stride int) {
	for _, u := range q.Members {
		first, stride = first*int(c.counts[u]), stride*int(c.counts[u])
		if u == v {
			stride = 1
		} else {
			first += int(c.Labels[u])
		}
	}
	return first, stride
}

// changeInCliques returns what a new label of v changes in its cliques. To commit is to update their state.
func (c *Chain) changeInCliques(v, label int32, commit bool) (change Load) {
	for places := c.places.Of(v); len(places) > 0; {
		var run []mrf.Membership
		run, places = firstRun(places)
		change = change.plus(c.changeInClique(run, v, label, commit))
	}
	return change
}

func (c *Chain) changeInClique(run []mrf.Membership, v, label int32, commit bool) (change Load) {
	index, old := run[0].Clique, c.Labels[v]
	q := &c.cliques[index]
	if q.values != nil {
		first, stride := c.line(q, v)
		weight := q.Weight * c.coldness
		return c.loadOf(weight * q.values[first+int(label)*stride]).minus(c.loadOf(weight * q.values[first+int(old)*stride]))
	}
	if q.curves == nil {
		c.Labels[v] = label
		after := c.evaluate(index)
		c.Labels[v], change = old, after.minus(c.ofOther[index])
		if commit {
			c.ofOther[index] = after
		}
		return change
	}
	c.shifts = c.shifts[:0]
	for _, place := range run {
		c.shift(q, place.Position, old, -1)
		c.shift(q, place.Position, label, 1)
	}
	for _, s := range c.shifts {
		at := q.first + int(s.bin)
		after := c.loadOfBin(q, s.bin, c.sums[at]+s.amount)
		change = change.plus(after.minus(c.ofBins[at]))
		if commit {
			c.sums[at], c.ofBins[at] = c.sums[at]+s.amount, after
		}
	}
	return change
}

func (c *Chain) shift(q *clique, position, label int32, sign float64) {
	bin, amount := c.Model.Contribution(&q.Clique, int(position), label)
	if uint(bin) >= uint(len(q.curves)) || q.curves[bin].Scale == 0 {
		return
	}
	for i := range c.shifts {
		if c.shifts[i].bin == bin {
			c.shifts[i].amount += sign * amount
			return
		}
	}
	c.shifts = append(c.shifts, shift{bin, sign * amount})
}
