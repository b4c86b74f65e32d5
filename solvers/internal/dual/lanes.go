package dual

// The loops over a step's labels, for all lanes at once. Sums saturate, which can only lower a bound.

import "math"

// portable makes the loops below leave out the assembly. Only tests set it.
var portable bool

func usesAVX2() bool { return hasAVX2() && !portable }

// foresight returns how many bytes on the loops prefetch, in an array with so many vectors a step. A grid with many bonds
// reads more arrays at once than the processor follows by itself.
func foresight(vectors int, to Side) int {
	const leastBytes = 16 * vectorBytes
	return to.Direction() * (vectors*vectorBytes + leastBytes)
}

func saturated(x int) int16 { return int16(min(max(x, math.MinInt16), math.MaxInt16)) }

// receive sets received to the vectors that the neighbours of a step have in an array, and sum to base plus those, as unsigned.
func receive(sum, base, received, array []Vector, step int, n *neighbour, to Side) {
	count := len(sum)
	base, received = base[:count], received[:count]
	if usesAVX2() {
		near, far := n.bytes(count)
		receiveAVX2(&sum[0], &base[0], &received[0], &array[step*count], &n.leaving, near, far, count, foresight(count, to))
		return
	}
	for lane := range Lanes {
		from, fromLane := array[(step+n.near)*count:], lane+n.shift
		if n.leaving[lane] != 0 {
			from, fromLane = array[(step+n.far)*count:], lane+n.farShift
		}
		for i := range sum {
			x := from[i][fromLane&(Lanes-1)]
			received[i][lane], sum[i][lane] = x, int16(min(int(uint16(base[i][lane]))+int(uint16(x)), math.MaxUint16))
		}
	}
}

// share sets rest to a part of the belief, in 65536ths, and costs to the other part less what was received.
func share(costs, rest, belief, received []Vector, kept int) {
	rest, belief, received = rest[:len(costs)], belief[:len(costs)], received[:len(costs)]
	if usesAVX2() {
		shareAVX2(&costs[0], &rest[0], &belief[0], &received[0], kept, len(costs))
		return
	}
	for i := range costs {
		for lane, x := range belief[i] {
			left := int(uint16(x)) * kept >> 16
			rest[i][lane], costs[i][lane] = int16(left), saturated(int(uint16(x))-left)-received[i][lane]
		}
	}
}

// crossRamps replaces lines of costs by their messages over a ramp. Its labels lie a stride apart, and the lines a pitch.
func crossRamps(costs []Vector, numbers *[2]Vector, size, stride, lines, pitch int) {
	_ = costs[(size-1)*stride+(lines-1)*pitch]
	if usesAVX2() {
		crossRampsAVX2(&costs[0], &numbers[0], size, stride*vectorBytes, lines, pitch*vectorBytes)
		return
	}
	for line := range lines {
		for lane := range Lanes {
			slope, running, lowest := int(numbers[0][lane]), math.MaxInt16, math.MaxInt16
			for a := range size {
				cost := &costs[line*pitch+a*stride][lane]
				running, lowest = min(running+slope, int(*cost)), min(lowest, int(*cost))
				*cost = int16(running)
			}
			for a := size - 1; a >= 0; a-- {
				cost := &costs[line*pitch+a*stride][lane]
				running = min(running+slope, int(*cost))
				*cost = int16(min(running, lowest+int(numbers[1][lane])))
			}
		}
	}
}

func lowestOf(costs []Vector) Vector {
	lowest := costs[0]
	for i := range costs {
		for lane, cost := range &costs[i] {
			lowest[lane] = min(lowest[lane], cost)
		}
	}
	return lowest
}

// normalise takes each lane's least off its costs, limits them, and returns the sum of what it took off.
// Soon is how many bytes away the limits of a later step are.
func normalise(costs []Vector, limit *Vector, soon int) (total int) {
	if usesAVX2() {
		return normaliseAVX2(&costs[0], limit, len(costs), soon)
	}
	for lane, lowest := range lowestOf(costs) {
		for i := range costs {
			costs[i][lane] = min(saturated(int(costs[i][lane])-int(lowest)), limit[lane])
		}
		total += int(lowest)
	}
	return total
}

// allowOnly makes one label of each lane cost 0, and the others as much as can be.
func allowOnly(costs []Vector, labels *Vector) {
	if usesAVX2() {
		allowOnlyAVX2(&costs[0], labels, len(costs))
		return
	}
	for lane, label := range labels {
		for i := range costs {
			costs[i][lane] = math.MaxInt16
		}
		costs[label][lane] = 0
	}
}

// addRamp adds to unsigned costs those of a ramp from one label of each lane.
func addRamp(costs []Vector, labels *Vector, numbers *[2]Vector) {
	if usesAVX2() {
		addRampAVX2(&costs[0], labels, &numbers[0], len(costs))
		return
	}
	for i := range costs {
		for lane, label := range labels {
			cost := min(int(numbers[0][lane])*max(i-int(label), int(label)-i), int(numbers[1][lane]))
			costs[i][lane] = int16(min(int(uint16(costs[i][lane]))+cost, math.MaxUint16))
		}
	}
}

// cheapest finds each lane's first label of least cost, and that cost. Costs are unsigned.
func cheapest(best, lowest *Vector, costs []Vector) {
	if usesAVX2() {
		cheapestAVX2(best, lowest, &costs[0], len(costs))
		return
	}
	*best, *lowest = Vector{}, costs[0]
	for i := range costs {
		for lane, cost := range &costs[i] {
			if uint16(cost) < uint16(lowest[lane]) {
				best[lane], lowest[lane] = int16(i), cost
			}
		}
	}
}

// markWithin sets bit 2·lane of each mark where the unsigned cost is at most the limit.
func markWithin(marks []uint32, costs []Vector, limit *Vector) {
	marks = marks[:len(costs)]
	if usesAVX2() {
		markWithinAVX2(&marks[0], &costs[0], limit, len(costs))
		return
	}
	for i := range costs {
		marks[i] = 0
		for lane, cost := range &costs[i] {
			if uint16(cost) <= uint16(limit[lane]) {
				marks[i] |= 1 << (2 * lane)
			}
		}
	}
}
