package dual

import "math"

const (
	// Lanes is the number of rows in a strip.
	Lanes = 16
	// LargestCap keeps every sum of messages within 16 bits.
	LargestCap = 13000
	// LongestRun is the most steps of one call, which keeps their total within 32 bits.
	LongestRun = 1024
)

// Vector has a number for each row of a strip.
type Vector [Lanes]int16

// Edges holds, for each lane, an edge along the row and one along the column. Each costs min(Slope·distance, Cap).
// A slope is no more than its cap.
type Edges [2]struct{ Slope, Cap Vector }

// Strips is a 4-connected grid laid out for vector instructions. Each row of a strip lags one step behind the row
// above, so the pixels of a step do not touch, and taking steps in order visits every pixel after its upper and left
// neighbours. Places that hold no pixel have no costs. An empty strip comes first, and another last.
type Strips struct {
	Labels int
	Period int // steps in a strip
	Reach  int // a distance at which every edge costs its cap

	// Unary, read as unsigned, has a vector for each step and label. So do the messages that each pixel last sent along
	// its row and its column.
	Unary    []Vector
	Messages [2][]Vector
	// Ahead has each step's edges to the right and down, and Behind those to the left and up.
	Ahead, Behind []Edges
	Picks         []Vector
}

// NewStrips returns a grid with no costs.
func NewStrips(height, width, labels int) *Strips {
	s := &Strips{Labels: labels, Period: width + Lanes}
	steps := ((height+Lanes-1)/Lanes + 2) * s.Period
	s.Unary, s.Messages = make([]Vector, steps*labels), [2][]Vector{make([]Vector, steps*labels), make([]Vector, steps*labels)}
	s.Ahead, s.Behind, s.Picks = make([]Edges, steps), make([]Edges, steps), make([]Vector, steps)
	return s
}

// Locate returns the place of a pixel.
func (s *Strips) Locate(y, x int) (step, lane int) {
	return (y/Lanes+1)*s.Period + x + y%Lanes, y % Lanes
}

// vertical returns the place of the pixel below, for direction 1, or above, for -1.
func (s *Strips) vertical(step, lane, direction int) (int, int) {
	if next := lane + direction; uint(next) < Lanes {
		return step + direction, next
	}
	return step + direction*(s.Period-Lanes+1), Lanes - 1 - lane
}

// farBytes is how far the vector below lies for the last lane, in an array with this many vectors a step.
func (s *Strips) farBytes(vectors int) int { return 2*Lanes*vectors*(s.Period-Lanes+1) - 2*(Lanes-1) }

// Pass sends the messages of so many steps from the first on, in direction 1 or -1. Each pixel gives half of its belief
// to each edge ahead. It returns the sum of what was taken off the messages to make their least entries 0.
// Beliefs, read as unsigned, receives those of each step in turn if it has room for them all, and is otherwise scratch
// memory of one step.
func (s *Strips) Pass(first, steps, direction int, beliefs []Vector) int {
	edges, masks := s.Ahead, [2]Vector{{Lanes - 1: -1}, {0: -1}}
	if direction < 0 {
		edges, masks[0], masks[1] = s.Behind, masks[1], masks[0]
	}
	if !hasAVX2() {
		return s.pass(edges, first, steps, direction, beliefs)
	}
	at, stride := first*s.Labels, direction*2*Lanes*s.Labels
	rewind := 0
	if len(beliefs) < steps*s.Labels {
		rewind = -2 * Lanes * s.Labels
	}
	return passMessagesAVX2(&s.Unary[at][0], &s.Messages[0][at][0], &s.Messages[1][at][0], &edges[first][0].Slope[0], &masks[0][0],
		&beliefs[:s.Labels][0][0], s.Labels, steps, stride, stride+2*direction, direction*s.farBytes(s.Labels), direction*8*Lanes, rewind)
}

