package local

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// liveClique is what a State remembers of one clique.
type liveClique struct {
	weight float64

	// A table is at an index of its values.
	values  []float64
	strides []int
	index   int

	at int // where its sums start, if it has any
	// hasRises is set for a sum of curves that are all tables. A function may be read only at sums that labels reach.
	hasRises bool
	cost     float64 // of a clique of any other kind, weighted
}

type cliqueState struct {
	all     []liveClique
	sums    []float64
	rises   []float64 // beside the sums of curves: what one more in that bin would add to the energy
	scratch mrf.CliqueScratch

	shift   []float64 // for each bin, what the move in hand adds
	touched []int32
	listed  []bool
	trial   []float64 // the sums that a clique would join after a move
}

func (s *State) resetCliques() {
	m, c := s.p.model, &s.cliques
	c.all, c.sums, c.rises = c.all[:0], c.sums[:0], c.rises[:0]
	for index := range int32(m.NumCliques()) {
		clique := m.Clique(index)
		potential, live := &m.Potentials()[clique.Potential], liveClique{weight: clique.Weight}
		switch {
		case potential.IsTable():
			live.values, live.strides = potential.Values, s.p.strides[clique.Potential]
			for position, v := range clique.Members {
				live.index += live.strides[position] * int(s.labels[v])
			}
			s.violations += infinite(live.weight * live.values[live.index])
		case potential.IsSum():
			live.at, c.sums = len(c.sums), append(c.sums, make([]float64, len(potential.Curves))...)
			m.BinSums(&clique, s.labels, c.sums[live.at:])
			live.hasRises = !slices.ContainsFunc(potential.Curves, func(curve mrf.Curve) bool { return curve.Func != nil })
			c.rises = append(c.rises, make([]float64, len(potential.Curves))...)
			for bin, sum := range c.sums[live.at:] {
				s.violations += infinite(live.weight * potential.Curves[bin].At(sum))
				s.noteRise(&live, potential.Curves, bin)
			}
			if bins := len(potential.Curves); bins > len(c.shift) {
				c.shift, c.listed = make([]float64, bins), make([]bool, bins)
			}
		default:
			if potential.JoinsSums() {
				live.at, c.sums = len(c.sums), append(c.sums, potential.Starts...)
				c.rises = append(c.rises, make([]float64, len(potential.Starts))...)
				m.JoinedSums(&clique, s.labels, c.sums[live.at:])
			}
			live.cost = m.CliqueCost(index, s.labels, &c.scratch)
			s.violations += infinite(live.cost)
		}
		s.work += int64(2*placeWork + arcWork*(len(clique.Members)+len(potential.Curves)))
		c.all = append(c.all, live)
	}
}

// noteRise brings the rise of a bin up to date.
func (s *State) noteRise(live *liveClique, curves []mrf.Curve, bin int) {
	if c := &s.cliques; live.hasRises {
		c.rises[live.at+bin] = s.p.curveChange(&curves[bin], live.weight, c.sums[live.at+bin], 1)
	}
}

// firstRun returns the leading places that are in one clique.
func firstRun(places []mrf.Membership) []mrf.Membership {
	n := 1
	for n < len(places) && places[n].Clique == places[0].Clique {
		n++
	}
	return places[:n]
}

// addSymbolic adds to each label's cost what it would change in the cliques of v that are not tables.
func (s *State) addSymbolic(v int32, labels []int32, costs []float64) {
	for places := s.p.Places(v); len(places) > 0; {
		run := firstRun(places)
		places = places[len(run):]
		if s.cliques.all[run[0].Clique].values != nil {
			continue
		}
		clique := s.p.model.Clique(run[0].Clique)
		if len(run) == 1 && s.p.model.Potentials()[clique.Potential].IsSum() {
			s.addSums(&clique, run[0], s.labels[v], labels, costs)
			continue
		}
		s.work += int64(placeWork + symbolicWork*len(run)*len(labels))
		for i, label := range labels {
			if label != s.labels[v] {
				costs[i] += s.symbolicDelta(&clique, run, v, label, false)
			}
		}
	}
}

// addSums is addSymbolic for a sum of curves in which the variable has one place. Leaving its own bin costs the same
// for every label of another bin, so that is found once. It is given one label, or all of them in order, and then it may
// shift all their costs by a constant.
func (s *State) addSums(clique *mrf.Clique, place mrf.Membership, old int32, labels []int32, costs []float64) {
	m, live := s.p.model, &s.cliques.all[place.Clique]
	curves := m.Potentials()[clique.Potential].Curves
	sums, rises := s.cliques.sums[live.at:], s.cliques.rises[live.at:][:len(curves)]
	change := func(bin int32, shift float64) float64 {
		switch {
		case uint(bin) >= uint(len(curves)) || shift == 0:
			return 0
		case shift == 1 && live.hasRises:
			return rises[bin]
		}
		s.work += curveWork
		return s.p.curveChange(&curves[bin], clique.Weight, sums[bin], shift)
	}
	oldBin, oldAmount := m.Contribution(clique, int(place.Position), old)
	leaving := change(oldBin, -oldAmount)
	s.work += placeWork + symbolicWork

	countsLabels := clique.Maps == nil && clique.Scales == nil
	isEveryLabel := len(labels) > 1 && len(labels) <= len(curves)
	if live.hasRises && countsLabels && isEveryLabel {
		staying := costs[old] - leaving
		addWeightedLong(costs, rises, 1)
		costs[old] = staying
		s.work += int64(len(labels) / lanes)
		return
	}
	for i, label := range labels {
		if bin, amount := m.Contribution(clique, int(place.Position), label); bin == oldBin {
			costs[i] += change(bin, amount-oldAmount)
		} else {
			costs[i] += leaving + change(bin, amount)
		}
	}
	s.work += int64(binWork * len(labels))
}

