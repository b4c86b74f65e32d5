package dual

// A symmetric table that goes by the distance alone is a band. Both labels at one distance share an addition, and no list
// of taps is read, which halves the time of a message.

import "math"

// bandLabels is how many labels of a message are computed together.
const bandLabels = 8

// bandOf returns the entry for each distance from 1 to the last that is below the highest, in both halves of a word.
// It is nil unless the table is a band with a free diagonal, of enough labels to fill the blocks.
func bandOf(size int, values []uint16, highest uint16) (band []uint32) {
	if size < 2*bandLabels || values[0] != 0 {
		return nil
	}
	for a := range size {
		for b, value := range values[a*size:][:size] {
			if value != values[max(a-b, b-a)] {
				return nil
			}
		}
	}
	reach := size - 1
	for reach > 1 && values[reach] == highest {
		reach--
	}
	for _, entry := range values[1 : reach+1] {
		band = append(band, uint32(entry)<<16|uint32(entry))
	}
	return band
}

// bandScratch returns how many vectors crossBand needs for a line of so many labels.
func bandScratch(size int) int { return 3*size + bandLabels }

// crossBand replaces one line of costs by the message over the band.
func (c *Costs) crossBand(costs, scratch []Vector, size, stride int, numbers *[2]Vector) {
	reach := len(c.band)
	padded := scratch[:size+2*reach+bandLabels]
	if usesAVX2() {
		crossBandAVX2(&costs[0], &padded[0], &numbers[0], &c.band[0], reach, size, stride*vectorBytes)
		return
	}
	line := padded[:size]
	ceiling := loadLine(line, costs, stride, &numbers[1])
	for label := range line {
		for lane, least := range line[label] {
			for i, entry := range c.band {
				nearest := int16(math.MaxInt16)
				if label > i {
					nearest = line[label-i-1][lane]
				}
				if label+i+1 < size {
					nearest = min(nearest, line[label+i+1][lane])
				}
				least = min(least, saturated(int(nearest)+Weigh(int(numbers[0][lane]), uint16(entry))))
			}
			costs[label*stride][lane] = min(least, ceiling[lane])
		}
	}
}
