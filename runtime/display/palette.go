package display

// A label's colour depends on its set and not on the labeling, wherever the set is small enough for that. So it is the same
// in every variable and every result.

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"
)

const (
	smallSet  = 12  // of numbers; a larger one is more likely a quantity than a list of classes
	fewInUse  = 8   // so few labels of a large set are told apart best by colours of their own
	maxLegend = 100 // entries
)

// ShareColours makes variables that have the same large set of labels agree on their colours.
func ShareColours(labelings []Labeling) {
	var groups [][]*Labeling
	for i := range labelings {
		l := &labelings[i]
		if len(l.Labels) <= smallSet && l.Labels != nil || l.Vectors != nil {
			continue
		}
		group := slices.IndexFunc(groups, func(g []*Labeling) bool {
			return slices.Equal(g[0].Labels, l.Labels) && slices.Equal(g[0].Names, l.Names)
		})
		if group < 0 {
			group, groups = len(groups), append(groups, nil)
		}
		groups[group] = append(groups[group], l)
	}
	for _, group := range groups {
		if len(group) == 1 {
			continue
		}
		var shared []float64
		for _, l := range group {
			shared = append(shared, l.used()...)
		}
		shared = distinctValues(shared, nil)
		for _, l := range group {
			l.shared = shared
		}
	}
}

// scale colours the labels, and explains those that are used. Those of a graph are classes, however many they are.
func (l Labeling) scale(used []float64, classes bool) scale {
	coloured := used // the labels that get a colour of their own, in order
	if l.shared != nil {
		coloured = l.shared
	}
	set := l.set()
	switch {
	case len(set) > 0 && (len(set) <= smallSet || l.Names != nil && len(set) <= len(distinctColours)):
		coloured = slices.Sorted(slices.Values(set))
	case l.Names == nil && !classes && len(coloured) > fewInUse:
		return quantityScale(set, coloured)
	}
	colours := l.colours(coloured)
	s := scale{colour: func(value float64) color.NRGBA {
		if rank, found := slices.BinarySearch(coloured, value); found {
			return colours[rank]
		}
		return rgb(notFinite)
	}}
	for _, value := range used[:min(len(used), maxLegend)] {
		s.legend = append(s.legend, legendEntry(s.colour(value), l.label(value)))
	}
	if len(used) > maxLegend {
		s.legend = append(s.legend, phrase{text: fmt.Sprintf("and %d more", len(used)-maxLegend)})
	}
	return s
}

// quantityScale spans the whole set, unless the labels in use would then look alike. The levels of a photograph are grey.
func quantityScale(set, used []float64) scale {
	low, high := used[0], used[len(used)-1]
	first, last := extent(set)
	if len(set) > 0 && high-low >= (last-first)/3 {
		low, high = first, last
	}
	if first == 0 && last == 255 {
		return rampScale(greys, low, high)
	}
	return rampScale(viridis, low, high)
}

// colours gives a label that is named after a colour that colour, and each of the others one that is not like those.
func (l Labeling) colours(values []float64) []color.NRGBA {
	colours := make([]color.NRGBA, len(values))
	var taken []color.NRGBA
	for i, value := range values {
		if hex, ok := colourCalled(l.label(value)); ok {
			colours[i], taken = rgb(hex), append(taken, rgb(hex))
		}
	}
	next := 0
	for i := range colours {
		for colours[i].A == 0 {
			candidate := distinct(next)
			next++
			if !slices.ContainsFunc(taken, func(c color.NRGBA) bool { return alike(c, candidate) }) {
				colours[i] = candidate
			}
		}
	}
	return colours
}

func alike(a, b color.NRGBA) bool {
	const near = 70 // in RGB
	apart := func(x, y uint8) float64 { return float64(x) - float64(y) }
	return math.Hypot(math.Hypot(apart(a.R, b.R), apart(a.G, b.G)), apart(a.B, b.B)) < near
}

func colourCalled(name string) (hex uint32, found bool) {
	for _, colour := range [...]struct {
		name string
		hex  uint32
	}{
		{"red", 0xdc3232}, {"green", 0x2fa64a}, {"blue", 0x2f6fdc}, {"yellow", 0xf2d522}, {"orange", 0xee8a1d},
		{"purple", 0x7d2fa0}, {"violet", 0xa97be8}, {"pink", 0xf7a3c7}, {"brown", 0x8c562b}, {"cyan", 0x30d5e8},
		{"magenta", 0xdc32c8}, {"black", 0x111111}, {"white", 0xf4f4f4}, {"grey", 0x8a8a8a}, {"gray", 0x8a8a8a},
		{"gold", 0xd4a017}, {"silver", 0xc0c0c0}, {"teal", 0x148080}, {"navy", 0x1b2a75}, {"olive", 0x808019},
		{"lime", 0x8ee62e}, {"maroon", 0x7e1e1e}, {"indigo", 0x4b1e8c},
	} {
		if strings.EqualFold(name, colour.name) {
			return colour.hex, true
		}
	}
	return 0, false
}
