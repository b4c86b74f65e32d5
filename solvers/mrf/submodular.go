package mrf

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// The most binary variables whose labelings are all listed. A Go function may be slow, and gets fewer.
const (
	MaxEnumerated         = 16
	MaxEnumeratedFunction = 10
)

// CheckSubmodular returns nil if the model is binary and every term is submodular. Otherwise it names the first term
// that is not, with a *Violation where it has found one. Every check is a proof, up to rounding, but
// that of a large Go function, which is only sampled: see Assumes.
func (m *Model) CheckSubmodular() error {
	if err := m.CheckSubmodularEdges(); err != nil {
		return err
	}
	return m.CheckSubmodularCliques()
}

// CheckSubmodularCliques is CheckSubmodular on only the cliques of a binary model.
func (m *Model) CheckSubmodularCliques() error {
	m = m.indexer()
	return m.cliqueVerdict.get(m.judgeCliques)
}

func (m *Model) judgeCliques() error {
	checker := SubmodularChecker{Model: m}
	for c := range int32(m.NumCliques()) {
		if err := checker.Check(c); err != nil {
			return err
		}
	}
	return nil
}

// CheckSubmodularEdges is CheckSubmodular without the cliques.
func (m *Model) CheckSubmodularEdges() error {
	if !m.IsBinary() {
		for v, count := range m.counts {
			if count > 2 {
				return fmt.Errorf("%s has %d labels, and the model must be binary", m.VariableName(int32(v)), count)
			}
		}
	}
	m = m.Tabulated()
	// The sign of weight that each table cannot take, or 0.
	wrong := make([]int8, len(m.tables))
	for i := range m.tables {
		switch t := &m.tables[i]; {
		case !t.IsSubmodular(1):
			wrong[i] = 1
		case t.HasInf || !t.IsSubmodular(-1):
			wrong[i] = -1
		}
	}
	if !m.hasNegativeWeight && !slices.Contains(wrong, 1) {
		return nil
	}
	isWrong := func(table int32, weight float64) bool { return float64(wrong[table])*weight > 0 }
	if !m.anyEdge(isWrong) {
		return nil
	}
	for edge := range m.EachEdge() {
		if isWrong(edge.Table, edge.Weight) {
			return m.checkEdge(edge)
		}
	}
	return nil
}

// CheckSubmodularEdge returns nil if an edge of a binary model is submodular, and otherwise a *Violation.
func (m *Model) CheckSubmodularEdge(e int32) error {
	edges := m.edgeList()
	return m.checkEdge(Edge{edges.U[e], edges.V[e], edges.Table[e], edges.Weight[e]})
}

func (m *Model) checkEdge(e Edge) error {
	t := &m.Tables()[e.Table]
	if t.IsSubmodular(e.Weight) {
		return nil
	}
	return &Violation{
		model: m, Term: m.TableName(e.Table), Variables: []int32{e.U, e.V},
		A: []int32{0, 1}, B: []int32{1, 0},
		CostA: e.Weight * t.At(0, 1), CostB: e.Weight * t.At(1, 0), CostMin: e.Weight * t.At(0, 0), CostMax: e.Weight * t.At(1, 1),
	}
}

// IsSubmodular reports whether weight times a table of at most two rows and columns is submodular, up to rounding.
func (t *Table) IsSubmodular(weight float64) bool {
	sign := math.Copysign(1, weight)
	return t.Rows < 2 || t.Cols < 2 || !breaks(sign*t.At(0, 1), sign*t.At(1, 0), sign*t.At(0, 0), sign*t.At(1, 1), 0)
}

// breaks reports whether a + b < meet + join beyond rounding. Costs that are small beside the largest of their term
// may have come from cancellation, and are forgiven more.
func breaks(a, b, meet, join, largest float64) bool {
	excess := (meet + join) - (a + b)
	if !(excess > 0) {
		return false
	}
	size := math.Abs(a) + math.Abs(b) + math.Abs(meet) + math.Abs(join)
	return math.IsInf(excess, 1) || excess > max(1e-12*size, min(4e-15*largest, 1e-8*size))
}

// SubmodularChecker checks the cliques of one binary model, and remembers what holds for those that share a potential.
type SubmodularChecker struct {
	Model *Model

	passed   map[cliqueKind]bool
	last     cliqueKind     // the latest kind known to pass
	sampled  map[string]int // how many cliques of each term
	splitter RidgeSplitter
	view     CliqueView
}

// cliqueKind is all that decides the submodularity of a clique with no scales, maps or offsets.
type cliqueKind struct {
	potential, size int32
	sign            float64
}

