package tabu

import (
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/assignment"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	wholeVariables = 1200    // a model up to this size is one focus,
	wholeExchanges = 1 << 14 // unless it has more exchanges than this
	focusVariables = 128
)

// focus is the variables that an episode may move.
type focus struct {
	members   []int32
	slot      []int32 // by variable: its place among the members, or -1
	options   []option
	exchanges []exchange
	whole     bool
	clock     int // moves so far

	incumbent, best []int32 // labels of the members
}

// exchange is two members whose labels must differ.
type exchange struct {
	local.Pair
	firstSlot, secondSlot int32
}

// choose picks the focus of the next episode, and lifts every ban.
func (f *focus) choose(s *walker) {
	n := s.Model.NumVariables()
	if f.slot == nil {
		f.slot = slices.Repeat([]int32{-1}, n)
		f.whole = n <= wholeVariables && countDiffering(s.Model) <= wholeExchanges
	}
	if !f.whole || f.members == nil {
		size := min(n, focusVariables)
		if f.whole {
			size = n
		}
		f.grow(s, size)
		f.findExchanges(s)
	}
	f.options = slices.Grow(f.options[:0], len(f.members))[:len(f.members)]
	for i := range f.options {
		f.options[i] = option{bans: f.options[i].bans[:0]}
	}
	s.work += int64(100 + 10*len(f.members))
}

// grow gathers variables breadth first, from as many random roots as it takes.
func (f *focus) grow(s *walker, size int) {
	for _, v := range f.members {
		f.slot[v] = -1
	}
	f.members = f.members[:0]
	add := func(v int32) {
		if f.slot[v] < 0 && len(f.members) < size {
			f.slot[v], f.members = int32(len(f.members)), append(f.members, v)
		}
	}
	for head := 0; len(f.members) < size; {
		if head == len(f.members) {
			add(s.Rng.Int32N(int32(len(f.slot))))
			continue
		}
		arcs := s.problem.Arcs(f.members[head])
		for i, first := 0, s.Rng.IntN(len(arcs)+1); i < len(arcs) && len(f.members) < size; i++ {
			add(arcs[(first+i)%len(arcs)].To)
		}
		head++
	}
}

func (f *focus) findExchanges(s *walker) {
	f.exchanges = f.exchanges[:0]
	if !s.Model.HasInf() || s.Model.IsBinary() {
		return
	}
	edges, counts := s.Model.Edges(), s.Model.LabelCounts()
	found := map[int32]int{}
	for i, v := range f.members {
		clear(found)
		for _, arc := range s.Model.Adjacency().Of(v) {
			_, known := found[arc.To]
			if !known && f.slot[arc.To] > int32(i) && counts[arc.To] == counts[v] && assignment.MustDiffer(&s.Model.Tables()[edges.Table[arc.Edge()]]) {
				found[arc.To] = len(f.exchanges)
				f.exchanges = append(f.exchanges, exchange{s.problem.NewPair(v, arc.To), int32(i), f.slot[arc.To]})
			}
		}
		for _, arc := range s.problem.Arcs(v) {
			if at, ok := found[arc.To]; ok {
				f.exchanges[at].Arcs = append(f.exchanges[at].Arcs, arc)
			}
		}
		s.work += int64(40 * len(s.problem.Arcs(v)))
	}
}

func countDiffering(m *mrf.Model) int {
	count := 0
	for _, table := range m.Edges().Table {
		if assignment.MustDiffer(&m.Tables()[table]) {
			count++
		}
	}
	return count
}

// Exchanges reports whether the model has so many pairs that must differ that single moves would be stuck.
func Exchanges(m *mrf.Model) bool {
	return m.HasInf() && !m.IsBinary() && 4*countDiffering(m) >= m.NumVariables()*min(m.MaxLabels(), m.NumVariables())
}

func (f *focus) remember(s *walker, labels *[]int32) {
	*labels = (*labels)[:0]
	for _, v := range f.members {
		*labels = append(*labels, s.state.Labels()[v])
	}
	s.work += int64(len(f.members))
}

func (f *focus) restore(s *walker, labels []int32) {
	for i, v := range f.members {
		if labels[i] != s.state.Labels()[v] {
			s.move(v, labels[i])
		}
	}
}
