package dual

// Where a bound creeps, the messages move the same way in every iteration. Carrying them further that way, as in
// Nesterov's method, takes far fewer iterations. It starts afresh whenever the bound falls (O'Donoghue and Candès,
// "Adaptive restart for accelerated gradient schemes").

import (
	"context"
	"math"
)

const mostPush = 0.95

// momentum remembers the last iteration.
type momentum struct {
	previous []float64 // the costs, of which only the messages count
	reached  float64
	streak   int
}

// Extrapolate may come between a backward sweep and a forward one, and returns its effort. Until that forward sweep
// ends, the graph has no bound, and no limit may rule labels out.
func (g *Graph) Extrapolate(ctx context.Context, threads int) int {
	if g.previous == nil {
		g.previous = make([]float64, len(g.costs))
	} else if g.Bound() > g.reached {
		g.streak++
	} else {
		g.streak = 0
	}
	g.reached = g.Bound()
	push := min(float64(g.streak)/float64(g.streak+1), mostPush)
	// A step far above the bound, on a label that costs 1e18, would spread and swallow the small costs of the optimum.
	longest := 10 * math.Abs(g.reached)
	return g.visitAll(ctx, true, threads, func(w *worker, v int32) {
		if g.fixed[v] >= 0 {
			return
		}
		links, unary := g.linksOf(v), g.unary(v)
		for i := range links {
			if _, ahead := g.sides(&links[i], v, true); !ahead {
				continue
			}
			message, previous := g.message(v, i), g.previous[int(g.at[v])+(i+1)*len(unary):][:len(unary)]
			for label, cost := range message[:len(unary)] {
				if step := push * (cost - previous[label]); math.Abs(step) < longest {
					message[label], unary[label] = cost+step, unary[label]-step
				}
				previous[label] = cost
			}
			w.work += 4 + len(unary)
		}
	})
}
