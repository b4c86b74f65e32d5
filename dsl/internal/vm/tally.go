package vm

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const tallyLanes = 4

// Tally adds columns of costs, and their sizes, in several lanes at once. Like mrf.Sum, it carries what rounding loses.
// The zero value is 0.
type Tally struct{ total, lost, magnitude [tallyLanes]float64 }

// Add adds some numbers.
func (t *Tally) Add(numbers []float64) {
	whole := len(numbers) / tallyLanes * tallyLanes
	t.addFours(numbers[:whole])
	t.portableAdd(numbers[whole:])
}

func (t *Tally) portableAdd(numbers []float64) {
	for i, x := range numbers {
		lane := i % tallyLanes
		t.total[lane], t.lost[lane] = addCarrying(t.total[lane], t.lost[lane], numbers[i:i+1])
		t.magnitude[lane] += math.Abs(x)
	}
}

// Cost returns the sum so far.
func (t *Tally) Cost() (cost Cost) {
	for lane, total := range t.total {
		cost.Add(total)
		if !math.IsInf(total, 0) {
			cost.Add(t.lost[lane])
		}
		cost.Magnitude += t.magnitude[lane]
	}
	return cost
}

// Cost is the sum of some costs, and of their sizes, which sets the scale of its rounding.
type Cost struct {
	mrf.Sum
	Magnitude float64
}

// Join adds another sum, with what its rounding has lost.
func (c *Cost) Join(other Cost) {
	c.Sum.Join(other.Sum)
	c.Magnitude += other.Magnitude
}