// Check returns nil if clique c is submodular, and otherwise says why not, with a *Violation where it has found one.
func (s *SubmodularChecker) Check(c int32) error {
	m := s.Model
	record := &m.cliques.records[c]
	kind := cliqueKind{record.potential, record.size, math.Copysign(1, record.weight)}
	potential := &m.potentials[record.potential]
	shared := record.scalesAt < 0 && record.mapsAt < 0 && record.offsetsAt < 0 && !potential.CallsFunction()
	if shared && (kind == s.last || s.passed[kind]) {
		s.last = kind
		return nil
	}
	if potential.IsSum() {
		clique := m.Clique(c)
		// A curve of the count that is concave all along serves whichever members are repeated or fixed.
		if shared && s.splitter.CountRidge(m, &clique).IsConcave() {
			s.pass(kind)
			return nil
		}
		if ridges, _, ok := s.splitter.Split(m, &clique); ok && AllConcave(ridges) {
			return nil
		}
	}
	s.view.Reset(m, c)
	err := s.search(c, potential)
	if err == nil && potential.IsTable() {
		s.pass(kind)
	}
	return err
}

func (s *SubmodularChecker) pass(kind cliqueKind) {
	if s.passed == nil {
		s.passed = map[cliqueKind]bool{}
	}
	s.passed[kind] = true
	s.last = kind
}

// search looks for two labelings of the viewed clique that break the inequality.
func (s *SubmodularChecker) search(c int32, potential *Potential) error {
	view := &s.view
	n := len(view.Variables)
	if potential.IsTable() || n <= MaxEnumeratedFunction || potential.IsSum() && n <= MaxEnumerated {
		values := view.Tabulate()
		if _, invalid := scanCosts(values); invalid >= 0 {
			return view.BadCost(values[invalid])
		}
		if a, b, found := breakTable(values); found {
			return view.violation(unpackSet(a, n), unpackSet(b, n))
		}
		return nil
	}
	rng := rand.New(rand.NewPCG(uint64(c), 0x5eed))
	if potential.CallsFunction() {
		// The cliques of a term call one function, so a few samples from each of many add up.
		if s.sampled == nil {
			s.sampled = map[string]int{}
		}
		s.sampled[potential.Name]++
		return view.sample(rng, max(48/s.sampled[potential.Name], 2))
	}
	if err := s.breakRidges(rng); err != nil {
		return err
	}
	if err := view.sample(rng, 256); err != nil {
		return err
	}
	return fmt.Errorf("%s is not known to be submodular: over %d variables, it must be a sum of functions that are proved concave, of sums whose weights have one sign and are not lost in rounding",
		termName(potential.Name), MaxEnumerated)
}

// breakRidges tries pairs of variables around the sums at which a ridge of the viewed clique is not concave.
func (s *SubmodularChecker) breakRidges(rng *rand.Rand) error {
	view := &s.view
	ridges, _, _ := s.splitter.Split(s.Model, &view.clique)
	for i := range ridges {
		ridge := &ridges[i]
		sum, found := ridge.convexAt()
		for try := 0; found && try < 8; try++ {
			a, b := make([]bool, len(view.Variables)), make([]bool, len(view.Variables))
			order, total := rng.Perm(len(ridge.Members)), 0.0
			for len(order) > 2 && total+ridge.Weight(order[0]) < sum {
				at := view.index[ridge.Members[order[0]]]
				a[at], b[at], total, order = true, true, total+ridge.Weight(order[0]), order[1:]
			}
			a[view.index[ridge.Members[order[0]]]], b[view.index[ridge.Members[order[1]]]] = true, true
			if err := view.test(a, b); err != nil {
				return err
			}
		}
	}
	return nil
}

// sample tests random pairs of labelings, of every density, that differ in a few variables or in many.
func (view *CliqueView) sample(rng *rand.Rand, samples int) error {
	n := len(view.Variables)
	a, b := make([]bool, n), make([]bool, n)
	first := rng.IntN(60)
	for sample := first; sample < first+samples; sample++ {
		density := [...]float64{rng.Float64(), 0, rng.Float64(), 1}[sample%4]
		apart := 0.0
		if sample%3 == 0 {
			apart = math.Pow(float64(n), -rng.Float64())
		}
		for i := range a {
			a[i] = rng.Float64() < density
			b[i] = a[i]
			if apart > 0 && rng.Float64() < apart {
				a[i] = rng.IntN(2) == 0
				b[i] = !a[i]
			}
		}
		// Members that stand side by side are the likeliest to interact.
		i, step := rng.IntN(n), 1
		if sample%5 > 1 {
			step += rng.IntN(n - 1)
		}
		j := (i + step) % n
		a[i], a[j], b[i], b[j] = true, false, false, true
		if err := view.test(a, b); err != nil {
			return err
		}
	}
	return nil
}

// test returns an error if two labelings break the inequality.
func (view *CliqueView) test(a, b []bool) error {
	costs := view.corners(a, b)
	hasInf, invalid := scanCosts(costs[:])
	if invalid >= 0 {
		return view.BadCost(costs[invalid])
	}
	if hasInf && view.potential.CallsFunction() {
		return view.BadCost(math.Inf(1))
	}
	view.largest = max(view.largest, largestFinite(costs[:]))
	// A sum over many members gathers more rounding than a table's entry.
	if breaks(costs[0], costs[1], costs[2], costs[3], view.largest*float64(len(a))) {
		return view.violation(a, b)
	}
	return nil
}
