package linear

// One step of the dual simplex method: a direction for the multipliers, a search along it, and a change of basis.

import (
	"container/heap"
	"math"

	"gonum.org/v1/gonum/floats"
)

func dot(a, b []float64) float64                      { return floats.Dot(a, b) }
func addScaled(to []float64, by float64, a []float64) { floats.AddScaled(to, by, a) }
func scale(a []float64, by float64)                   { floats.Scale(by, a) }

// step is the memory of one step.
type step struct {
	direction  []float64 // of the multiplier of each tight row
	entering   tightRow  // a row whose multiplier starts to move; its side is 0 for none
	slopes     []float64 // of each literal's price
	touched    []int32   // the variables with a slope that is not 0
	isTouched  []bool
	leastPivot float64

	crossings crossings
	blocks    []crossing
	column    []float64
}

// crossing is where, along the direction, a literal becomes cheaper than its key, or a multiplier reaches 0.
type crossing struct {
	at, rate float64
	literal  int32 // or -1
	tight    int
}

type crossings []crossing

func (c crossings) Len() int           { return len(c) }
func (c crossings) Less(i, j int) bool { return c[i].at < c[j].at }
func (c crossings) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (c *crossings) Push(any)          { panic("a crossing only ever replaces the first") }
func (c *crossings) Pop() any {
	*c = (*c)[:len(*c)-1]
	return nil
}

// takeStep sets one fault right. It reports false if the bound rises without end, and leaves that direction in s.step.
func (s *simplex) takeStep(l leaving) bool {
	rise := s.aim(l)
	s.findSlopes()
	if l.extra >= 0 {
		literal := s.extras[l.extra]
		s.isExtra[literal] = false
		s.tied[s.owner[literal]]--
	}
	stop, found := s.search(rise)
	if !found {
		if l.extra >= 0 {
			s.isExtra[s.extras[l.extra]] = true
			s.tied[s.owner[s.extras[l.extra]]]++
		}
		return false
	}
	s.move(stop.at)
	var left int32 = -1
	if l.extra >= 0 {
		left = s.owner[s.extras[l.extra]]
	}
	if stop.literal >= 0 {
		s.enter(stop.literal, l)
	} else {
		s.loosen(stop.tight, l)
	}
	if left >= 0 {
		s.mendKey(left)
	}
	return true
}

// aim finds the direction that keeps all other ties, and returns how fast the bound rises along it.
func (s *simplex) aim(l leaving) float64 {
	t := &s.step
	t.entering = tightRow{}
	if l.extra >= 0 {
		weight := s.weights[l.extra]
		t.direction = append(t.direction[:0], s.line(l.extra)...)
		scale(t.direction, -math.Copysign(1, weight))
		return math.Abs(weight)
	}
	t.entering, t.direction = l.tightRow, append(t.direction[:0], make([]float64, len(s.tight))...)
	for i, literal := range s.extras {
		if amount := s.amountIn(l.row, literal) - s.amountIn(l.row, s.key[s.owner[literal]]); amount != 0 {
			addScaled(t.direction, -l.side*amount, s.line(i))
		}
	}
	return s.violation(l.row, s.activity[l.row])
}

func (s *simplex) amountIn(row, literal int32) float64 {
	for _, e := range s.columns.of(literal) {
		if e.row >= row {
			if e.row == row {
				return e.amount
			}
			break
		}
	}
	return 0
}

