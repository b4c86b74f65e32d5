// Package moves holds what expand and swap share: a labeling that changes by binary moves, and the search
// that cycles through them (Boykov, Veksler and Zabih, "Fast approximate energy minimization via graph cuts").
//
// Invariant: a change is made only if it lowers the number of infinite terms, or keeps that and lowers the rest.
//
// No cost is ever truncated. A pairwise move is one cut if it is submodular, and otherwise gets roof duality and one round
// of Improve. A move that touches a clique is contracted to a binary model, which hybrid solves if it is submodular, and
// icm otherwise. While the labeling is infeasible, a penalty that outweighs all other costs stands in for +Inf.
package moves

import (
	"context"
	"math/rand/v2"

	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Change gives a variable a label.
type Change struct{ Variable, Label int32 }

// Choice lets a variable pick one of two labels, one of which it has. The move is a single cut if
// each edge between two choices is submodular in this order.
type Choice struct {
	Variable int32
	Labels   [2]int32
}

// State is a labeling and the means to move it.
type State struct {
	Model   *mrf.Model
	Labels  []int32
	Threads int
	Penalty binary.Penalty
	Work    int64 // about a nanosecond a unit
	Commits int   // how many moves have been made

	// Neighbours may be replaced by one that needs no list of edges.
	Neighbours Neighbours

	arcs    []Arc
	rng     *rand.Rand
	problem binary.Problem
	roof    binary.Roof
	node    []int32 // each variable's place among the choices or changes in hand, or outside
	bits    []int32
	changes []Change
	undo    []Change
	cliques *cliques // nil if the model has none
}

const outside = -1

func newState(m *mrf.Model, seed uint64, threads int) *State {
	s := &State{
		Model: m, Neighbours: listed{m}, Threads: threads, Penalty: binary.PenaltyOf(m),
		rng: rand.New(rand.NewPCG(seed, 0x30fe)), node: make([]int32, m.NumVariables()),
	}
	for v := range s.node {
		s.node[v] = outside
	}
	if m.NumCliques() > 0 {
		s.cliques = newCliques(m)
	}
	return s
}

// Choose makes the best combination of the choices that it finds, which is the best there is if the move is
// submodular. It returns the changes made, which are valid until the next move.
func (s *State) Choose(ctx context.Context, choices []Choice) []Change {
	s.bits = s.bits[:0]
	for _, choice := range choices {
		var bit int32
		if s.Labels[choice.Variable] == choice.Labels[1] {
			bit = 1
		}
		s.bits = append(s.bits, bit)
	}
	if s.inCliques(choices) {
		s.solveContracted(ctx, choices)
	} else {
		s.solvePairwise(ctx, choices)
	}
	s.changes = s.changes[:0]
	for i, choice := range choices {
		if label := choice.Labels[s.bits[i]]; label != s.Labels[choice.Variable] {
			s.changes = append(s.changes, Change{choice.Variable, label})
		}
	}
	if !s.Commit(s.changes) {
		return nil
	}
	return s.changes
}

// solvePairwise improves the bits by a cut, or where the move is not submodular by roof duality and Improve.
func (s *State) solvePairwise(ctx context.Context, choices []Choice) {
	for i, choice := range choices {
		s.node[choice.Variable] = int32(i)
	}
	halted := func() bool { return ctx.Err() != nil }
	built := s.buildPairwise(choices, halted)
	for _, choice := range choices {
		s.node[choice.Variable] = outside
	}
	if built && s.roof.Solve(&s.problem, s.Threads, halted) {
		s.roof.Fuse(s.bits)
		s.roof.Improve(s.bits, s.rng, halted)
	}
	s.Work += 20*int64(len(s.problem.Attracts)+len(s.problem.Repels)) + s.roof.TakeWork()
}

// buildPairwise makes the problem of the move's unary and pairwise terms, unless it is halted.
func (s *State) buildPairwise(choices []Choice, halted func() bool) bool {
	m, soften := s.Model, s.Penalty.Soften
	adjacency, edges, tables := m.Adjacency(), m.Edges(), m.Tables()
	s.problem.Reset(len(choices))
	for i, choice := range choices {
		if i%binary.PollEvery == 0 && halted() {
			return false
		}
		a0, a1 := choice.Labels[0], choice.Labels[1]
		costs, arcs := m.Unary(choice.Variable), adjacency.Of(choice.Variable)
		zero, one := soften(costs[a0]), soften(costs[a1])
		for _, arc := range arcs {
			j := s.node[arc.To]
			if j != outside && arc.FromV() {
				continue
			}
			t, weight := &tables[edges.Table[arc.Edge()]], edges.Weight[arc.Edge()]
			switch b := s.Labels[arc.To]; {
			case j != outside:
				b0, b1 := choices[j].Labels[0], choices[j].Labels[1]
				s.problem.AddTerm(int32(i), j, binary.Split(
					soften(weight*t.At(a0, b0)), soften(weight*t.At(a0, b1)), soften(weight*t.At(a1, b0)), soften(weight*t.At(a1, b1))))
			case arc.FromV():
				zero, one = zero+soften(weight*t.At(b, a0)), one+soften(weight*t.At(b, a1))
			default:
				zero, one = zero+soften(weight*t.At(a0, b)), one+soften(weight*t.At(a1, b))
			}
		}
		s.problem.AddUnary(int32(i), zero, one)
		s.Work += 30 + 6*int64(len(arcs))
	}
	return true
}
