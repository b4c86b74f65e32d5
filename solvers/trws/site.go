package trws

import "github.com/quench-mrf/quench/solvers/internal/dual"

// site reads the whole costs of one site of a grid.
type site struct {
	*level
	number     int32
	step, lane int
}

func (l *level) siteAt(number int32) site {
	step, lane := l.Locate(int(uint32(number)/uint32(l.width)), int(uint32(number)%uint32(l.width)))
	return site{l, number, step, lane & (dual.Lanes - 1)}
}

func (s *site) unary(label int32) int {
	return int(uint16(s.Unary[s.step*s.Labels+int(label)][s.lane]))
}

// ways returns how many edges a site may have: one to each side on each bond.
func (l *level) ways() int { return 2 * len(l.Bonds) }

// edge is one of a site's edges.
type edge struct {
	bond    *dual.Bond
	numbers []dual.Vector
	lane    int
	side    dual.Side
	to      int32
	// slope is -1 unless the edge is one ramp, whose costs then need no call.
	slope, limit int
}

// find sets an edge to one of the site's ways, and reports whether it has any costs.
func (s *site) find(e *edge, way int) bool {
	e.bond, e.side, e.lane = &s.Bonds[way>>1], dual.Side(way&1), s.lane
	e.numbers = e.bond.Edges(e.side, s.step)
	e.to = s.number + int32(e.side.Direction()*(e.bond.Rows*s.width+e.bond.Columns))
	e.slope, e.limit = -1, int(e.numbers[0][s.lane])
	if e.bond.IsRamp() {
		e.slope = int(e.numbers[1][s.lane])
	}
	return e.limit != 0
}

func (e *edge) cost(mine, theirs int32) int {
	if e.slope >= 0 {
		return min(e.slope*int(max(mine-theirs, theirs-mine)), e.limit)
	}
	return e.stagedCost(mine, theirs)
}

func (e *edge) stagedCost(mine, theirs int32) int {
	if e.side == dual.Behind {
		mine, theirs = theirs, mine
	}
	return e.bond.Cost(e.numbers, e.lane, mine, theirs)
}
