package auto

// On an image, 16-bit messages gain so much faster than any other search that they run alone until they stall.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/trws"
)

// Trying the other searches takes time in proportion to the costs that the model lists. A run with no budget does without
// them if the gap, as a share of the costs' magnitude, is below this much for each cost, and below widestGap.
const gapPerCost, widestGap = 5e-10, 2e-3

// passMessagesFirst reports whether that ends the run. Otherwise the portfolio takes the search over.
func (t *traits) passMessagesFirst(run *search.Run) (ended bool) {
	messages := trws.Solver{}.NewSearch(t.Setup)
	t.messages = messages
	for run.Continues() {
		round := messages.Advance(run.Context())
		run.Step(round.Labels, round.Bound)
		if !round.Stalled && !round.Exhausted && trws.IsOnGrid(messages) {
			continue
		}
		energy, magnitude := t.Model.Score(run.Best())
		size := mrf.SizeOf(t.Model)
		isClose := energy-round.Bound <= min(gapPerCost*float64(size.Labels+size.TableEntries), widestGap)*magnitude
		if run.Continues() && (run.Budgeted() || !isClose || magnitude > math.MaxFloat64) {
			run.Note("trws ran first")
			return false
		}
		break
	}
	run.Note("%s, so trws ran", image)
	return true
}
