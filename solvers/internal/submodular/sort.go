package submodular

import (
	"cmp"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
)

// Ranked is an index with the key that it is sorted by.
type Ranked struct {
	Key   float64
	Index int32
}

// Sorter sorts in memory that it reuses. The zero value is ready.
type Sorter struct {
	items, spare []Ranked
	ends, order  []int32
	crowded      [][]Ranked
}

// Order returns the positions of the keys, least key first. It is valid until the next call.
func (s *Sorter) Order(keys []float64) []int32 {
	s.items, s.order = buffer.Resized(s.items, len(keys)), buffer.Resized(s.order, len(keys))
	for i, key := range keys {
		s.items[i] = Ranked{key, int32(i)}
	}
	s.Sort(s.items)
	for k, item := range s.items {
		s.order[k] = item.Index
	}
	return s.order
}

// fewestDealt is the most items that are left to insertion sort.
const fewestDealt = 24

// Sort sorts items that come by rising index by rising key, and then index. It deals the items into buckets of equal width, which
// takes linear time on evenly spread keys. Buckets that outliers leave crowded are dealt again, and in the end compared.
func (s *Sorter) Sort(items []Ranked) {
	const mostRounds = 4
	s.crowded = append(s.crowded[:0], items)
	for round, done := 0, 0; done < len(s.crowded) && len(items) > fewestDealt; round++ {
		for end := len(s.crowded); done < end; done++ {
			if round < mostRounds {
				s.deal(s.crowded[done])
			} else {
				compareSort(s.crowded[done])
			}
		}
	}
	insertionSort(items)
}

// deal orders the items by bucket, and lists the crowded buckets.
func (s *Sorter) deal(items []Ranked) {
	least, most := items[0].Key, items[0].Key
	for _, item := range items {
		least, most = min(least, item.Key), max(most, item.Key)
	}
	perUnit := float64(len(items)-1) / (most - least)
	if !(0 < perUnit && perUnit < 1e300) {
		compareSort(items)
		return
	}
	s.spare, s.ends = append(s.spare[:0], items...), buffer.Resized(s.ends, len(items)+1)
	ends := s.ends
	clear(ends)
	for _, item := range items {
		ends[int((item.Key-least)*perUnit)+1]++
	}
	for k := range items {
		ends[k+1] += ends[k]
	}
	for _, item := range s.spare {
		end := &ends[int((item.Key-least)*perUnit)]
		items[*end] = item
		*end++
	}
	from := int32(0)
	for _, to := range ends {
		if to-from > fewestDealt {
			s.crowded = append(s.crowded, items[from:to])
		}
		from = to
	}
}

func compareSort(items []Ranked) {
	slices.SortFunc(items, func(a, b Ranked) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Index, b.Index)) })
}

func insertionSort(items []Ranked) {
	for i, item := range items {
		for ; i > 0 && items[i-1].Key > item.Key; i-- {
			items[i] = items[i-1]
		}
		items[i] = item
	}
}
