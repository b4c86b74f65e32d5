package spin

const (
	laneOnes = 1 | 1<<16 | 1<<32 | 1<<48
	// The generator is Knuth's for MMIX, with an increment of 1.
	randomFactor = 6364136223846793005
)

// portableSweep offers each variable a flip in every replica, by the rule of Metropolis, and returns the generator's state.
// It sums four lanes in a word: carries between them cancel, since each lane's total fits.
func portableSweep(cells []cell, labels []lanes, noise *noiseTable, heat uint16, random uint64) uint64 {
	const zero = 1 << 15
	for v := range labels {
		head := cells[0]
		arcs := cells[1 : 1+head.index]
		cells = cells[1+head.index:]
		a := uint64(int64(head.low)+zero) * laneOnes
		b, c, d := a, a, a
		for _, arc := range arcs {
			other, cost := &labels[arc.index], uint64(arc.low)
			a, b, c, d = a+cost*other[0], b+cost*other[1], c+cost*other[2], d+cost*other[3]
		}
		random = random*randomFactor + 1
		draws, gain := noise[random>>(64-noiseBits):][:Replicas], uint64(heat)*uint64(uint16(head.high))>>16
		for word, costs := range [...]uint64{a, b, c, d} {
			draw, own := draws[4*word:][:4], labels[v][word]
			even, odd := (uint64(draw[0])|uint64(draw[2])<<32)*gain, (uint64(draw[1])|uint64(draw[3])<<32)*gain
			const upper = 0xffff0000ffff0000
			thresholds := even&upper>>16 | odd&upper
			// Each lane of changes is the change in energy plus zero, and a flip is due unless that exceeds the threshold.
			changes := (costs ^ own*0xffff) + own
			const tops = zero * laneOnes
			due := ^changes | (thresholds | tops - changes&^tops)
			labels[v][word] = own ^ due&tops>>15
		}
	}
	return random
}
