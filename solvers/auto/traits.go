package auto

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/anneal"
	"github.com/quench-mrf/quench/solvers/cluster"
	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/internal/packing"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/internal/tables"
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/tabu"
	"github.com/quench-mrf/quench/solvers/trws"
)

const (
	tinyLabelings  = 1 << 12
	smallVariables = 3000 // up to here a proof is worth much of the work
	denseProvable  = 128  // and up to here on a dense frustrated graph
	latticeDegree  = 7    // the mean number of neighbours up to which a graph counts as sparse
)

// structure is the most telling thing about a model, as the result's notes put it.
type structure string

const (
	tiny         structure = "the model is tiny"
	constraints  structure = "the model has limits on sums"
	sparseSpins  structure = "the model is binary, frustrated and sparse"
	denseSpins   structure = "the model is binary, frustrated and dense"
	hugeDense    structure = "the model is binary, dense and large"
	packed       structure = "the model is a choice of items that exclude each other"
	followers    structure = "most variables follow from a few"
	conflicts    structure = "the energy counts conflicts"
	tiered       structure = "the edges are constraints of very different weights"
	matching     structure = "many labels must differ"
	clustering   structure = "the labels are interchangeable"
	image        structure = "the model is an image whose neighbours tend to agree"
	smoothing    structure = "the terms ask labels to agree"
	unstructured structure = "the model has no structure that one solver is made for"
)

func structureOf(m *mrf.Model) structure {
	switch {
	case isTiny(m):
		return tiny
	case linear.HasLimits(m):
		return constraints
	case spin.Fits(m) && 2*m.NumEdges() <= latticeDegree*m.NumVariables():
		return sparseSpins
	case anneal.NeedsMatrix(m):
		return hugeDense
	case spin.Fits(m):
		return denseSpins
	case tabu.Exchanges(m):
		return matching
	case cluster.Solver{}.Accepts(m) == nil:
		return clustering
	case trws.IsGrid(m):
		return image
	case isSmoothing(m):
		return smoothing
	}
	return unstructured
}

// refined looks for the structures that a search has moves of its own for. That builds their layouts, which the searches share.
func (s structure) refined(setup search.Setup) structure {
	switch {
	case s == tiny || s == constraints || s == hugeDense || s == image:
		return s
	case packing.Shared(setup) != nil:
		return packed
	case anneal.HasFollowers(setup):
		return followers
	case s != matching && tabu.CountsConflicts(setup):
		return conflicts
	case s == unstructured && isTiered(setup.Model):
		return tiered
	}
	return s
}

// wantsPresolve leaves out the models whose searches reduce them themselves, or would lose their structure.
func (s structure) wantsPresolve() bool {
	return !s.isSpins() && s != hugeDense && s != clustering && s != image && s != constraints
}

// wantsTies reports whether tied variables should become one first. Cuts keep ties, and the presolve of tables removes them.
func (s structure) wantsTies(m *mrf.Model) bool {
	if s == tiny || s == image || s == smoothing {
		return false
	}
	return !s.wantsPresolve() || m.HasPotential(func(p mrf.Potential) bool { return !p.IsTable() })
}

// hasManyFollowers reports whether writing out the model's nearly constant tables takes longer than annealing its leaders.
func hasManyFollowers(setup search.Setup) bool {
	const manyEntries = 1 << 20
	return anneal.HasFollowers(setup) && tables.DenseSize(setup.Model) > manyEntries
}

func (s structure) isSpins() bool { return s == sparseSpins || s == denseSpins }

func isTiny(m *mrf.Model) bool {
	labelings := 1.0
	for _, count := range m.LabelCounts() {
		labelings *= float64(count)
		if labelings > tinyLabelings {
			return false
		}
	}
	return treesearch.Accepts(m) == nil
}

// isSmoothing reports whether nearly every term only asks labels to agree, which is what expansion moves are for.
func isSmoothing(m *mrf.Model) bool {
	return !m.IsBinary() && edgesAgree(m) && !m.HasPotential(opposesAgreement)
}

