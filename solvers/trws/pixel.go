package trws

import "github.com/quench-mrf/quench/solvers/internal/dual"

// pixel reads the whole costs of one variable of a grid.
type pixel struct {
	*dual.Strips
	step, lane int
}

func (l *level) pixel(v int32) pixel {
	step, lane := l.Locate(int(v)/l.width, int(v)%l.width)
	return pixel{l.Strips, step, lane}
}

// around returns the variables to the right, below, to the left and above. Where there is none, the edge has no costs.
func (l *level) around(v int32) [4]int32 {
	return [4]int32{v + 1, v + int32(l.width), v - 1, v - int32(l.width)}
}

func (p pixel) unary(label int32) int {
	return int(uint16(p.Unary[p.step*p.Labels+int(label)][p.lane]))
}

// edge returns the edge to one of the variables around.
func (p pixel) edge(side int) edge {
	e := &p.Ahead[p.step][side%2]
	if side >= 2 {
		e = &p.Behind[p.step][side%2]
	}
	return edge{int(e.Slope[p.lane]), int(e.Cap[p.lane])}
}

type edge struct{ slope, limit int }

func (e edge) cost(a, b int32) int { return min(e.slope*int(max(a-b, b-a)), e.limit) }
