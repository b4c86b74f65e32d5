package moves

import "github.com/quench-mrf/quench/solvers/mrf"

// pricer looks up the costs of arcs for one thread. A formula is slow on one entry and fast on hundreds, so costs are
// first asked for, and then read in the same order.
type pricer struct {
	tables   []mrf.Table
	formulas []*mrf.Formula
	costs    []float64
	pending  []pendingCosts // for each formula
	arcs     []Arc
	computed int // entries since the last takeWork
}

type pendingCosts struct {
	query  mrf.Query
	places []int32 // among the costs
}

func newPricer(m *mrf.Model) pricer {
	return pricer{tables: m.Stored().Tables(), formulas: m.Formulas(), pending: make([]pendingCosts, len(m.Formulas()))}
}

// ask asks for the cost of an arc of a variable with the label own, when the other end has the label other.
func (p *pricer) ask(arc *Arc, own, other int32) {
	if arc.FromV {
		own, other = other, own
	}
	if !arc.IsComputed {
		p.costs = append(p.costs, arc.Weight*p.tables[arc.Table].At(own, other))
		return
	}
	if own != other || !p.formulas[arc.Table].AgreeingIsFree {
		pending := &p.pending[arc.Table]
		pending.query.Ask(arc.Edge, own, other)
		pending.places = append(pending.places, int32(len(p.costs)))
	}
	p.costs = append(p.costs, 0)
}

// isFull reports whether it is time for an answer.
func (p *pricer) isFull() bool { return len(p.costs) >= 2*mrf.QuerySize }

// answer returns the costs that were asked for. They are valid until the next question.
func (p *pricer) answer() []float64 {
	costs := p.costs
	for i := range p.pending {
		pending := &p.pending[i]
		for j, cost := range pending.query.Answer(p.formulas[i]) {
			costs[pending.places[j]] = cost
		}
		p.computed += len(pending.places)
		pending.places = pending.places[:0]
	}
	p.costs = costs[:0]
	return costs
}

// takeWork returns the work that formulas have done since the last call.
func (p *pricer) takeWork() int64 {
	const entryWork = 25
	work := entryWork * int64(p.computed)
	p.computed = 0
	return work
}
