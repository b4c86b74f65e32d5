package sumproduct

import "github.com/quench-mrf/quench/solvers/internal/tables"

// peel returns the order that takes a forest of factors apart from its leaves, which no order beats, or nil if the
// factors close a cycle. It takes linear time.
func peel(shape *tables.Network) []int32 {
	at := shape.Incidence()
	members := make([]int32, len(shape.Factors)) // how many variables each factor has left
	joins := make([]int32, len(shape.Counts))    // how many factors join each variable to another
	for f, factor := range shape.Factors {
		members[f] = int32(len(factor.Scope))
		if members[f] > 1 {
			for _, v := range factor.Scope {
				joins[v]++
			}
		}
	}
	sequence, queued := make([]int32, 0, len(joins)), make([]bool, len(joins))
	queueIfLeaf := func(v int32) {
		if joins[v] <= 1 && !queued[v] {
			sequence, queued[v] = append(sequence, v), true
		}
	}
	for v := range int32(len(joins)) {
		queueIfLeaf(v)
	}
	for i := 0; i < len(sequence); i++ {
		for _, f := range at[sequence[i]] {
			members[f]--
			if members[f] == 1 {
				for _, u := range shape.Factors[f].Scope {
					joins[u]--
					queueIfLeaf(u)
				}
			}
		}
	}
	if len(sequence) < len(joins) {
		return nil
	}
	return sequence
}
