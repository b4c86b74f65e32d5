package linear

import "math"

// propagator rules out the literals that would break a row whatever the other variables do.
type propagator struct {
	*simplex
	queue    []int32
	isQueued []bool
}

func newPropagator(s *simplex) propagator {
	return propagator{simplex: s, isQueued: make([]bool, s.Len())}
}

// ruleOut forbids a literal, and reports false if that would leave its variable none.
func (p *propagator) ruleOut(literal int32) bool {
	v := p.owner[literal]
	if p.domain[v] == 1 {
		return false
	}
	p.forbid(literal)
	p.wake(literal)
	for other := p.first[v]; p.domain[v] == 1 && other < p.first[v+1]; other++ {
		if p.allowed[other] {
			p.wake(other)
		}
	}
	return true
}

// choose forbids all other literals of a variable.
func (p *propagator) choose(literal int32) {
	v := p.owner[literal]
	for other := p.first[v]; other < p.first[v+1]; other++ {
		if other != literal && p.allowed[other] {
			p.ruleOut(other)
		}
	}
}

func (p *propagator) wake(literal int32) {
	for _, e := range p.columns.of(literal) {
		p.enqueue(e.row)
	}
}

func (p *propagator) enqueue(row int32) {
	if !p.isQueued[row] {
		p.isQueued[row], p.queue = true, append(p.queue, row)
	}
}

// propagate looks at the rows that have changed until none rules out more. It reports false if one cannot hold.
func (p *propagator) propagate() bool {
	possible := true
	for next := 0; next < len(p.queue); next++ {
		row := p.queue[next]
		p.isQueued[row] = false
		possible = possible && p.tighten(row)
	}
	p.queue = p.queue[:0]
	return possible
}

// reach returns the least and the most that the variable of some entry can add to a row, and where its entries end.
func (p *propagator) reach(literals []int32, amounts []float64, from int) (least, most float64, to int) {
	v, listed := p.owner[literals[from]], int32(0)
	least, most = math.MaxFloat64, -math.MaxFloat64
	for to = from; to < len(literals) && literals[to] < p.first[v+1]; to++ {
		if amount := amounts[to]; p.allowed[literals[to]] {
			listed++
			if amount < least {
				least = amount
			}
			if amount > most {
				most = amount
			}
		}
	}
	if listed < p.domain[v] {
		if least > 0 {
			least = 0
		}
		if most < 0 {
			most = 0
		}
	}
	return least, most, to
}

func (p *propagator) tighten(row int32) bool {
	literals, amounts := p.Row(row)
	p.spend(int64(20 + 4*len(literals)))
	var least, most, widest float64
	for from := 0; from < len(literals); {
		low, high, to := p.reach(literals, amounts, from)
		least, most, from = least+low, most+high, to
		if high-low > widest {
			widest = high - low
		}
	}
	rounding := 2 * activityRounding * float64(len(literals)) // no amount is over 2
	above, below := p.High[row]-least+rounding, most-p.Low[row]+rounding
	if above < 0 || below < 0 {
		return false
	}
	for from := 0; from < len(literals) && widest > min(above, below); {
		low, high, to := p.reach(literals, amounts, from)
		if v := p.owner[literals[from]]; high-low > min(above, below) && !p.keepBetween(v, literals[from:to], amounts[from:to], high-below, low+above) {
			return false
		}
		from = to
	}
	return true
}

// keepBetween rules out the literals of a variable whose amounts in a row are outside a range.
func (p *propagator) keepBetween(v int32, literals []int32, amounts []float64, low, high float64) bool {
	for literal := p.first[v]; literal < p.first[v+1]; literal++ {
		amount := 0.0
		if len(literals) > 0 && literals[0] == literal {
			amount, literals, amounts = amounts[0], literals[1:], amounts[1:]
		}
		if p.allowed[literal] && (amount < low || amount > high) && !p.ruleOut(literal) {
			return false
		}
	}
	return true
}
