// Package heap is what cells run for the standard package. That one is compiled, but does little besides calling a
// cell's methods, which is several times quicker from here. Both make the same calls, so ties fall the same way.
package heap

import "sort"

type Interface interface {
	sort.Interface
	Push(x any)
	Pop() any
}

func Init(h Interface) {
	size := h.Len()
	for node := size/2 - 1; node >= 0; node-- {
		sink(h, node, size)
	}
}

func Push(h Interface, x any) {
	h.Push(x)
	rise(h, h.Len()-1)
}

func Pop(h Interface) any {
	last := h.Len() - 1
	h.Swap(0, last)
	sink(h, 0, last)
	return h.Pop()
}

func Remove(h Interface, node int) any {
	if last := h.Len() - 1; node != last {
		h.Swap(node, last)
		settle(h, node, last)
	}
	return h.Pop()
}

func Fix(h Interface, node int) { settle(h, node, h.Len()) }

func settle(h Interface, node, size int) {
	if sink(h, node, size) == node {
		rise(h, node)
	}
}

func rise(h Interface, node int) {
	for node > 0 && h.Less(node, (node-1)/2) {
		h.Swap((node-1)/2, node)
		node = (node - 1) / 2
	}
}

// sink returns where the node ends.
func sink(h Interface, node, size int) int {
	for child := 2*node + 1; 0 <= child && child < size; child = 2*node + 1 {
		if child+1 < size && h.Less(child+1, child) {
			child++
		}
		if !h.Less(child, node) {
			break
		}
		h.Swap(node, child)
		node = child
	}
	return node
}
