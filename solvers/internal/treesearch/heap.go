package treesearch

// heap holds variables by a key that can change, least first.
type heap struct {
	items []keyed
	place []int32 // each variable's index in items, plus 1
}

type keyed struct {
	key float64
	v   int32
}

// set adds v, or changes its key.
func (h *heap) set(v int32, key float64) {
	for int(v) >= len(h.place) {
		h.place = append(h.place, 0)
	}
	at := int(h.place[v]) - 1
	if at < 0 {
		at, h.items = len(h.items), append(h.items, keyed{})
	}
	h.settle(at, keyed{key, v})
}

func (h *heap) pop() int32 {
	v := h.items[0].v
	h.drop(v)
	return v
}

func (h *heap) drop(v int32) {
	at, last := int(h.place[v])-1, h.items[len(h.items)-1]
	h.items, h.place[v] = h.items[:len(h.items)-1], 0
	if at < len(h.items) {
		h.settle(at, last)
	}
}

// settle moves a hole up or down until the item fits it.
func (h *heap) settle(at int, item keyed) {
	for parent := (at - 1) / 2; at > 0 && item.key < h.items[parent].key; parent = (at - 1) / 2 {
		h.put(at, h.items[parent])
		at = parent
	}
	for child := 2*at + 1; child < len(h.items); child = 2*at + 1 {
		if child+1 < len(h.items) && h.items[child+1].key < h.items[child].key {
			child++
		}
		if item.key <= h.items[child].key {
			break
		}
		h.put(at, h.items[child])
		at = child
	}
	h.put(at, item)
}

func (h *heap) put(at int, item keyed) { h.items[at], h.place[item.v] = item, int32(at+1) }
