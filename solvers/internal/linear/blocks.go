package linear

// A row that forbids a whole block of a table is tighter than one for each of its lines. For "b starts after a ends", the blocks
// say that a starts late or b starts early, for each time: the precedence rows of Christofides, Alvarez-Valdes and Tamarit.

import (
	"math/big"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// forbiddenBlock is some labels of a table's shorter side, each of which forbids all of some labels of the other.
type forbiddenBlock struct{ labels, others []int32 }

// forbiddenBlocks returns blocks that cover a table's forbidden entries. Each is what one label forbids, with every label that
// forbids as much.
func forbiddenBlocks(t *mrf.Table) (blocks []forbiddenBlock) {
	const mostCompared = 512 // labels, since each is compared with each
	at, labels, others := t.At, t.Rows, t.Cols
	if t.Cols < t.Rows {
		labels, others = t.Cols, t.Rows
		at = transposedAt(t)
	}
	lines, sets := make([][]int32, labels), make([]big.Int, labels)
	for a := range labels {
		for b := range others {
			if isForbidden(at(a, b)) {
				lines[a] = append(lines[a], b)
				sets[a].SetBit(&sets[a], int(b), 1)
			}
		}
	}
	var missing big.Int
	for a, line := range lines {
		block := forbiddenBlock{labels: []int32{int32(a)}, others: line}
		for other := int32(0); other < labels && labels <= mostCompared && len(line) > 0; other++ {
			if int(other) != a && missing.AndNot(&sets[a], &sets[other]).Sign() == 0 {
				block.labels = append(block.labels, other)
			}
		}
		isRepeat := slices.ContainsFunc(block.labels, func(other int32) bool { return int(other) < a && len(lines[other]) == len(line) })
		if len(line) > 0 && !isRepeat {
			blocks = append(blocks, block)
		}
	}
	return blocks
}
