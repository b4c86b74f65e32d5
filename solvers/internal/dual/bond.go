package dual

// The edges of a grid that have one offset, and how a message crosses them.
//
// The cost of an edge is a sum over the axes of the labels, up to a cap. A message crosses one axis after another, so each
// is a stage. A stage costs two operations a label if it is a ramp (Felzenszwalb and Huttenlocher, "Distance transforms of
// sampled functions"), and otherwise one for each entry of its table that is below the highest.

import (
	"math"
	"slices"
)

// Side is one of the two ways along a bond.
type Side int

// The sides.
const (
	Ahead Side = iota
	Behind
)

// Direction returns how the steps go on the way to a side.
func (s Side) Direction() int { return 1 - 2*int(s) }

// Bond is the edges with one offset.
type Bond struct {
	Offset
	Stages []Stage // whose axes make up the labels
	// Messages has, for each step and label, what a site last sent along the bond.
	Messages []Vector

	neighbours [2]neighbour
	edges      [2][]Vector
}

// Stage is the costs along one axis of the labels. For each edge it has two numbers, a weight and a cap. A ramp costs the
// weight times the distance, up to the cap. A table costs Weigh of the weight and its entry, and the cap is the most of that.
type Stage struct {
	Size, Stride int
	Table        *Costs  // nil for a ramp
	digits       []int16 // each label's place on the axis
}

// NewStage returns a stage among so many labels.
func NewStage(labels, size, stride int, table *Costs) Stage {
	s := Stage{Size: size, Stride: stride, Table: table, digits: make([]int16, labels)}
	for label := range s.digits {
		s.digits[label] = int16(label / stride % size)
	}
	return s
}

// Numbers returns how many an edge has: the cap on its whole cost, which is 0 where there is no edge, and then those of each stage.
func (b *Bond) Numbers() int { return 1 + 2*len(b.Stages) }

// Edges returns the numbers of the edges on one side of a step.
func (b *Bond) Edges(side Side, step int) []Vector {
	return b.edges[side][step*b.Numbers():][:b.Numbers()]
}

// IsRamp reports whether the bond is one ramp over all labels. Its edges cost min(number 1 · distance, number 0).
func (b *Bond) IsRamp() bool { return len(b.Stages) == 1 && b.Stages[0].Table == nil }

// Cost returns the cost of one lane's edge, given the labels of its earlier site and of its later one.
func (b *Bond) Cost(edges []Vector, lane int, earlier, later int32) int {
	lane &= Lanes - 1
	cost := 0
	for k := range b.Stages {
		s, weight := &b.Stages[k], int(edges[1+2*k][lane])
		from, to := int(s.digits[earlier]), int(s.digits[later])
		if s.Table != nil {
			cost += Weigh(weight, s.Table.values[from*s.Size+to])
		} else {
			cost += min(weight*max(from-to, to-from), int(edges[2+2*k][lane]))
		}
	}
	return min(cost, int(edges[0][lane]))
}

// cross turns the costs of a step's labels into the message to one side, and returns what it took off to make its least 0.
func (b *Bond) cross(costs, scratch, edges []Vector, to Side) int {
	for k := range b.Stages {
		s, numbers := &b.Stages[k], (*[2]Vector)(edges[1+2*k:])
		switch block := s.Size * s.Stride; {
		case s.Table != nil:
			for first := 0; first < len(costs); first += block {
				for line := first; line < first+s.Stride; line++ {
					s.Table.cross(costs[line:], scratch, s.Size, s.Stride, numbers, to)
				}
			}
		case s.Stride == 1:
			crossRamps(costs, numbers, s.Size, 1, len(costs)/s.Size, s.Size)
		default:
			for first := 0; first < len(costs); first += block {
				crossRamps(costs[first:], numbers, s.Size, s.Stride, s.Stride, 1)
			}
		}
	}
	return normalise(costs, &edges[0], foresight(len(edges), to))
}