// edgesAgree reports whether nearly every edge asks its labels to agree.
func edgesAgree(m *mrf.Model) bool {
	signs := make([]float64, len(m.Tables()))
	for i := range signs {
		signs[i] = agreeingSign(&m.Tables()[i])
	}
	edges, others := m.Edges(), 0
	for e, table := range edges.Table {
		if signs[table]*edges.Weight[e] <= 0 {
			others++
		}
	}
	return 10*others <= edges.Len()
}

// agreeingSign returns the sign of the weights under which a table asks labels to agree, or 0. One with no special form,
// such as a cost of two vectors, must be finite, and cheaper on its diagonal than anywhere else in each row.
func agreeingSign(t *mrf.Table) float64 {
	switch {
	case t.GoesByDistance() && t.Apart > t.Same:
		return 1
	case t.GoesByDistance():
		return -1
	case t.Rows != t.Cols || t.Rows <= 2 || t.HasInf:
		return 0
	}
	for a := range t.Rows {
		for b := range t.Cols {
			if a != b && t.At(a, b) <= t.At(a, a) {
				return 0
			}
		}
	}
	return 1
}

// isTiered reports whether a sample of the edges has only a few different costs, and those span orders of magnitude.
// At any temperature, the heavy constraints are then frozen or the light ones are noise.
func isTiered(m *mrf.Model) bool {
	const sample, mostCosts, span, fewLabels = 64, 100, 100, 8
	if m.MaxLabels() <= fewLabels || m.NumCliques() > 0 || m.NumVariables() >= smallVariables {
		return false
	}
	var rises []float64    // above the least cost of their edge, in order
	sampled, novel := 0, 0 // edges, and those with a cost that no earlier one had
	edges := m.Edges()
	for e := 0; e < edges.Len() && len(rises) <= mostCosts; e += 1 + edges.Len()/sample {
		costs := m.Tables()[edges.Table[e]].Costs()
		least, known := slices.Min(costs), len(rises)
		for _, cost := range costs {
			rise := math.Abs(edges.Weight[e]) * (cost - least)
			at, isKnown := slices.BinarySearch(rises, rise)
			if !isKnown && 0 < rise && rise < math.Inf(1) && len(rises) <= mostCosts {
				rises = slices.Insert(rises, at, rise)
			}
		}
		sampled, novel = sampled+1, novel+min(len(rises)-known, 1)
	}
	recur := 4*novel <= 3*sampled
	return recur && len(rises) > 0 && len(rises) <= mostCosts && rises[len(rises)-1] >= span*rises[0]
}

// opposesAgreement reports whether a potential is anything but concave in the labels' counts, as a capacity is.
func opposesAgreement(p mrf.Potential) bool {
	return !p.IsSum() || slices.ContainsFunc(p.Curves, func(curve mrf.Curve) bool {
		if curve.Func == nil {
			return !curve.IsConcave(0, float64(len(curve.Values)-1)) || slices.Contains(curve.Values, math.Inf(1))
		}
		return !curve.IsConcave(curve.Low, curve.High)
	})
}

// traits is what the records of the searches go by.
type traits struct {
	search.Setup
	workers   int
	structure structure
	small     bool
	isThin    bool  // presolve has removed most variables
	terms     int64 // variables, edges and cliques
	pass      int64 // the work of looking once at every label of every variable
	// entries counts the costs of the model as plain tables, or is 0 if the tree searches do not take it.
	entries int64
	// messages is the search of trws, if that has run before the others.
	messages search.Search
}

func newTraits(setup search.Setup, workers int, s structure) *traits {
	m, s := setup.Model, s.refined(setup)
	t := &traits{Setup: setup, workers: workers, structure: s, small: m.NumVariables() < smallVariables, terms: search.Terms(m), pass: passWork(m)}
	hasOwnProver := s == constraints && linear.IsProgram(setup) // which needs no tables
	if !hasOwnProver && s != hugeDense && treesearch.Accepts(m) == nil {
		t.entries = int64(tables.DenseSize(m))
	}
	return t
}

func passWork(m *mrf.Model) int64 {
	const perTerm, mostLabels = 10, 64
	terms := m.NumVariables() + m.NumEdges()
	for c := range int32(m.NumCliques()) {
		terms += len(m.Members(c))
	}
	return int64(terms) * int64(perTerm+min(m.MaxLabels(), mostLabels))
}
