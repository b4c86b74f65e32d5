package trws

// A grid starts from the messages of coarser grids, whose sites are blocks of 2 by 2 (Felzenszwalb and Huttenlocher,
// "Efficient belief propagation for early vision"). They carry news across flat regions at a fraction of the cost.
// They are only a start, so their costs need not be below the model's.

import (
	"context"
	"math/bits"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/dual"
)

const (
	// shortestSide is the side below which an image is not made coarser. A volume may be half that.
	shortestSide = 48
	// shallowest is the depth from which blocks span two slices. Fewer may be layers.
	shallowest = 16
	// farthestCoarse is the longest offset that a coarse grid keeps. Longer ones are those of a grid that wraps.
	farthestCoarse = 8
	// coarseIterations is how many a coarse level gets. More gain nothing.
	coarseIterations = 10
)

// slicesJoined returns how many slices a block spans.
func (l *level) slicesJoined() int {
	if l.depth >= shallowest {
		return 2
	}
	return 1
}

// startCoarsely gives each site the messages of its block, and returns the work. Coarse costs are scaled to match.
func (l *level) startCoarsely(ctx context.Context) (work int) {
	l.FindJoined()
	if min(l.height, l.width)*l.slicesJoined() < shortestSide {
		return 0
	}
	coarse := l.coarser(ctx)
	work = coarse.startCoarsely(ctx) + 2*coarseIterations*coarse.passWork() + l.sites()*l.Labels*(1+len(l.Bonds))
	for range coarseIterations {
		coarse.pass(ctx, dual.Ahead)
		coarse.pass(ctx, dual.Behind)
	}
	blockRows := make([]int, l.rows())
	for row := range blockRows {
		blockRows[row] = row/l.height/l.slicesJoined()*coarse.height + row%l.height/2
	}
	l.eachStrip(func(strip int) {
		for s := range l.sitesOf(ctx, strip) {
			if !l.Joined[s.step] {
				continue
			}
			blockStep, blockLane := coarse.Locate(blockRows[s.row], s.column/2)
			for k := range l.Bonds {
				copyLane(l.Line(l.Bonds[k].Messages, s.step), s.lane, coarse.Line(coarse.Bonds[k].Messages, blockStep), blockLane)
			}
		}
	})
	return work
}

func copyLane(to []dual.Vector, toLane int, from []dual.Vector, fromLane int) {
	for label := range from[:len(to)] {
		to[label][toLane&(dual.Lanes-1)] = from[label][fromLane&(dual.Lanes-1)]
	}
}

// corner is a site of a block, or a move from one block to another.
type corner struct{ z, y, x int }

func (l *level) coarser(ctx context.Context) *level {
	joined := l.slicesJoined()
	shape := box{(l.depth + joined - 1) / joined, (l.height + 1) / 2, (l.width + 1) / 2}
	var bonds []dual.Bond
	var moves []corner
	for _, b := range l.Bonds {
		limit := func(distance int) int { return min(max(distance, -farthestCoarse), farthestCoarse) }
		z := (b.Rows + l.height/2) / l.height
		move := corner{z, limit(b.Rows - z*l.height), limit(b.Columns)}
		moves = append(moves, move)
		bonds = append(bonds, dual.Bond{Offset: dual.Offset{Rows: z*shape.height + move.y, Columns: move.x}, Stages: b.Stages})
	}
	c := coarsening{fine: l, coarse: newLevel(shape, l.Labels, bonds, l.threads)}
	for i := range 4 * joined {
		c.corners = append(c.corners, corner{i / 4, i / 2 % 2, i % 2})
	}
	for _, move := range moves {
		c.faces = append(c.faces, c.face(move))
	}
	c.coarse.eachStrip(func(strip int) { c.fill(ctx, strip) })
	return c.coarse
}

// coarsening fills a coarse level from a fine one.
type coarsening struct {
	fine, coarse *level
	corners      []corner
	faces        [][]corner // for each bond, the corners whose edges lead to the block at its offset
}

func (c *coarsening) face(move corner) (face []corner) {
	leaves := func(at, by int) bool { return by == 0 || (at == 1) == (by > 0) }
	for _, at := range c.corners {
		if (len(c.corners) == 4 || leaves(at.z, move.z)) && leaves(at.y, move.y) && leaves(at.x, move.x) {
			face = append(face, at)
		}
	}
	return face
}

func (c *coarsening) fill(ctx context.Context, strip int) {
	fine, joined := c.fine, c.fine.slicesJoined()
	sums := make([]int32, fine.Labels)
	for s := range c.coarse.sitesOf(ctx, strip) {
		clear(sums)
		z, y := s.row/c.coarse.height*joined, s.row%c.coarse.height*2
		for _, at := range c.corners {
			if z+at.z < fine.depth && y+at.y < fine.height && 2*s.column+at.x < fine.width {
				step, lane := fine.Locate((z+at.z)*fine.height+y+at.y, 2*s.column+at.x)
				addLane(sums, fine.Line(fine.Unary, step), lane)
			}
		}
		unary, least := c.coarse.Line(c.coarse.Unary, s.step)[:len(sums)], slices.Min(sums)
		for label, cost := range sums {
			unary[label][s.lane&(dual.Lanes-1)] = int16(min((cost-least)>>joined, clip)) // twice the mean
		}
	}
	sums = make([]int32, c.coarse.width)
	for row := strip * dual.Lanes; row < min((strip+1)*dual.Lanes, c.coarse.rows()); row++ {
		for k := range fine.Bonds {
			c.averageEdges(k, row, sums)
		}
	}
}

func addLane(sums []int32, from []dual.Vector, lane int) {
	for label := range from[:len(sums)] {
		sums[label] += int32(uint16(from[label][lane&(dual.Lanes-1)]))
	}
}

// averageEdges fills the edges of a bond from a coarse row.
func (c *coarsening) averageEdges(k, row int, sums []int32) {
	fine, b := c.fine, &c.coarse.Bonds[k]
	first, end := max(-b.Columns, 0), c.coarse.width-max(b.Columns, 0)
	if row+b.Rows >= c.coarse.rows() {
		return
	}
	z, y := row/c.coarse.height*fine.slicesJoined(), row%c.coarse.height*2
	to := c.coarse.Edges(b, row, first)
	for number := range b.Numbers() {
		clear(sums)
		for _, at := range c.faces[k] {
			if z+at.z >= fine.depth || y+at.y >= fine.height {
				continue
			}
			from := fine.Edges(&fine.Bonds[k], (z+at.z)*fine.height+y+at.y, 0)
			for column := at.x; column < fine.width; column += 2 {
				sums[column/2] += int32(from.At(column, number))
			}
		}
		halvings := bits.Len(uint(len(c.faces[k]))) - 1 // a face has 1, 2 or 4 corners
		for column := first; column < end; column++ {
			to.Set(column-first, number, int16(sums[column]>>halvings))
		}
	}
}
