package anneal

// The anneal of the leaders of a hierarchy (followers.go). It cools for a quarter of its sweeps, and then walks by tabu search.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

// A sweep makes so many uphill moves for each leader, at first and at last.
const hotMoves, coldMoves = 0.02, 0.002

// podium is a follower's two best labels, as indexes into the rows, with their costs.
type podium struct {
	firstAt, secondAt int32
	first, second     float64
}

func (p *podium) offer(at int32, cost float64) {
	switch {
	case cost < p.first:
		*p = podium{at, p.firstAt, cost, p.first}
	case cost < p.second:
		p.secondAt, p.second = at, cost
	}
}

type leaderAnnealer struct {
	*search.Coroutine
	*hierarchy
	schedule local.Schedule

	labels, best   []int32   // those of the followers are set only for a report
	base, rows     []float64 // the followers' costs when every leader has label 0, and now
	podiums        []podium
	change, lowest float64 // of the energy in this anneal
	work           int
}

func newLeaderAnnealer(c *search.Coroutine) *leaderAnnealer {
	h := sharedHierarchy(c.Setup)
	a := &leaderAnnealer{Coroutine: c, hierarchy: h, podiums: make([]podium, len(h.followers))}
	for _, v := range h.followers {
		a.appendBase(v)
	}
	a.anneal(nil, 1, 0)
	var rises []float64
	for i := range h.leaders {
		for label := range int32(len(h.leaders[i].shifts)) {
			rises = append(rises, a.rise(&h.leaders[i], label))
		}
	}
	leaders := float64(len(h.leaders))
	a.schedule = scheduleFor(rises, hotMoves*leaders, coldMoves*leaders)
	return a
}

// appendBase lists the cost of every label of a follower when its leaders have label 0.
func (a *leaderAnnealer) appendBase(v int32) {
	p, from := a.problem, len(a.base)
	for label := range a.Model.LabelCounts()[v] {
		a.base = append(a.base, p.UnaryCost(v, label))
	}
	costs := a.base[from:]
	for _, arc := range p.Arcs(v) {
		for label := range costs {
			costs[label] += p.ArcCost(arc, int32(label), 0)
		}
	}
	a.Spend(int64((1 + len(p.Arcs(v))) * len(costs)))
}

func (a *leaderAnnealer) anneal(start []int32, heat float64, sweeps int) {
	if start == nil {
		start = a.problem.RandomLabels(a.Rng)
	}
	a.reset(start)
	a.change, a.lowest = 0, math.Inf(1)
	schedule := heated(a.schedule, heat)
	cooling := (sweeps + 3) / 4
	for sweep := range cooling {
		a.sweep(schedule.At(float64(sweep) / float64(cooling)))
	}
	const descents = 4
	for range descents {
		a.sweep(0)
	}
	a.walk(sweeps-cooling, schedule.Hot)
	a.reset(a.best)
	for f, v := range a.followers {
		a.labels[v] = a.podiums[f].firstAt - a.rowAt[f]
	}
	a.Report(a.labels)
}

// reset sums the rows anew, so that rounding does not build up.
func (a *leaderAnnealer) reset(labels []int32) {
	a.labels, a.rows = append(a.labels[:0], labels...), append(a.rows[:0], a.base...)
	for i := range a.leaders {
		l := &a.leaders[i]
		for j, shift := range l.shifts[labels[l.variable]] {
			a.rows[l.places[j].at] += shift
		}
		a.work += 2 * len(l.places)
	}
	for f := range a.followers {
		a.rank(int32(f))
	}
}

func (a *leaderAnnealer) rank(f int32) {
	p := podium{a.rowAt[f], a.rowAt[f], math.Inf(1), math.Inf(1)}
	for i, cost := range a.rows[a.rowAt[f]:a.rowAt[f+1]] {
		if cost < p.second {
			p.offer(a.rowAt[f]+int32(i), cost)
		}
	}
	a.podiums[f] = p
	a.work += 30 + int(a.rowAt[f+1]-a.rowAt[f])
}