func (s *simplex) findSlopes() {
	t := &s.step
	for _, v := range t.touched {
		t.isTouched[v] = false
		clear(t.slopes[s.first[v]:s.first[v+1]])
	}
	t.touched = t.touched[:0]
	largest, work := math.Abs(t.entering.side), 0
	add := func(row int32, by float64) {
		literals, amounts := s.Row(row)
		for i, literal := range literals {
			t.slopes[literal] += by * amounts[i]
			if v := s.owner[literal]; !t.isTouched[v] {
				t.isTouched[v], t.touched = true, append(t.touched, v)
				work += 3 * int(s.first[v+1]-s.first[v])
			}
		}
		work += len(literals)
	}
	const dust, pivot = 1e-12, 1e-8
	for i, by := range t.direction {
		if math.Abs(by) > dust {
			add(s.tight[i].row, by)
			largest = max(largest, math.Abs(by))
		} else {
			t.direction[i] = 0
		}
	}
	if t.entering.side != 0 {
		add(t.entering.row, t.entering.side)
	}
	t.leastPivot = pivot * largest
	s.spend(int64(2*work + 20*len(s.tight)))
}

// firstCrossing returns the first literal of a variable to become cheaper than its key, from some place on.
func (s *simplex) firstCrossing(v int32, from float64) (first crossing, found bool) {
	t, key := &s.step, s.key[v]
	first.at = math.Inf(1)
	for literal := s.first[v]; literal < s.first[v+1]; literal++ {
		rate := t.slopes[key] - t.slopes[literal]
		if rate <= t.leastPivot || !s.allowed[literal] || s.isExtra[literal] {
			continue
		}
		at := max((s.prices[literal]-s.prices[key])/rate, from)
		if at < first.at || at == first.at && rate > first.rate {
			first, found = crossing{at: at, rate: rate, literal: literal}, true
		}
	}
	return first, found
}

// firstBlock returns the first crossing that a step cannot pass: in a variable with extras, or of a multiplier. Among those
// that are nearly first it takes the largest rate, which keeps the inverse accurate (Harris).
func (s *simplex) firstBlock() (first crossing, found bool) {
	t := &s.step
	for i, by := range t.direction {
		row := s.tight[i]
		if rate := -by * row.side; rate > t.leastPivot && s.High[row.row]-s.Low[row.row] > feasibility {
			t.blocks = append(t.blocks, crossing{at: max(s.multipliers[row.row]*row.side, 0) / rate, rate: rate, literal: -1, tight: i})
		}
	}
	reach, slack := math.Inf(1), 1e-14*s.scale
	for _, block := range t.blocks {
		reach = min(reach, block.at+slack/block.rate)
	}
	first.at = math.Inf(1)
	for _, block := range t.blocks {
		if block.at <= reach && block.rate > first.rate {
			first, found = block, true
		}
	}
	return first, found
}

// search goes along the direction, changing keys on the way, to where the bound stops rising.
func (s *simplex) search(rise float64) (stop crossing, found bool) {
	t := &s.step
	t.blocks, t.crossings = t.blocks[:0], t.crossings[:0]
	for _, v := range t.touched {
		if s.tied[v] > 0 || !s.allowed[s.key[v]] {
			if block, ok := s.firstCrossing(v, 0); ok {
				t.blocks = append(t.blocks, block)
			}
		}
	}
	block, isBlocked := s.firstBlock()
	for _, v := range t.touched {
		if s.tied[v] == 0 && s.allowed[s.key[v]] && s.domain[v] > 1 {
			if next, ok := s.firstCrossing(v, 0); ok && next.at < block.at {
				t.crossings = append(t.crossings, next)
			}
		}
	}
	heap.Init(&t.crossings)
	at := 0.0
	for len(t.crossings) > 0 {
		next := t.crossings[0]
		s.objective, at = s.objective+rise*(next.at-at), next.at
		if rise-next.rate <= feasibility {
			return next, true
		}
		rise -= next.rate
		v := s.owner[next.literal]
		s.setKey(v, next.literal)
		s.spend(100)
		if after, ok := s.firstCrossing(v, at); ok && after.at < block.at {
			t.crossings[0] = after
			heap.Fix(&t.crossings, 0)
		} else {
			heap.Pop(&t.crossings)
		}
	}
	if isBlocked {
		s.objective += rise * (block.at - at)
	}
	return block, isBlocked
}

