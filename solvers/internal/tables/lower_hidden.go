package tables

import (
	"github.com/quench-mrf/quench/internal/vec"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func (p *Lowering) planBins(c *mrf.Clique, bins []*bin, methods []method) {
	var lined []*bin
	for i, b := range bins {
		switch methods[i] {
		case leftOut:
			p.Bounded = false
		case asConstant:
			least := b.least
			p.writes = append(p.writes, func(w *writer) { w.AddConstant(least) })
		case asChain:
			p.planChain(c, b)
		case asLines:
			lined = append(lined, b)
		}
	}
	if takeTurns(lined) {
		p.planLines(c, lined)
		return
	}
	for _, b := range lined {
		p.planLines(c, []*bin{b})
	}
}

// planLines adds a hidden variable that gives one of the bins a later line, or with its last label none of them.
// The first lines are unary costs, and the later ones are written as their difference from those.
func (p *Lowering) planLines(c *mrf.Clique, bins []*bin) {
	type choice struct {
		bin int32
		line
	}
	var choices []choice
	firstSlopes, base := map[int32]float64{}, 0.0
	for _, b := range bins {
		first := b.lines[0]
		firstSlopes[b.index], base = first.slope, base+first.base
		for _, l := range b.lines[1:] {
			choices = append(choices, choice{b.index, line{base: l.base - first.base, slope: l.slope - first.slope}})
		}
	}
	choices = append(choices, choice{bin: -1})
	hidden := p.hide(len(choices))
	positions := contributors(bins)
	for _, position := range positions {
		p.Entries += len(choices) * int(p.counts[c.Members[position]])
	}
	p.writes = append(p.writes, func(w *writer) {
		w.AddConstant(base)
		for i, option := range choices {
			w.Unary(hidden)[i] = option.base
		}
		tables := map[[2]int32]int32{} // by label map and label count
		unscaled := mrf.Clique{Maps: c.Maps}
		for _, position := range positions {
			v := c.Members[position]
			count, scale := p.counts[v], 1.0
			key := [2]int32{-1, count}
			if c.Maps != nil {
				key[0] = c.Maps[position]
			}
			if c.Scales != nil {
				scale = c.Scales[position]
			}
			for label := range count {
				bin, amount := p.model.Contribution(c, position, label)
				w.Unary(v)[label] += firstSlopes[bin] * amount
			}
			if _, ok := tables[key]; !ok {
				values := make([]float64, len(choices)*int(count))
				for i := range int32(len(values)) {
					if bin, amount := p.model.Contribution(&unscaled, position, i%count); bin == choices[i/count].bin {
						values[i] = choices[i/count].slope * amount
					}
				}
				tables[key] = w.AdoptTable(int32(len(choices)), count, values)
			}
			w.AddEdge(hidden, v, tables[key], scale)
			w.meter.Spend(50 + 20*int(count))
		}
	})
}

// contributors returns the positions of the members that can add to any of the bins, in order.
func contributors(bins []*bin) (positions []int) {
	for _, b := range bins {
		for _, s := range b.spans {
			positions = append(positions, int(s.position))
		}
	}
	return vec.Distinct(positions)
}

// planChain adds a hidden variable for the sum before each member, and for the whole sum, which pays the curve.
func (p *Lowering) planChain(c *mrf.Clique, b *bin) {
	sums, lows := []int32{p.hide(1)}, []float64{0}
	low, high := 0.0, 0.0
	for _, s := range b.spans {
		low, high = min(low+s.low, b.cap()), min(high+s.high, b.cap())
		sums, lows = append(sums, p.hide(int(high-low+1))), append(lows, low)
	}
	p.Entries += int(b.chainEntries())
	p.writes = append(p.writes, func(w *writer) {
		for i, s := range b.spans {
			before, after := int(p.counts[sums[i]]), int(p.counts[sums[i+1]])
			values := forbidden(before * int(s.labels) * after)
			for row := range before * int(s.labels) {
				sum := lows[i] + float64(row/int(s.labels))
				if bin, amount := p.model.Contribution(c, int(s.position), int32(row)%s.labels); bin == b.index {
					sum += amount
				}
				values[row*after+int(min(sum, b.cap())-lows[i+1])] = 0
			}
			w.AddFactor([]int32{sums[i], c.Members[s.position], sums[i+1]}, values)
			w.meter.Spend(200 + 3*len(values))
		}
		costs := w.Unary(sums[len(sums)-1])
		for state := range costs {
			costs[state] = b.at(b.offset + low + float64(state))
		}
	})
}
