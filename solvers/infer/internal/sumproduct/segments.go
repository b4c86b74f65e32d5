package sumproduct

// Checkpoints (Zweig and Padmanabhan, "Exact alpha-beta computation in logarithmic space"). The tree is cut into segments,
// which take turns in one stretch of memory. Only the message of each one's last bucket is kept, and a pass down computes
// the others again. That costs a second pass up, and leaves about the square root of the messages in memory.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
)

// segment is some buckets in order. Each but the last sends its message to another of them.
type segment []int32

// cut chooses segments that have about so many entries at most. It returns for each
// bucket whether its message is kept, the entries of those, and the entries of the largest segment.
func (t *Tree) cut(most float64) (isKept []bool, kept, largest float64) {
	// A message that is so much smaller than those that it frees is kept at once, and so is one that is tiny.
	const bargain, tiny = 16, 1 << 8
	isKept, below := make([]bool, len(t.buckets)), make([]float64, len(t.buckets))
	for i := range t.buckets {
		b, size := &t.buckets[i], t.volume(t.buckets[i].separator)
		for _, table := range b.tables {
			if child := int(table) - len(t.Factors); child >= 0 && !isKept[child] {
				below[i] += below[child]
			}
		}
		largest = max(largest, below[i])
		if size <= tiny || below[i] > bargain*size || below[i]+size > most {
			isKept[i], kept = true, kept+size
		}
		below[i] += size
	}
	return isKept, kept, largest
}

// Checkpoint lets the tree compute messages twice, if that costs less than their memory or they would not fit in so many bytes.
// Then no labelings can be drawn from it.
func (t *Tree) Checkpoint(mostBytes float64) {
	const smallestWorthIt, tries = 1 << 25, 16 // bytes, and sizes of a segment
	all := 8 * t.entries
	if all < smallestWorthIt {
		return
	}
	least, best := all, 0.0
	for try := range tries {
		most := t.entries / math.Pow(math.Sqrt2, float64(2+try))
		if _, kept, largest := t.cut(most); 8*(kept+largest) < least {
			least, best = 8*(kept+largest), most
		}
	}
	extraWork := upShare * t.Work
	if least < all && (t.Bytes > mostBytes || extraWork*float64(t.Slices()) < byteWork*(all-least)) {
		t.isKept, _, _ = t.cut(best)
		t.Work, t.Bytes = t.Work+extraWork, t.Bytes-all+least
	}
}

// allocate lists the segments, and gives each message its memory.
func (t *Tree) allocate() {
	t.listSegments()
	size := func(i int32) int { return int(t.volume(t.buckets[i].separator)) }
	kept, largest, labels := 0, 0, 0
	for _, s := range t.segments {
		shared := 0
		for _, i := range s {
			shared, labels = shared+size(i), labels+int(t.free[t.buckets[i].variable])
		}
		kept, largest = kept+size(s[len(s)-1]), max(largest, shared-size(s[len(s)-1]))
	}
	storage, owns := buffer.Dense[float64](kept+largest), make([]float64, labels)
	take := func(from *[]float64, entries int) (taken []float64) {
		taken, *from = (*from)[:entries], (*from)[entries:]
		return taken
	}
	shared := take(&storage, largest)
	for _, s := range t.segments {
		rest := shared
		for k, i := range s {
			b := &t.buckets[i]
			b.own = take(&owns, int(t.free[b.variable]))
			if k < len(s)-1 {
				b.message.values = take(&rest, size(i))
			} else {
				b.message.values = take(&storage, size(i))
			}
		}
	}
}

// listSegments puts the segments in the order of their last buckets. With no checkpoints, each bucket is one.
func (t *Tree) listSegments() {
	last, sizes := make([]int32, len(t.buckets)), make([]int32, len(t.buckets))
	for i := int32(len(last)) - 1; i >= 0; i-- {
		if t.isKept == nil || t.isKept[i] {
			last[i] = i
		}
		sizes[last[i]]++
		for _, table := range t.buckets[i].tables {
			if child := int(table) - len(t.Factors); child >= 0 {
				last[child] = last[i]
			}
		}
	}
	storage, byLast := make([]int32, len(last)), make([]segment, len(last))
	for i, size := range sizes {
		byLast[i], storage = storage[:0:size], storage[size:]
	}
	for i := range int32(len(last)) {
		byLast[last[i]] = append(byLast[last[i]], i)
	}
	t.segments = slices.DeleteFunc(byLast, func(s segment) bool { return len(s) == 0 })
}

// recompute brings back a segment's inner messages, as the pass up left them.
func (t *Tree) recompute(s segment, pace Pace) (finished bool) {
	for k, i := range s {
		b := &t.buckets[i]
		t.convertChildren(b)
		if k == len(s)-1 {
			break
		}
		t.arrange(b)
		t.sumOut(b)
		if !pace(upShare * t.workOf(b)) {
			return false
		}
	}
	return true
}
