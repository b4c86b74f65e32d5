package vcycle

// What the groupings of one labeling share: each group is a star, whose members follow its seed along an edge.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/internal/contract"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// maxDenseLabels is the most labels for which a Potts edge is looked at entry by entry.
const maxDenseLabels = 64

// stars builds a level's rule.
type stars struct {
	*level
	isSeed []bool
	labels []int32
	// onlyCopies says that members must take the very label of their seed, since other maps would fill memory with tables.
	onlyCopies bool
}

func (s *stars) reset(l *level) {
	l.begin()
	s.level, s.isSeed = l, make([]bool, l.model.NumVariables())
	s.onlyCopies = sharingMatters(l.model)
}

// sharingMatters reports whether a table for each edge would take far more memory than the model does, or over
// a quarter of what is left.
// The limit is lower where tables compare labels, since copies are then nearly as good as other maps.
func sharingMatters(m *mrf.Model) bool {
	entries, limit := 0, 1<<27
	for _, table := range m.Edges().Table {
		entries += len(m.Tables()[table].Values)
	}
	if sharesLabels(m) {
		limit = 1 << 22
	}
	isLarge := entries > max(limit, m.Bytes()) || !mrf.Affords(m, 4*8*entries)
	return isLarge && !m.IsBinary()
}

func (s *stars) isFree(v int32) bool { return s.rule.Groups()[v] == contract.Fixed }

// canLead reports whether v is a seed, or may become one.
func (s *stars) canLead(v int32) bool { return s.isSeed[v] || s.isFree(v) }

func (s *stars) join(member, seed int32, labels contract.Map) {
	if !s.isSeed[seed] {
		s.seed(seed)
		s.isSeed[seed] = true
	}
	s.rule.Follow(member, s.rule.Groups()[seed], labels)
}

// mayCopy reports whether v can simply take the label of u without losing the current labeling.
func (s *stars) mayCopy(v, u int32) bool {
	counts, current := s.model.LabelCounts(), s.current()
	return counts[v] == counts[u] && (current == nil || current[v] == current[u])
}

func (s *stars) joinAsCopy(member, seed int32) {
	s.join(member, seed, s.rule.Identity(s.model.LabelCounts()[member]))
}

// joinAtBest makes v follow the other end of an arc. For each label of that seed, it takes the cheapest label by the arc's
// table, whose rows are the seed's labels, and its own costs: equation 3. The current labels stay together: equation 6.
func (s *stars) joinAtBest(v int32, arc local.Arc, table, own []float64) {
	s.labels = s.labels[:0]
	for from := 0; from < len(table); from += len(own) {
		best, least := 0, math.Inf(1)
		for label, cost := range table[from:][:len(own)] {
			cost += own[label]
			if cost < least {
				best, least = label, cost
			}
		}
		s.labels = append(s.labels, int32(best))
	}
	if current := s.current(); current != nil {
		s.labels[current[arc.To]] = current[v]
	}
	s.join(v, arc.To, s.rule.Map(s.labels))
}

// arcTable returns the costs of an arc of v, in the given memory where that suffices.
func arcTable(p *local.Problem, v int32, arc local.Arc, table []float64) []float64 {
	counts := p.Model().LabelCounts()
	table = buffer.Resized(table, int(counts[v])*int(counts[arc.To]))
	p.ArcCosts(arc, table)
	return table
}

// onlyCompares reports whether all that can be said of an arc is whether its ends had better be equal.
func onlyCompares(p *local.Problem, v int32, arc local.Arc) bool {
	counts := p.Model().LabelCounts()
	widest := max(counts[v], counts[arc.To])
	if !p.Model().Tables()[p.ArcTable(arc)].IsPotts() || widest <= 2 {
		return false
	}
	if widest > maxDenseLabels || p.IsSparse(v) {
		return true
	}
	return p.Model().HasFlatUnary(v) && p.Model().HasFlatUnary(arc.To)
}

// finish pairs what is left along cliques, and leaves the rest alone. A variable with no other in its terms takes its best label.
func (s *stars) finish() {
	cliqueLinks(s.model, func(u, v int32) {
		if s.isFree(u) && s.isFree(v) && s.mayCopy(v, u) {
			s.joinAsCopy(v, u)
		}
	})
	for v := range int32(len(s.isSeed)) {
		switch costs := s.model.Unary(v); {
		case !s.isFree(v):
		case len(s.problem.Arcs(v))+len(s.problem.Places(v)) > 0:
			s.seed(v)
		case s.model.HasUnary(v):
			s.rule.Fix(v, int32(slices.Index(costs, slices.Min(costs))))
		}
	}
}
