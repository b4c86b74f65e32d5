package trws

// Each rounding is right in other places. The best labeling takes from the latest each connected region where the two
// differ and the latest costs less. No edge joins two such regions, so the choices are independent.

// fuse merges the picks into the labels.
func (g *grid) fuse() {
	first := g.picked == nil
	if first {
		g.picked = make([]int32, len(g.labels))
	}
	for y := range g.height {
		step, lane := g.Locate(y, 0)
		for x := range g.width {
			g.picked[y*g.width+x] = int32(g.Picks[step+x][lane])
		}
	}
	if first {
		copy(g.labels, g.picked)
	}
	for v, label := range g.picked {
		if label >= 0 && label != g.labels[v] && g.changeOfRegion(int32(v)) <= 0 {
			for _, u := range g.region {
				g.labels[u] = ^g.picked[u]
			}
		}
	}
}

// changeOfRegion finds the region of a pixel, marks its picks by their complement, and returns what they would add to the energy.
func (g *grid) changeOfRegion(start int32) (change int) {
	g.region, g.picked[start] = append(g.region[:0], start), ^g.picked[start]
	for i := 0; i < len(g.region); i++ {
		v := g.region[i]
		p, old, picked := g.pixel(v), g.labels[v], ^g.picked[v]
		change += 2 * (p.unary(picked) - p.unary(old))
		for side, u := range g.around(v) {
			e := p.edge(side)
			if e.limit == 0 {
				continue
			}
			theirs := max(g.picked[u], ^g.picked[u])
			difference := e.cost(picked, theirs) - e.cost(old, g.labels[u])
			// An edge within the region is seen from both ends, so all else counts twice.
			if change += difference; theirs == g.labels[u] {
				change += difference
			} else if g.picked[u] >= 0 {
				g.region, g.picked[u] = append(g.region, u), ^theirs
			}
		}
	}
	return change
}