func (a *leaderAnnealer) sweep(temperature float64) {
	for i := range a.leaders {
		l := &a.leaders[i]
		count := int32(len(l.shifts))
		if count == 1 {
			continue
		}
		label := (a.labels[l.variable] + 1 + a.Rng.Int32N(count-1)) % count
		if rise := a.rise(l, label); rise < temperature*a.Rng.ExpFloat64() {
			if rise > 0 {
				a.keepIfBest()
			}
			a.move(l, label)
			a.change += rise
		}
		a.spend()
	}
	a.keepIfBest()
}

// walk makes steps of tabu search, each of which costs a sweep. To replace one leader by another takes a steep move first,
// which a cold sweep never makes. When the walk has long gained nothing, a hot sweep sends it elsewhere.
func (a *leaderAnnealer) walk(steps int, hot float64) {
	const mostIdle, leastBan, banSpread, kickHeat = 30, 2, 6, 2
	bannedUntil, idle, lowest := make([]int, len(a.leaders)), 0, a.change
	for step := range steps {
		chosen, label, least := -1, int32(0), math.Inf(1)
		for i := range a.leaders {
			l := &a.leaders[i]
			for other := range int32(len(l.shifts)) {
				if other == a.labels[l.variable] || bannedUntil[i] > step {
					continue
				}
				if rise := a.rise(l, other); rise < least {
					chosen, label, least = i, other, rise
				}
			}
			a.spend()
		}
		if chosen >= 0 {
			a.move(&a.leaders[chosen], label)
			a.change += least
			a.keepIfBest()
			bannedUntil[chosen] = step + leastBan + a.Rng.IntN(banSpread)
		}
		idle++
		if a.change < lowest {
			idle, lowest = 0, a.change
		} else if idle > mostIdle {
			a.sweep(kickHeat * hot)
			idle, lowest = 0, a.change
		}
	}
}

func (a *leaderAnnealer) spend() {
	a.Spend(int64(a.work + 20))
	a.work = 0
}

func (a *leaderAnnealer) keepIfBest() {
	if a.change < a.lowest {
		a.lowest, a.best = a.change, append(a.best[:0], a.labels...)
		a.work += len(a.labels) / 8
	}
}

// rise returns what the energy gains if a leader takes a label, and the followers their best.
func (a *leaderAnnealer) rise(l *leader, label int32) float64 {
	p, old := a.problem, a.labels[l.variable]
	rise := p.UnaryCost(l.variable, label) - p.UnaryCost(l.variable, old)
	for _, arc := range l.peers {
		rise += p.ArcCost(arc, label, a.labels[arc.To]) - p.ArcCost(arc, old, a.labels[arc.To])
	}
	before, after := l.shifts[old], l.shifts[label]
	for i := 0; i < len(l.places); {
		at := l.places[i]
		best := &a.podiums[at.follower]
		least := best.first
		if at.run > 1 {
			least = a.leastOutside(l.places[i:][:at.run])
		} else if at.at == best.firstAt {
			least = best.second
		}
		for end := i + int(at.run); i < end; i++ {
			if cost := a.rows[l.places[i].at] + (after[i] - before[i]); cost < least {
				least = cost
			}
		}
		rise += least - best.first
	}
	a.work += 4*len(l.places) + 5*len(l.peers)
	return rise
}

// leastOutside returns the least cost of a follower's labels but for these.
func (a *leaderAnnealer) leastOutside(places []place) float64 {
	f := places[0].follower
	isOutside := func(at int32) bool { return !slices.ContainsFunc(places, func(p place) bool { return p.at == at }) }
	switch best := &a.podiums[f]; {
	case isOutside(best.firstAt):
		return best.first
	case isOutside(best.secondAt):
		return best.second
	}
	least := math.Inf(1)
	for at := a.rowAt[f]; at < a.rowAt[f+1]; at++ {
		if a.rows[at] < least && isOutside(at) {
			least = a.rows[at]
		}
	}
	a.work += 4 * int(a.rowAt[f+1]-a.rowAt[f])
	return least
}

func (a *leaderAnnealer) move(l *leader, label int32) {
	before, after := l.shifts[a.labels[l.variable]], l.shifts[label]
	for i, at := range l.places {
		a.rows[at.at] += after[i] - before[i]
		if best := &a.podiums[at.follower]; at.at == best.firstAt || at.at == best.secondAt {
			a.rank(at.follower)
		} else {
			best.offer(at.at, a.rows[at.at])
		}
	}
	a.labels[l.variable] = label
	a.work += 6 * len(l.places)
}