// work returns about how many nanoseconds a message takes, for all lanes.
func (b *Bond) work(labels int) int {
	const perCall = 5
	work := 2*perCall + labels
	for _, s := range b.Stages {
		work += labels
		if s.Table != nil {
			work += labels / s.Size * (2*perCall + len(s.Table.taps[Ahead]) + s.Size*len(s.Table.band)/4)
		}
	}
	return work
}

const (
	// FullWeight is the weight that makes an entry of Costs a quarter of itself. So an entry may be four times LargestCap.
	FullWeight = 1 << 14
	// blockLabels is how many labels of a message are computed together.
	blockLabels = 4
)

// Weigh returns the cost of an entry of a table at a weight.
func Weigh(weight int, entry uint16) int { return weight * int(entry) >> 16 }

// Costs is a square table, whose rows are the labels of an edge's earlier site. For a message to each side, it lists the
// entries below the highest.
type Costs struct {
	values []uint16
	band   []uint32 // in place of the lists, if the table is one
	blocks [2][]block
	taps   [2][]tap
}

// block is some labels of a message, and the range of the labels that its taps read. The kernels know its layout, and a tap's.
type block struct{ firstTap, taps, lowest, highest int32 }

// tap is a label that a block reads, in bytes, with its entry for each label of the block, in both halves of a word.
type tap struct {
	source  int32
	entries [blockLabels]uint32
}

// NewCosts keeps the values, which are row-major.
func NewCosts(size int, values []uint16) *Costs {
	c, highest := &Costs{values: values}, slices.Max(values)
	c.band = bandOf(size, values, highest)
	if c.band != nil {
		return c
	}
	for side, strides := range [...][2]int{Ahead: {size, 1}, Behind: {1, size}} {
		for first := 0; first < size; first += blockLabels {
			b := block{firstTap: int32(len(c.taps[side])), lowest: math.MaxInt32, highest: -1}
			for source := range size {
				t, matters := tap{source: int32(source * vectorBytes)}, false
				for k := range t.entries {
					entry := values[source*strides[0]+min(first+k, size-1)*strides[1]]
					t.entries[k], matters = uint32(entry)<<16|uint32(entry), matters || entry < highest
				}
				if matters {
					c.taps[side] = append(c.taps[side], t)
					b.taps, b.lowest, b.highest = b.taps+1, min(b.lowest, int32(source)), int32(source)
				}
			}
			c.blocks[side] = append(c.blocks[side], b)
		}
		c.taps[side] = append(c.taps[side], tap{}) // so that there is a first
	}
	return c
}

// cross replaces one line of costs by the message over the table.
func (c *Costs) cross(costs, scratch []Vector, size, stride int, numbers *[2]Vector, to Side) {
	_ = costs[(size-1)*stride]
	if c.band != nil {
		c.crossBand(costs, scratch, size, stride, numbers)
		return
	}
	line := scratch[:size]
	if usesAVX2() {
		crossTableAVX2(&costs[0], &line[0], &numbers[0], &c.blocks[to][0].firstTap, &c.taps[to][0].source, len(line), stride*vectorBytes)
		return
	}
	c.crossPortably(costs, line, stride, numbers, to)
}

// loadLine copies a line of costs, and returns their least plus a cap.
func loadLine(line, costs []Vector, stride int, caps *Vector) Vector {
	for label := range line {
		line[label] = costs[label*stride]
	}
	ceiling := lowestOf(line)
	for lane, limit := range caps {
		ceiling[lane] = saturated(int(ceiling[lane]) + int(limit))
	}
	return ceiling
}

func (c *Costs) crossPortably(costs, line []Vector, stride int, numbers *[2]Vector, to Side) {
	ceiling := loadLine(line, costs, stride, &numbers[1])
	for label := range line {
		b, least := c.blocks[to][label/blockLabels], ceiling
		for _, t := range c.taps[to][b.firstTap:][:b.taps] {
			for lane, cost := range &line[t.source/vectorBytes] {
				least[lane] = min(least[lane], saturated(int(cost)+Weigh(int(numbers[0][lane]), uint16(t.entries[label%blockLabels]))))
			}
		}
		costs[label*stride] = least
	}
}
