package treesearch

import (
	"math"
	"math/rand/v2"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/tables"
)

// This file solves networks of small width: by elimination where the tables fit in memory, and otherwise by a
// search that smaller tables bound.

const (
	// mostEntries bounds the messages of an elimination, to 256 MB.
	mostEntries = 1 << 25
	// hopeless is the size of exact elimination beyond which smaller tables bound too little.
	hopeless = 1 << 62
	// growth is how much larger each attempt's tables are than the last's.
	growth = 8
)

// SolveByBuckets reaches the goal or shows that nothing does. It reports false if the network is too wide for it.
func SolveByBuckets(n *tables.Network, goal tables.Goal, rng *rand.Rand, meter *search.Meter) bool {
	return n.SolveParts(goal, func(part tables.Part, goal tables.Goal) bool {
		return solveConnected(part.Network, goal, rng, meter)
	})
}

// solveConnected tries ever larger tables. Each attempt spends a like amount on the order, the tables and the search.
func solveConnected(n *tables.Network, goal tables.Goal, rng *rand.Rand, meter *search.Meter) bool {
	order := FindOrder(n, hopeless, rng, meter)
	if math.IsInf(order.Entries, 1) {
		return false
	}
	for limit, last := 1<<8, false; !last; limit *= growth {
		e := plan(n, order.Sequence, limit, meter)
		if !e.exact && order.Entries <= e.work && tablesFit(order.Entries) {
			e = plan(n, order.Sequence, math.MaxInt, meter)
		}
		for ; !tablesFit(e.entries) && limit > 1; last = true {
			limit /= 2
			e = plan(n, order.Sequence, limit, meter)
		}
		e.fill(meter)
		goal.Found(e.decode())
		if goal.Raise(e.bound); e.exact || e.bound >= goal.Limit {
			return true
		}
		work := int64(3 * e.work)
		if last {
			work = math.MaxInt64 / 2
		}
		if e.search(goal, work, meter) {
			return true
		}
		for end := meter.Spent() + int64(e.work); meter.Spent() < end; {
			if other := LeastFill(n, order.Entries, 1+2*rng.Float64(), rng, meter); other.Entries < order.Entries {
				order = other
			}
		}
	}
	return false
}
