package tables

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Presolve makes a model smaller without changing its optimum, in about linear time.
//
// A model of tables loses dominated and impossible labels, variables of low degree, tied variables and small
// components. That runs only where a quick look promises a gain, and is kept only where it gains. The searches of
// binary pairwise models have a reduction of their own, in package spin.

// Reduced is a model that stands for a larger one. A labeling has the energy of its lift, up to rounding.
type Reduced struct {
	// Model is the given model itself where nothing was gained. It may have no variables, and its constant is +Inf
	// if the given model is found infeasible. It is binary or pairwise if the given one is.
	Model *mrf.Model

	trails []*Trail
}

// Reduce presolves a model. If the context ends first, it returns what is finished, which the caller must drop if its
// run is to be repeatable.
func Reduce(ctx context.Context, m *mrf.Model) *Reduced {
	r := &Reduced{Model: m}
	r.simplifyTables(ctx)
	return r
}

// Lift returns the labeling of the given model that a labeling of Model stands for.
func (r *Reduced) Lift(labels []int32) []int32 {
	labels = slices.Clone(labels)
	for _, s := range slices.Backward(r.trails) {
		labels = s.Lift(labels)
	}
	return labels
}

// Project returns the labeling of Model nearest to one of the given model. Its energy may be higher.
func (r *Reduced) Project(labels []int32) []int32 {
	labels = slices.Clone(labels)
	for _, s := range r.trails {
		labels = s.Project(labels)
	}
	cheapest := r.Model.CheapestLabels()
	for v, label := range labels {
		if label < 0 {
			labels[v] = cheapest[v]
		}
	}
	return labels
}

const (
	// leastShare is the share of the costs that must go for another model to pay.
	leastShare = 0.02
	// mostEntries is the size beyond which a model's tables are not unshared.
	mostEntries = 1 << 24
	// manyEntries is the size from which a sample must show a gain first.
	manyEntries = 1 << 18
	// smallComponent is the most variables of a component that elimination tries to solve outright.
	smallComponent = 100
)

// simplifyTables runs the simplification of networks, where that promises to pay.
func (r *Reduced) simplifyTables(ctx context.Context) {
	m := r.Model
	arity, tabulated := largestTable(m)
	structured := isStructured(m)
	if !tabulated || m.NumVariables() == 0 || !promises(m, structured) {
		return
	}
	size := DenseSize(m)
	// The network, its simplified copy and the new model are all in memory at the end.
	bytes := 3*8*size + mrf.SizeOf(m).Bytes(200, 300, 100)
	if size > mostEntries || !mrf.Affords(m, 2*bytes) {
		return
	}
	if size > manyEntries && !sampleShrinks(m) {
		return
	}
	var (
		n      *Network
		offset float64
		trails []*Trail
	)
	finished := search.RunTask(ctx, func(meter *search.Meter) {
		n, offset = FromModel(m, meter)
		for again := true; again; again = len(trails) == 1 && forceSmallComponents(n, meter) {
			var trail *Trail
			n, trail = n.Simplify(Rules{Limit: math.Inf(1), Arity: arity, Effort: 1 << 13}, meter)
			trails = append(trails, trail)
		}
	})
	if !finished {
		return
	}
	// Potts and truncated tables lose their form with their labels, which only a large gain makes up for.
	losesForm := structured && 2*len(n.Counts) > m.NumVariables()
	if losesForm || float64(n.Size()) > (1-leastShare)*float64(size) {
		return
	}
	if small, err := n.Model(offset); err == nil {
		r.Model, r.trails = small, append(r.trails, trails...)
	}
}

// largestTable returns the most variables of a table, and whether every clique is one.
func largestTable(m *mrf.Model) (arity int, tabulated bool) {
	arity = 2
	for c := range int32(m.NumCliques()) {
		if !m.PotentialOf(c).IsTable() {
			return 0, false
		}
		arity = max(arity, len(m.Members(c)))
	}
	return arity, true
}

