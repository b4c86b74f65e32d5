package linear

// Good labelings of a separable system, from small trees. The first two round the relaxation and dive along it. Each later one frees a
// neighbourhood of the best labeling: where it differs from the relaxation (Danna, Rothberg and Le Pape), where its prices are
// high, or along some rows. A neighbourhood grows while its tree is searched whole within a budget, and shrinks otherwise.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
)

// improvePatience is how many neighbourhoods in a row may gain nothing.
const improvePatience = 200

type improver struct {
	*root
	excess   []float64
	relaxed  []float64 // the weight of each literal in the relaxation
	sizes    [neighbourhoods]float64
	isFree   []bool
	free     []int32
	held     []int32 // the best labeling's literal of each variable
	treeWork int64
}

// The kinds of neighbourhood.
const (
	whereDifferent = iota
	alongRows
	withCheapChanges
	neighbourhoods
)

// Improve is the search that finds good labelings of a separable system by its relaxation.
func Improve(setup search.Setup) search.Search {
	return search.New(setup, improvePatience, func(c *search.Coroutine) {
		r := rootFor(c)
		if r == nil {
			c.Bound(c.Energy())
			return
		}
		const firstSize, leastTreeWork = 30, 500_000
		im := &improver{root: r, relaxed: r.relaxed(), isFree: make([]bool, r.variables()), treeWork: leastTreeWork}
		im.sizes = [neighbourhoods]float64{firstSize, firstSize, firstSize}
		im.excess = r.excess()
		im.round()
		needsDive := r.isSolved || math.IsInf(c.Energy(), 1)
		if needsDive && im.dive() {
			c.Bound(c.Energy())
			return
		}
		for attempt := 0; r.bound <= r.toBeat(); attempt++ {
			im.tryNeighbourhood(attempt % neighbourhoods)
			c.EndAttempt()
		}
		c.Bound(c.Energy())
	})
}

// round searches the literals that the relaxation uses, and a few more with the lowest prices (Berthold's RENS).
func (im *improver) round() {
	const fewMore = 12
	sorted, limit := slices.Sorted(slices.Values(im.excess)), 0.0
	if len(sorted) > 0 { // none is left where the constraints fix every variable
		limit = sorted[min(int(im.variables())+2*len(im.extras)+fewMore, len(sorted)-1)]
	}
	allowed := make([]bool, len(im.costs))
	for literal, excess := range im.excess {
		allowed[literal] = im.allowed[literal] && (excess < limit || im.relaxed[literal] > 0)
	}
	im.spend(30 * int64(len(sorted)))
	start := im.spent
	searchAll(im.restricted(allowed), im.goal, func() bool { return im.spent-start > im.treeWork })
}

// dive searches the root's own tree until it has a labeling, or another search has. It reports whether it searched it all.
func (im *improver) dive() bool {
	allowed, start := append([]bool(nil), im.allowed...), im.spent
	im.diving = true
	backtracked := false
	done := im.search(func() bool {
		backtracked = backtracked || im.depth < len(im.path)
		if im.spent-start > im.treeWork {
			start = im.spent
			im.c.EndAttempt()
		}
		return (backtracked || !im.isSolved) && !math.IsInf(im.c.Energy(), 1)
	})
	im.allowed, im.path = allowed, nil
	return done
}

func (im *improver) tryNeighbourhood(kind int) {
	best := im.c.Best()
	im.held, im.free = im.held[:0], im.free[:0]
	for literal := range int32(len(im.costs)) {
		if im.holds(best, literal) {
			im.held = append(im.held, literal)
		}
	}
	clear(im.isFree)
	size := int(min(im.sizes[kind], float64(im.variables())))
	allowed := im.within(im.excess, im.limit())
	im.choose(kind, size, allowed)
	for v, isFree := range im.isFree {
		// A literal that no better labeling has must change in any case.
		if !isFree && allowed[im.held[v]] {
			clear(allowed[im.first[v]:im.first[v+1]])
			allowed[im.held[v]] = true
		}
	}
	im.spend(6 * im.size())
	start, before := im.spent, im.c.Energy()
	budget := max(im.treeWork, 20*im.size())
	const growth = 1.15
	switch done := searchAll(im.restricted(allowed), im.goal, func() bool { return im.spent-start > budget }); {
	case im.c.Energy() < before:
	case done:
		im.sizes[kind] = min(im.sizes[kind]*growth, float64(im.variables()))
	default:
		im.sizes[kind] = max(im.sizes[kind]/growth, 2)
		im.treeWork += im.treeWork / 64 // what small trees can gain runs out
	}
}

func (im *improver) release(v int32) {
	if !im.isFree[v] {
		im.isFree[v], im.free = true, append(im.free, v)
	}
}

// choose frees about so many variables, of those that have a choice.
func (im *improver) choose(kind, size int, allowed []bool) {
	rng, n := im.c.Rng, int(im.variables())
	var choices, different []int32
	for literal, isAllowed := range allowed {
		v := im.owner[literal]
		if isAllowed && int32(literal) != im.held[v] {
			choices = append(choices, int32(literal))
		}
		if int32(literal) == im.held[v] && im.relaxed[literal] < 1-feasibility {
			different = append(different, v)
		}
	}
	const tries = 20 // for each variable, after which the rest are too hard to reach
	for try := 0; len(im.free) < size && try < tries*size && len(choices) > 0; try++ {
		literal := choices[rng.IntN(len(choices))]
		switch {
		case kind == whereDifferent && len(different) > 0 && try < 2*len(different):
			im.release(different[rng.IntN(len(different))])
		case kind == alongRows && len(im.free) > 0 && try < tries*size/2:
			im.releaseRow(im.free[rng.IntN(len(im.free))], size, allowed)
		default:
			// The cheapest of a few, and of more where few are wanted.
			for range min(n/size, 8) {
				if other := choices[rng.IntN(len(choices))]; im.excess[other] < im.excess[literal] {
					literal = other
				}
			}
			im.release(im.owner[literal])
		}
	}
}

// releaseRow frees some of the variables that share one of a variable's rows, most of all those that now add to it.
func (im *improver) releaseRow(v int32, size int, allowed []bool) {
	rng := im.c.Rng
	column := im.columns.of(im.first[v] + rng.Int32N(im.first[v+1]-im.first[v]))
	if len(column) == 0 {
		return
	}
	literals, _ := im.Row(column[rng.IntN(len(column))].row)
	start, quota := rng.IntN(len(literals)), min(len(im.free)+size/3+1, size)
	for i := 0; i < len(literals) && len(im.free) < quota; i++ {
		literal := literals[(start+i)%len(literals)]
		if u := im.owner[literal]; im.held[u] == literal || allowed[literal] && im.excess[literal] <= im.excess[im.held[u]]+im.scale*rng.ExpFloat64()/8 {
			im.release(u)
		}
	}
	im.spend(int64(4 * len(literals)))
}