// curveChange returns what shifting the sum of a weighted curve adds to the energy.
func (p *Problem) curveChange(curve *mrf.Curve, weight, sum, shift float64) float64 {
	return p.soft.cost(weight*curve.At(sum+shift)) - p.soft.cost(weight*curve.At(sum))
}

// moveInCliques updates the cliques of v, and returns the change in those that are not tables.
func (s *State) moveInCliques(v, label int32) (delta float64) {
	for places := s.p.Places(v); len(places) > 0; {
		run := firstRun(places)
		places = places[len(run):]
		s.work += int64(placeWork + symbolicWork*len(run))
		if s.cliques.all[run[0].Clique].values != nil {
			s.moveInTable(run[0], int(label-s.labels[v]))
			continue
		}
		clique := s.p.model.Clique(run[0].Clique)
		delta += s.symbolicDelta(&clique, run, v, label, true)
	}
	return delta
}

// symbolicDelta returns the change in a clique when v, which has these places in it, takes a label.
func (s *State) symbolicDelta(clique *mrf.Clique, run []mrf.Membership, v, label int32, commit bool) float64 {
	m, old := s.p.model, s.labels[v]
	if m.Potentials()[clique.Potential].IsSum() {
		return s.shiftSums(clique, run, old, label, commit)
	}
	// A function may be slow, so it is called only if it can see the move.
	if !slices.ContainsFunc(run, func(place mrf.Membership) bool {
		oldBin, oldAmount := m.Contribution(clique, int(place.Position), old)
		bin, amount := m.Contribution(clique, int(place.Position), label)
		return bin != oldBin || amount != oldAmount
	}) {
		return 0
	}
	live := &s.cliques.all[run[0].Clique]
	before, after := live.cost, math.NaN()
	if m.Potentials()[clique.Potential].JoinsSums() {
		after = s.joinedCost(clique, run, old, label, commit)
	}
	if !(after > math.Inf(-1)) {
		s.labels[v] = label
		after = m.CliqueCost(run[0].Clique, s.labels, &s.cliques.scratch)
		s.labels[v] = old
		s.work += int64(arcWork * len(clique.Members))
	}
	if commit {
		live.cost = after
		s.violations += infinite(after) - infinite(before)
	}
	return s.p.soft.cost(after) - s.p.soft.cost(before)
}

func (s *State) moveInTable(place mrf.Membership, step int) {
	p, c := s.p, &s.cliques.all[place.Clique]
	before := c.index
	c.index += step * c.strides[place.Position]
	s.violations += infinite(c.weight*c.values[c.index]) - infinite(c.weight*c.values[before])
	if len(s.rowAt) == 0 {
		return
	}
	for position, u := range p.model.Members(place.Clique) {
		if int32(position) == place.Position {
			continue
		}
		row, stride := s.rows[s.rowAt[u]:][:p.counts[u]], c.strides[position]
		s.work += int64(placeWork + 2*tabulatedWork*len(row))
		offset := -int(s.labels[u]) * stride
		for label := range row {
			row[label] += p.soft.cost(c.weight*c.values[c.index+offset]) - p.soft.cost(c.weight*c.values[before+offset])
			offset += stride
		}
	}
}

// shiftSums returns the change in a sum of curves when the members at these places go from one label to another.
func (s *State) shiftSums(clique *mrf.Clique, run []mrf.Membership, old, label int32, commit bool) (delta float64) {
	m, c := s.p.model, &s.cliques
	live := &c.all[run[0].Clique]
	curves, sums := m.Potentials()[clique.Potential].Curves, c.sums[live.at:]
	c.touched = c.touched[:0]
	for _, place := range run {
		if bin, amount := m.Contribution(clique, int(place.Position), old); uint(bin) < uint(len(curves)) {
			c.add(bin, -amount)
		}
		if bin, amount := m.Contribution(clique, int(place.Position), label); uint(bin) < uint(len(curves)) {
			c.add(bin, amount)
		}
	}
	for _, bin := range c.touched {
		shift := c.shift[bin]
		c.shift[bin], c.listed[bin] = 0, false
		if shift == 0 {
			continue
		}
		before, after := clique.Weight*curves[bin].At(sums[bin]), clique.Weight*curves[bin].At(sums[bin]+shift)
		delta += s.p.soft.cost(after) - s.p.soft.cost(before)
		if commit {
			sums[bin] += shift
			s.noteRise(live, curves, int(bin))
			s.violations += infinite(after) - infinite(before)
		}
	}
	return delta
}

func (c *cliqueState) add(bin int32, amount float64) {
	if !c.listed[bin] {
		c.listed[bin], c.touched = true, append(c.touched, bin)
	}
	c.shift[bin] += amount
}
