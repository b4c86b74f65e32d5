// Package keys numbers the points of an integer grid of any dimension, in the order in which they are first seen.
//
// A point's key is the sum of its coordinates times a random stride for each axis, modulo 2^64. So a neighbour's key is one
// addition away. Among a million points, two share a key with a chance of about one in ten million.
package keys

import "math/bits"

// Stride returns what a step along an axis adds to a key. It is SplitMix64 (Steele, Lea and Flood) of the axis.
func Stride(axis int) uint64 {
	z := uint64(axis+1) * golden
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31 | 1
}

const golden = 0x9e3779b97f4a7c15

// Index is a hash table with linear probing, which is several times as fast as a map. The zero value is empty.
type Index struct {
	Keys  []uint64 // by number
	slots []int32  // a number plus 1, or 0
	shift uint
}

// slotsPerKey is the least that an index has, which keeps probes short.
const slotsPerKey = 3

// NewIndex returns an index that takes so many keys before it must grow.
func NewIndex(room int) Index {
	x := Index{Keys: make([]uint64, 0, room)}
	x.resize(1 << bits.Len(uint(slotsPerKey*room+1)))
	return x
}

// Find returns the number of a key, or -1.
func (x *Index) Find(key uint64) int32 {
	if x.slots == nil {
		return -1
	}
	return *x.slot(key) - 1
}

// Add returns the number of a key, which is the next one if the key is new.
func (x *Index) Add(key uint64) int32 {
	if slotsPerKey*len(x.Keys) >= len(x.slots) {
		const fewestSlots = 1 << 10
		x.resize(max(4*len(x.slots), fewestSlots))
	}
	slot := x.slot(key)
	if *slot == 0 {
		x.Keys = append(x.Keys, key)
		*slot = int32(len(x.Keys))
	}
	return *slot - 1
}

func (x *Index) slot(key uint64) *int32 {
	at := int(x.home(key))
	for x.slots[at] != 0 && x.Keys[x.slots[at]-1] != key {
		at = (at + 1) & (len(x.slots) - 1)
	}
	return &x.slots[at]
}

// home mixes the key, since those of a row of points would otherwise fall into a pattern.
func (x *Index) home(key uint64) uint64 { return (key ^ key>>32) * golden >> (x.shift & 63) }

func (x *Index) resize(slots int) {
	x.slots = make([]int32, slots)
	x.shift = uint(bits.LeadingZeros64(uint64(len(x.slots) - 1)))
	for number, key := range x.Keys {
		*x.slot(key) = int32(number + 1)
	}
}