// incoming returns the messages that a pixel has from one direction, along its row and its column, and the lane of the latter.
func (s *Strips) incoming(step, lane, direction int) (across, down []Vector, downLane int) {
	other, downLane := s.vertical(step, lane, direction)
	return s.Messages[0][(step+direction)*s.Labels:][:s.Labels], s.Messages[1][other*s.Labels:][:s.Labels], downLane
}

func (s *Strips) pass(edges []Edges, first, steps, direction int, beliefs []Vector) (total int) {
	keep := len(beliefs) >= steps*s.Labels
	for step := first; step != first+steps*direction; step += direction {
		unary := s.Unary[step*s.Labels:][:s.Labels]
		outAcross, outDown := s.Messages[0][step*s.Labels:][:s.Labels], s.Messages[1][step*s.Labels:][:s.Labels]
		for lane := range Lanes {
			across, down, downLane := s.incoming(step, lane, direction)
			backAcross, backDown, backLane := s.incoming(step, lane, -direction)
			for a := range unary {
				aheadAcross, aheadDown := int(across[a][lane]), int(down[a][downLane%Lanes])
				belief := int(uint16(unary[a][lane])) + aheadAcross + aheadDown + int(backAcross[a][lane]) + int(backDown[a][backLane%Lanes])
				belief = min(belief, 2*math.MaxInt16)
				beliefs[a][lane] = int16(belief)
				outAcross[a][lane], outDown[a][lane] = int16(belief>>1-aheadAcross), int16(belief-belief>>1-aheadDown)
			}
			e := &edges[step]
			total += transform(outAcross, lane, int(e[0].Slope[lane]), int(e[0].Cap[lane]))
			total += transform(outDown, lane, int(e[1].Slope[lane]), int(e[1].Cap[lane]))
		}
		if keep {
			beliefs = beliefs[s.Labels:]
		}
	}
	return total
}

// transform turns one lane's costs into the message over an edge, and returns their least.
func transform(costs []Vector, lane, slope, limit int) int {
	lane &= Lanes - 1
	running, lowest := math.MaxInt16, math.MaxInt16
	for a := range costs {
		cost := int(costs[a][lane])
		running, lowest = min(running+slope, cost), min(lowest, cost)
		costs[a][lane] = int16(running)
	}
	for a := len(costs) - 1; a >= 0; a-- {
		running = min(running+slope, int(costs[a][lane]))
		costs[a][lane] = int16(min(running-lowest, limit))
	}
	return lowest
}

// Pick gives the pixels of so many steps their best labels, given the picks behind them and the messages from ahead.
// A pass in direction -1 must have come last.
func (s *Strips) Pick(first, steps int) {
	if !hasAVX2() {
		s.pick(first, steps)
		return
	}
	at, stride, masks := first*s.Labels, 2*Lanes*s.Labels, [2]Vector{{Lanes - 1: -1}, {0: -1}}
	pickLabelsAVX2(&s.Unary[at][0], &s.Messages[0][at][0], &s.Messages[1][at][0], &s.Behind[first][0].Slope[0], &masks[0][0],
		&s.Picks[first][0], s.Labels, steps, stride, stride+2, s.farBytes(s.Labels), s.farBytes(1), s.Reach)
}

func (s *Strips) pick(first, steps int) {
	for step := first; step < first+steps; step++ {
		unary := s.Unary[step*s.Labels:][:s.Labels]
		for lane := range Lanes {
			across, down, downLane := s.incoming(step, lane, 1)
			above, aboveLane := s.vertical(step, lane, -1)
			behind := [2]int{int(s.Picks[step-1][lane]), int(s.Picks[above][aboveLane])}
			best, lowest := 0, math.MaxUint16
			for a := range unary {
				cost := int(uint16(unary[a][lane])) + int(across[a][lane]) + int(down[a][downLane])
				for axis, other := range behind {
					e := &s.Behind[step][axis]
					cost += min(int(e.Slope[lane])*min(max(a-other, other-a), s.Reach), int(e.Cap[lane]))
				}
				if cost < lowest {
					best, lowest = a, cost
				}
			}
			s.Picks[step][lane] = int16(best)
		}
	}
}
