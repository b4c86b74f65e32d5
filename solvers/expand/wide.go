package expand

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// wideSearch serves a model whose labels were packed. A position means another label on each variable there, so the moves
// are made on the model that it came from.
type wideSearch struct {
	search.Search
	origin *mrf.Narrowing
}

func newWideSearch(origin *mrf.Narrowing, setup search.Setup, construct search.Constructor) *wideSearch {
	return &wideSearch{construct(search.NewSetup(origin.Wide, setup.Seed, setup.Threads)), origin}
}

// UseThreads implements search.Parallel.
func (w *wideSearch) UseThreads(threads int) { w.Search.(search.Parallel).UseThreads(threads) }

func (w *wideSearch) Offer(labels []int32, energy float64) {
	w.Search.Offer(w.origin.Widen(labels), energy)
}

func (w *wideSearch) Advance(ctx context.Context) search.Round {
	round := w.Search.Advance(ctx)
	if round.Labels != nil {
		round.Labels = w.origin.Project(round.Labels)
	}
	return round
}
