package binary

import (
	"math"
	"testing"

	"github.com/quench-mrf/quench/solvers/mrf"
)

func TestNormalFormKeepsEveryEntry(t *testing.T) {
	entries := []float64{0, -0.7, 0.1, 0.1 + 0.2, 0.3, 5, 1e18, 1e18 + 256, math.Inf(1)}
	n := len(entries)
	for i := range n * n * n * n {
		costs := []float64{entries[i%n], entries[i/n%n], entries[i/n/n%n], entries[i/n/n/n]}
		table := mrf.Table{Rows: 2, Cols: 2, Values: costs}
		lenient := SplitTable(&table, 1)
		if lenient.Repels && table.IsSubmodular(1) {
			t.Fatalf("%v is submodular, but repels", costs)
		}
		for _, term := range []Term{lenient, Split(costs[0], costs[1], costs[2], costs[3])} {
			for at, want := range costs {
				u, v := at/2, at%2
				got := term.U[u] + term.V[v]
				if (u == v) == term.Repels {
					got += [2]float64{term.Zero, term.One}[u]
				}
				if got != want && !(math.Abs(got/want-1) < 1e-14 || math.Abs(got-want) < 1e-14) {
					t.Fatalf("entry %d of %v comes back as %v from %+v", at, costs, got, term)
				}
			}
		}
	}
}
