package linear

// Dynamic programming for a program with one row, over a core that expands (Pisinger, "A minimal algorithm for the 0-1
// knapsack problem"). It starts from the keys of the relaxation, and takes the variables in the order of what it costs to change them.
//
// Invariant: the states are all the changes to the variables so far that may still lead below the limit, less those that
// another beats in both activity and cost. With whole amounts there is at most one for each activity.

import (
	"cmp"
	"math"
	"slices"
)

// mostChanges limits the record of the states to 64 MB.
const mostChanges = 1 << 23

type knapsackState struct {
	activity, cost float64
	excess         float64 // the sum of its literals' prices above their keys'
	change         int32   // its latest, or -1
}

// change is a literal that replaces a key, after an earlier change.
type change struct{ literal, after int32 }

type knapsack struct {
	*root
	excess, amounts []float64
	start           []int32
	states, next    []knapsackState
	changes         []change
}

// solveKnapsack reports whether it has found all that the goal wants. It gives up where the states grow too many.
func solveKnapsack(p *program, g *goal) bool {
	r := &root{tree: newTree(p, g)}
	if r.solve(100, math.Inf(1)) != solved {
		return false
	}
	r.bound = r.simplex.bound(r.prices)
	k := knapsack{root: r, excess: r.excess(), amounts: make([]float64, len(p.costs))}
	literals, amounts := p.Row(0)
	for i, literal := range literals {
		// Real amounts would need the model's word on every state that rounding puts near the limit.
		const finest = 1 << 30
		if amounts[i]*finest != math.Floor(amounts[i]*finest) {
			return false
		}
		k.amounts[literal] = amounts[i]
	}
	first := knapsackState{cost: p.constant, change: -1}
	leastChange, order := make([]float64, p.variables()), make([]int32, p.variables())
	for v := range p.variables() {
		own := k.excess[p.first[v]:p.first[v+1]]
		key := p.first[v] + int32(slices.Index(own, 0))
		k.start, order[v], leastChange[v] = append(k.start, key), v, math.Inf(1)
		first.activity, first.cost = first.activity+k.amounts[key], first.cost+p.costs[key]
		for i, extra := range own {
			if p.first[v]+int32(i) != key {
				leastChange[v] = min(leastChange[v], extra)
			}
		}
	}
	slices.SortStableFunc(order, func(u, v int32) int { return cmp.Compare(leastChange[u], leastChange[v]) })
	k.states = []knapsackState{first}
	k.reportBest()
	for _, v := range order {
		k.states = slices.DeleteFunc(k.states, func(s knapsackState) bool { return k.bound+s.excess+leastChange[v] > k.limit() })
		if len(k.states) == 0 || len(k.changes) > mostChanges {
			break
		}
		k.expand(v)
		k.reportBest()
	}
	return len(k.changes) <= mostChanges
}

// expand adds the states in which a variable changes. The states stay sorted by activity.
func (k *knapsack) expand(v int32) {
	key, before, limit := k.start[v], slices.Clone(k.states), k.limit()
	for literal := k.first[v]; literal < k.first[v+1]; literal++ {
		if literal == key {
			continue
		}
		k.spend(int64(10 * (len(before) + len(k.states))))
		rest := k.states
		k.next = k.next[:0]
		for _, s := range before {
			s.activity, s.cost, s.excess = s.activity+k.amounts[literal]-k.amounts[key], s.cost+k.costs[literal]-k.costs[key], s.excess+k.excess[literal]
			if k.bound+s.excess > limit {
				continue
			}
			for ; len(rest) > 0 && rest[0].activity <= s.activity; rest = rest[1:] {
				k.keep(rest[0])
			}
			if k.keep(s) {
				k.changes = append(k.changes, change{literal, s.change})
				k.next[len(k.next)-1].change = int32(len(k.changes) - 1)
			}
		}
		for _, s := range rest {
			k.keep(s)
		}
		k.states, k.next = k.next, k.states
	}
}

// keep appends a state of no less activity than the others, unless one of them beats it. It drops those that it beats.
func (k *knapsack) keep(s knapsackState) bool {
	lessIsSafe, moreIsSafe := math.IsInf(k.Low[0], -1), math.IsInf(k.High[0], 1)
	for len(k.next) > 0 {
		last := k.next[len(k.next)-1]
		isLevel := last.activity == s.activity
		if last.cost <= s.cost && (isLevel || lessIsSafe) {
			return false
		}
		if last.cost < s.cost || !isLevel && !moreIsSafe {
			break
		}
		k.next = k.next[:len(k.next)-1]
	}
	k.next = append(k.next, s)
	return true
}

func (k *knapsack) reportBest() {
	best := knapsackState{cost: math.Inf(1)}
	for _, s := range k.states {
		if s.cost < best.cost && k.violation(0, s.activity) == 0 {
			best = s
		}
	}
	// The cost is a plain sum, so the model scores whatever comes near the limit.
	if limit := k.limit(); math.IsInf(best.cost, 1) || best.cost > limit+1e-10*math.Abs(limit) || best.cost >= k.c.Energy() {
		return
	}
	literals := slices.Clone(k.start)
	for at := best.change; at >= 0; at = k.changes[at].after {
		literals[k.owner[k.changes[at].literal]] = k.changes[at].literal
	}
	k.c.Report(k.labeling(literals))
}