func (s *simplex) move(distance float64) {
	t := &s.step
	for i, by := range t.direction {
		s.multipliers[s.tight[i].row] += distance * by
	}
	if t.entering.side != 0 {
		s.multipliers[t.entering.row] += distance * t.entering.side
	}
	for _, v := range t.touched {
		for literal := s.first[v]; literal < s.first[v+1]; literal++ {
			s.prices[literal] += distance * t.slopes[literal]
		}
	}
}

// enter makes a literal an extra, in place of the one that leaves or beside a new tight row.
func (s *simplex) enter(literal int32, l leaving) {
	t, v, k := &s.step, s.owner[literal], len(s.tight)
	t.column = append(t.column[:0], make([]float64, k)...)
	for sign, own := range signedPair(literal, s.key[v]) {
		for _, e := range s.columns.of(own) {
			if place := s.tightAt[e.row]; place >= 0 {
				for i := range t.column {
					t.column[i] += sign * e.amount * s.inverse[i*s.stride+int(place)]
				}
				s.spend(int64(2 * k))
			}
		}
	}
	s.isExtra[literal] = true
	s.tied[v]++
	if l.extra >= 0 {
		s.extras[l.extra] = literal
		scale(s.line(l.extra), 1/t.column[l.extra])
		s.eliminate(l.extra, t.column)
		return
	}
	// The new line is the direction, over the rate at which the literal's price falls along it.
	s.makeRoom()
	s.tightAt[l.row] = int32(k)
	s.extras, s.tight = append(s.extras, literal), append(s.tight, l.tightRow)
	for i := range k {
		s.line(i)[k] = 0
	}
	copy(s.line(k), append(t.direction, l.side))
	scale(s.line(k), 1/(t.slopes[literal]-t.slopes[s.key[v]]))
	s.eliminate(k, t.column)
}

// signedPair yields a literal with the sign 1, and its key with -1.
func signedPair(literal, key int32) func(yield func(float64, int32) bool) {
	return func(yield func(float64, int32) bool) { _ = yield(1, literal) && yield(-1, key) }
}

// eliminate subtracts multiples of one line from the others.
func (s *simplex) eliminate(pivot int, multiples []float64) {
	const dust = 1e-13
	lines := 0
	for i, by := range multiples {
		if i != pivot && math.Abs(by) > dust {
			addScaled(s.line(i), -by, s.line(pivot))
			lines++
		}
	}
	s.spend(int64(lines * (10 + len(s.tight)/3)))
}

func (s *simplex) makeRoom() {
	if k := len(s.tight); k == s.stride {
		grown := basis{tight: s.tight, stride: min(k+k/2+8, mostTight)}
		grown.inverse = make([]float64, grown.stride*grown.stride)
		for i := range k {
			copy(grown.line(i), s.line(i))
		}
		s.inverse, s.stride = grown.inverse, grown.stride
	}
}

// loosen takes a row whose multiplier has reached 0 out of the basis, with the extra that leaves or for the new tight row.
func (s *simplex) loosen(place int, l leaving) {
	t, old := &s.step, s.tight[place].row
	s.multipliers[old], s.tightAt[old] = 0, -1
	pivot := t.direction[place]
	for i := range s.extras {
		if line := s.line(i); line[place] != 0 && i != l.extra {
			by := line[place] / pivot
			addScaled(line, -by, t.direction)
			line[place] = -by * l.side
			s.spend(int64(10 + len(line)/3))
		}
	}
	if l.extra < 0 {
		s.tight[place], s.tightAt[l.row] = l.tightRow, int32(place)
		return
	}
	last := len(s.tight) - 1
	copy(s.line(l.extra), s.line(last))
	for i := range last {
		s.line(i)[place] = s.line(i)[last]
	}
	s.extras[l.extra], s.tight[place] = s.extras[last], s.tight[last]
	s.extras, s.tight = s.extras[:last], s.tight[:last]
	if place < last {
		s.tightAt[s.tight[place].row] = int32(place)
	}
}
