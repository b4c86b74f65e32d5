package tabu

// Where costs span orders of magnitude, a long episode ends better in one place and worse in another, and is thrown away.
// A kick shakes a few connected variables, walks briefly, and keeps each region in which it has gained: as in Beuvin et
// al., "Iterated local search with partition crossover for computational protein design".

import "slices"

// A kick shakes up to so many variables, and ends after so many steps with no gain.
const kickVariables, kickIdle = 20, 20

// kickFor kicks for about so much work, if the model suits that, and reports whether the incumbent has improved.
func (s *walker) kickFor(work int64) (gained bool) {
	f := &s.focus
	if !f.whole || len(f.exchanges) > 0 || s.Model.IsBinary() || len(f.members) < 2*kickVariables {
		return false
	}
	for end := s.spent + work; s.spent < end; {
		gained = s.kick() || gained
	}
	return gained
}

func (s *walker) kick() bool {
	f := &s.focus
	f.choose(s)
	incumbent := s.score()
	f.remember(s, &f.incumbent)
	s.labels = append(s.labels[:0], s.state.Labels()...)
	s.growRegion(2 + s.Rng.IntN(kickVariables-1))
	for _, v := range s.region {
		s.move(v, s.Rng.Int32N(s.Model.LabelCounts()[v]))
	}
	best := s.walk(kickIdle)
	if incumbent.below(best, s.margin()) {
		f.restore(s, f.best)
		s.state.Cross(s.labels)
		best = s.score()
		f.remember(s, &f.best)
	}
	return s.keepBetter(incumbent, best)
}

// growRegion gathers up to so many variables, by random edges from a random one.
func (s *walker) growRegion(size int) {
	const triesPerVariable = 5
	s.region = append(s.region[:0], s.Rng.Int32N(int32(s.Model.NumVariables())))
	for tries := triesPerVariable * size; tries > 0 && len(s.region) < size; tries-- {
		arcs := s.problem.Arcs(s.region[s.Rng.IntN(len(s.region))])
		if len(arcs) == 0 {
			return
		}
		if next := arcs[s.Rng.IntN(len(arcs))].To; !slices.Contains(s.region, next) {
			s.region = append(s.region, next)
		}
		s.work += 25
	}
}
