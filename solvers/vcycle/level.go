package vcycle

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/contract"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// maxEnumerated is the most labelings of two variables that are all tried.
const maxEnumerated = 1 << 12

// grouping decides how a level's variables follow those of the next.
type grouping interface {
	// group fills the level's rule so that it can express the first parent, if there is one.
	group(l *level, rng *rand.Rand, spend func(int64))
}

// level is one model of the hierarchy.
type level struct {
	model   *mrf.Model
	problem *local.Problem // shared by the coarse levels, so valid only after models.prepare
	parents []parent       // the best first; none on a cold start
	result  []int32        // after the work on this level
	rule    contract.Contraction
	seeds   []int32 // for each coarse variable, a member whose map is one to one
}

type parent struct {
	labels []int32
	energy float64
}

func byEnergy(a, b parent) int { return cmp.Compare(a.energy, b.energy) }

// current returns the best labeling, or nil.
func (l *level) current() []int32 {
	if len(l.parents) == 0 {
		return nil
	}
	return l.parents[0].labels
}

func (l *level) size() int64 { return int64(l.model.NumVariables() + 2*l.model.NumEdges()) }

// begin starts a new rule.
func (l *level) begin() {
	l.rule.Reset(l.model)
	l.seeds = l.seeds[:0]
}

// seed starts a group in which v keeps all its labels.
func (l *level) seed(v int32) {
	l.seeds = append(l.seeds, v)
	l.rule.Keep(v)
}

// restrict returns the coarse labeling that gives the seeds their labels, or label 0 where their maps lack them.
func (l *level) restrict(labels []int32, coarse *mrf.Model) []int32 {
	restricted := make([]int32, len(l.seeds))
	for group, v := range l.seeds {
		count := coarse.LabelCounts()[group]
		label := min(labels[v], count-1)
		if l.rule.Label(v, label) != labels[v] {
			for label = count - 1; label > 0 && l.rule.Label(v, label) != labels[v]; {
				label--
			}
		}
		restricted[group] = label
	}
	return restricted
}

// isTiny reports whether a model has one or two variables with few labels.
func isTiny(m *mrf.Model) bool {
	return m.NumVariables() <= 2 && m.MaxLabels()*m.MaxLabels() <= maxEnumerated
}

// enumerate returns an optimum of a tiny model.
func enumerate(m *mrf.Model) (best []int32) {
	counts := append(slices.Clone(m.LabelCounts()), 1, 1)
	best = make([]int32, m.NumVariables())
	least := m.Energy(best)
	for i := range counts[0] * counts[1] {
		labels := []int32{i % counts[0], i / counts[0]}[:len(best)]
		if energy := m.Energy(labels); energy < least {
			best, least = labels, energy
		}
	}
	return best
}
