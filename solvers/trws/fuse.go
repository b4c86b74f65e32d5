package trws

// fuse merges the latest rounding into the labels, by crossover: each rounding is right in other places.
func (g *grid) fuse() {
	first := g.picked == nil
	if first {
		g.picked = make([]int32, len(g.labels))
	}
	differs := g.crossover.Begin(len(g.labels))
	for y := range g.rows() {
		step, lane := g.Locate(y, 0)
		for x := range g.width {
			v := y*g.width + x
			g.picked[v] = int32(g.Picks[step+x][lane])
			differs[v] = g.picked[v] != g.labels[v]
		}
	}
	if first {
		copy(g.labels, g.picked)
		return
	}
	g.crossover.Run(g.changeOfPick, func(region []int32, change float64) {
		if change <= 0 {
			for _, v := range region {
				g.labels[v] = g.picked[v]
			}
		}
	})
}

// changeOfPick returns a site's part of what the picks of its region would add to the energy. An edge within the
// region is seen from both ends, so all else counts twice.
func (g *grid) changeOfPick(v int32) float64 {
	p, old, picked := g.siteAt(v), g.labels[v], g.picked[v]
	change := 2 * (p.unary(picked) - p.unary(old))
	var e edge
	for way := range g.ways() {
		if !p.find(&e, way) {
			continue
		}
		u := e.to
		g.crossover.Reach(u)
		difference := e.cost(picked, g.picked[u]) - e.cost(old, g.labels[u])
		change += difference
		if g.picked[u] == g.labels[u] {
			change += difference
		}
	}
	return float64(change)
}
