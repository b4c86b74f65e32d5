package moves

import (
	"context"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/binary"
)

const (
	partChoices = 1 << 12 // in one parallel job
	partsInWave = 16      // whose pairs are kept apart at a time
)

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
	if built && !s.cutInBox(choices, halted) && s.roof.Solve(&s.problem, s.Threads, halted) {
		s.roof.Fuse(s.bits)
		s.WasExact = s.roof.Open() == 0
		s.roof.Improve(s.bits, s.rng, halted)
	}
	s.Work += 20*int64(len(s.problem.Attracts)+len(s.problem.Repels)) + s.roof.TakeWork()
}

// movePart writes the terms of the choices from..to-1. An edge between two choices belongs to the part of its U.
type movePart struct {
	pricer
	from, to int32
	asked    []askedArc
	pairs    binary.Problem // with no unary costs
	charges  []charge       // on the choices of other parts
	work     int64
}

// askedArc is an arc whose costs are awaited: four if it leads to another choice, and else two.
type askedArc struct{ own, other int32 }

type charge struct {
	choice int32
	costs  [2]float64
}

// buildPairwise makes the problem of the move's unary and pairwise terms, unless it is halted.
func (s *State) buildPairwise(choices []Choice, halted func() bool) bool {
	problem := &s.problem
	problem.Reset(len(choices))
	if expected := len(choices) * s.Model.NumEdges() / max(s.Model.NumVariables(), 1); cap(problem.Attracts) <= expected {
		problem.Attracts = make([]binary.Pair, 0, expected+len(choices)/8+1)
	}
	for wave := 0; wave < len(choices); wave += partsInWave * partChoices {
		if halted() {
			return false
		}
		parts := s.parts(min((len(choices)-wave+partChoices-1)/partChoices, partsInWave))
		parallel.For(s.Threads, len(parts), func(_, i int) {
			from := wave + i*partChoices
			parts[i].from, parts[i].to = int32(from), int32(min(from+partChoices, len(choices)))
			s.buildPart(&parts[i], choices)
		})
		for i := range parts {
			p := &parts[i]
			problem.Attracts, problem.Repels = append(problem.Attracts, p.pairs.Attracts...), append(problem.Repels, p.pairs.Repels...)
			for _, c := range p.charges {
				problem.AddUnary(c.choice, c.costs[0], c.costs[1])
			}
			s.Work += p.work + p.takeWork()
		}
	}
	return true
}

// parts returns scratch memory for so many jobs.
func (s *State) parts(n int) []movePart {
	for len(s.scratch) < n {
		s.scratch = append(s.scratch, movePart{pricer: newPricer(s.Model)})
	}
	return s.scratch[:n]
}

func (s *State) buildPart(p *movePart, choices []Choice) {
	p.pairs.Reset(0)
	p.charges, p.work = p.charges[:0], 0
	for i := p.from; i < p.to; i++ {
		v, a0, a1 := choices[i].Variable, choices[i].Labels[0], choices[i].Labels[1]
		costs := s.Model.Unary(v)
		s.problem.AddUnary(i, s.Penalty.Soften(costs[a0]), s.Penalty.Soften(costs[a1]))
		p.arcs = s.Neighbours.AppendArcs(p.arcs[:0], v)
		for k := range p.arcs {
			arc := &p.arcs[k]
			switch j := s.node[arc.To]; {
			case j == outside:
				p.ask(arc, a0, s.Labels[arc.To])
				p.ask(arc, a1, s.Labels[arc.To])
				p.asked = append(p.asked, askedArc{i, j})
			case !arc.FromV:
				b0, b1 := choices[j].Labels[0], choices[j].Labels[1]
				p.ask(arc, a0, b0)
				p.ask(arc, a0, b1)
				p.ask(arc, a1, b0)
				p.ask(arc, a1, b1)
				p.asked = append(p.asked, askedArc{i, j})
			}
		}
		p.work += 30 + 6*int64(len(p.arcs))
		if p.isFull() || i == p.to-1 {
			s.addAsked(p)
		}
	}
}

func (s *State) addAsked(p *movePart) {
	costs := p.answer()
	for i, cost := range costs {
		costs[i] = s.Penalty.Soften(cost)
	}
	for _, arc := range p.asked {
		if arc.other == outside {
			s.problem.AddUnary(arc.own, costs[0], costs[1])
			costs = costs[2:]
			continue
		}
		term := binary.Split(costs[0], costs[1], costs[2], costs[3])
		costs = costs[4:]
		s.problem.AddUnary(arc.own, term.U[0], term.U[1])
		if p.from <= arc.other && arc.other < p.to {
			s.problem.AddUnary(arc.other, term.V[0], term.V[1])
		} else if term.V != [2]float64{} {
			p.charges = append(p.charges, charge{arc.other, term.V})
		}
		p.pairs.AddPair(arc.own, arc.other, &term)
	}
	p.asked = p.asked[:0]
}
