package emit

// A sum over all pairs that is not dense needs an edge for each. Where that cannot be, it is refused before the pairs are walked.

import (
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/sets"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// mostWalkedPairs takes about half a minute. Fewer may be walked for the few that pass a condition, as in a point cloud.
const mostWalkedPairs = 1 << 31

func (e *emitter) hasRoomForEdges(count float64) bool {
	return count <= mrf.MaxEdges && edgeBytes*count <= e.env.Memory
}

// refuseHugePairs raises an error if the pairs of a nest are too many to walk, or too many of them have a cost.
func (e *emitter) refuseHugePairs(nest ir.Nest, at int, body *ir.Node, reason notDense) {
	pairs := nest[at].Source.(sets.AllPairs)
	if weight, _ := e.factor(body); weight.Op == ir.Const && nest.IsRegular() {
		return // the edges' own check then needs no walk
	}
	if e.hasRoomForEdges(nest.Steps()) || nest.Steps() <= mostWalkedPairs && e.hasRoomForEdges(e.costlyBindings(nest, at, body)) {
		return
	}
	panic(grammar.Errorf(nil, "the %.3g pairs of %d sites are too many to list, and the term cannot stay implicit as a Gaussian: %s",
		float64(pairs.Len()), int(pairs), reason).WithHint("join only the sites that are near each other, as in pairs(x, radius = 5)"))
}

// costlyBindings estimates how many bindings pass the conditions and have a weight, from a sample of the pairs.
func (e *emitter) costlyBindings(nest ir.Nest, at int, body *ir.Node) float64 {
	const sampleSize = 1 << 14
	pairs, sampled := nest[at].Source.(sets.AllPairs), slices.Clone(nest)
	sampled[at].Source, sampled[at].Expr = sampledPairs(pairs), e.Int(sampleSize)
	weight, _ := e.factor(body)
	found := 0
	e.env.Serial(vm.Compile(nil, sampled.Where(weight)), func(m *vm.Machine) { found += m.Len() })
	return float64(found) / sampleSize * float64(pairs.Len())
}

// sampledPairs lists random pairs.
type sampledPairs sets.AllPairs

// Fill implements ir.Source.
func (s sampledPairs) Fill(first, n int, columns [][]float64, at int) {
	all := sets.AllPairs(s)
	for i := range n {
		all.Fill(rand.New(rand.NewPCG(uint64(first+i), 0)).IntN(all.Len()), 1, columns, at+i)
	}
}