// isStructured reports whether most edges have tables of a form that other solvers exploit.
func isStructured(m *mrf.Model) bool {
	if m.IsBinary() {
		return false
	}
	formed := 0
	for _, table := range m.Edges().Table {
		if t := &m.Tables()[table]; t.GoesByDistance() && t.Rows > 2 {
			formed++
		}
	}
	return 2*formed > m.NumEdges()
}

// promises reports whether a quick look finds something to gain. Dominance does little for a binary pairwise model,
// so such a model, like a structured one, needs forbidden costs or variables of low degree.
func promises(m *mrf.Model, structured bool) bool {
	hasGeneralTables := !m.IsBinary() && !structured
	if m.HasInf() || m.NumCliques() > 0 || hasGeneralTables {
		return true
	}
	degrees, edges := make([]int32, m.NumVariables()), m.Edges()
	for e, u := range edges.U {
		degrees[u]++
		degrees[edges.V[e]]++
	}
	low := 0
	for _, degree := range degrees {
		if degree <= 2 {
			low++
		}
	}
	if structured {
		return 2*low >= len(degrees)
	}
	return float64(low) > leastShare*float64(len(degrees))
}

// sampleShrinks reports whether a tenth of the labels or the edges of a few variables would go.
func sampleShrinks(m *mrf.Model) bool {
	const samples = 16
	gone := 0.0
	for i := 0; i < samples && gone < samples/10.0; i++ {
		v := int32((2*i + 1) * m.NumVariables() / (2 * samples))
		if len(m.Adjacency().Of(v)) <= 2 || len(m.Incidence().Of(v)) > 0 {
			gone++
		} else {
			gone += dominatedShare(m, v) + repeatedShare(m.Adjacency().Of(v))
		}
	}
	return gone >= samples/10.0
}

// repeatedShare returns the share of the arcs that would merge with another.
func repeatedShare(arcs []mrf.Arc) float64 {
	ends := map[int32]bool{}
	for _, arc := range arcs {
		ends[arc.To] = true
	}
	return 1 - float64(len(ends))/float64(len(arcs))
}

// dominatedShare returns the share of the labels of v, a variable in no clique, that never beat its cheapest.
// A label that some edge allows with one label of the other end at most counts too, since ties or propagation may follow.
func dominatedShare(m *mrf.Model, v int32) float64 {
	costs, dominated := m.Unary(v), 0
	rival := Cheapest(costs)
	for label := range int32(len(costs)) {
		margin := costs[label] - costs[rival]
		for _, arc := range m.Adjacency().Of(v) {
			least, allowed := math.Inf(1), 0
			for other := range m.LabelCounts()[arc.To] {
				own, rivals := m.ArcCost(arc, label, other), m.ArcCost(arc, rival, other)
				if own < math.Inf(1) {
					least, allowed = min(least, own-rivals), allowed+1
				}
			}
			margin += least
			if allowed <= 1 {
				margin = math.Inf(1)
			}
			if math.IsInf(margin, 0) {
				break
			}
		}
		if label != rival && margin >= 0 {
			dominated++
		}
	}
	return float64(dominated) / float64(len(costs))
}

// forceSmallComponents solves the components that are small and thin, and forbids their other labels.
// It reports whether there were any.
func forceSmallComponents(n *Network, meter *search.Meter) (forced bool) {
	rules := Rules{Limit: math.Inf(1), Arity: 8, Entries: 256, Effort: 1 << 13}
	for _, part := range n.Split() {
		if len(part.Variables) > smallComponent || len(part.Factors) > 4*len(part.Variables) {
			continue
		}
		rest, trail := part.Simplify(rules, meter)
		if len(rest.Counts) > 0 {
			continue
		}
		for v, best := range trail.Lift(nil) {
			for label := range part.Unary[v] {
				if int32(label) != best {
					part.Unary[v][label] = math.Inf(1)
				}
			}
		}
		forced = true
	}
	return forced
}
