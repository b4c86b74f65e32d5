package linear

// Finds any feasible labeling, or proves that there is none, by clause learning on all that the model forbids.
// The linear relaxation of the same rows runs beside it (refute.go).
// A clique that is neither a table nor a wall adds a clause only when a solution breaks it.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/linear/internal/sat"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// HardSize returns about how many entries the rows of all that a model forbids have. It is 0 if that joins no variables.
func HardSize(m *mrf.Model) (entries int64) {
	if !m.HasInf() {
		return 0
	}
	if slices.ContainsFunc(m.Tables(), func(t mrf.Table) bool { return t.HasInf }) {
		perEdge := make([]int64, len(m.Tables()))
		for i := range perEdge {
			switch t := &m.Tables()[i]; {
			case isDifferent(t):
				perEdge[i] = int64(2 * t.Rows)
			case t.HasInf && t.Values != nil:
				perEdge[i] = int64(min(t.Rows, t.Cols)) + countForbidden(t.Values)
			case t.HasInf:
				perEdge[i] = int64(t.Rows) * int64(t.Cols)
			}
		}
		for _, table := range m.Edges().Table {
			entries += perEdge[table]
		}
	}
	perMember, perClique := make([]int64, len(m.Potentials())), make([]int64, len(m.Potentials()))
	for i := range perMember {
		switch p := &m.Potentials()[i]; {
		case p.IsTable():
			perClique[i] = nogoodsOf(p).size
		case isWalls(p):
			perMember[i] = int64(len(p.Curves))
		default:
			perMember[i] = 1
		}
	}
	for c := range int32(m.NumCliques()) {
		clique := m.Clique(c)
		entries += perClique[clique.Potential] + perMember[clique.Potential]*int64(len(clique.Members))
	}
	return entries
}

// Satisfy is the search for a first feasible labeling of any model. It ends as soon as one is known, unless the model's
// costs are so few that it can go on to lower them (undercut.go).
func Satisfy(setup search.Setup) search.Search {
	const patience = 20 // attempts at a lower energy
	return search.New(setup, patience, func(c *search.Coroutine) {
		s := &satisfier{Coroutine: c, charges: fewCharges(c.Model), beaten: math.Inf(1)}
		c.Spend(0) // for the offer of a labeling
		if s.isDone() {
			return
		}
		hard := hardPart(c.Model)
		s.formula, s.relaxed = newFormula(hard), newRefuter(hard, c.Spend)
		c.Spend(100 * int64(hard.Size()))
		s.run()
	})
}

type satisfier struct {
	*search.Coroutine
	*formula
	relaxed *refuter
	charges []charge
	beaten  float64 // the energy that the formula's solutions are below
	attempt int64   // the work of the one in hand
}

func (s *satisfier) isDone() bool { return s.charges == nil && s.Energy() < math.Inf(1) }

func (s *satisfier) run() {
	for !s.isDone() {
		if s.Energy() < s.beaten {
			s.beaten = s.Energy()
			s.undercut(s.charges, s.Best())
		}
		switch verdict := s.Solve(s.goesOn); {
		case verdict == sat.Refuted || s.relaxed.isRefuted:
			s.Bound(s.beaten)
			return
		case verdict == sat.Satisfied:
			labels := s.labels()
			// With a huge constant, lower charges may round to the same energy.
			if energy := s.Report(labels); energy >= s.beaten && !s.excludeBroken(labels) {
				return
			}
			s.Spend(2 * search.ScoreWork(s.Model))
		}
	}
}

// goesOn counts work, and reports whether the formula is still the one to solve.
func (s *satisfier) goesOn(work int64) bool {
	const attemptWork = 1e7
	s.Spend(work)
	if math.IsInf(s.Energy(), 1) {
		return !s.relaxed.advance(work)
	}
	s.attempt += work
	if s.attempt > attemptWork {
		s.attempt = 0
		s.EndAttempt()
	}
	return s.Energy() == s.beaten
}

// excludeBroken rules out the labels of the smallest clique that forbids them, and reports whether there is one.
func (f *formula) excludeBroken(labels []int32) bool {
	m := f.system.Model
	var broken []int32
	var scratch mrf.CliqueScratch
	for c := range int32(m.NumCliques()) {
		if (broken == nil || len(m.Members(c)) < len(broken)) && isForbidden(m.CliqueCost(c, labels, &scratch)) {
			broken = m.Members(c)
		}
	}
	if broken == nil {
		return false
	}
	var clause []sat.Literal
	for _, v := range broken {
		clause = append(clause, f.literals[f.system.First[v]+labels[v]].Not())
	}
	slices.Sort(clause)
	f.Exclude(slices.Compact(clause))
	return true
}

// formula is the rows of a system over Boolean variables: one for a variable of two labels, and else one for each label.
type formula struct {
	*sat.Solver
	system   *System
	literals []sat.Literal // for each of the system's
	terms    []sat.Term
}

func newFormula(s *System) *formula {
	f := &formula{system: s}
	booleans := int32(0)
	for _, labels := range s.Model.LabelCounts() {
		if labels == 2 {
			f.literals = append(f.literals, sat.Positive(booleans).Not())
			labels = 1
		}
		for range labels {
			f.literals, booleans = append(f.literals, sat.Positive(booleans)), booleans+1
		}
	}
	f.Solver = sat.New(booleans)
	if math.IsInf(s.Constant, 1) {
		f.AddClause()
	}
	for v, label := range s.Model.CheapestLabels() {
		f.addVariable(int32(v))
		f.Prefer(f.literals[s.First[v]+label])
	}
	for row := range int32(s.Len()) {
		f.addSide(row, 1, s.High[row])
		f.addSide(row, -1, -s.Low[row])
	}
	f.addSupports()
	return f
}

func (f *formula) addVariable(v int32) {
	from, to := f.system.First[v], f.system.First[v+1]
	for literal := from; literal < to; literal++ {
		if math.IsInf(f.system.Costs[literal], 1) {
			f.AddClause(f.literals[literal].Not())
		}
	}
	if to-from != 2 {
		f.AddChoice(f.literals[from:to])
	}
}

// addSide requires a row's sum, times a sign, to be at most some number. Its amounts are scaled by a power of two and rounded
// down, which changes nothing where they are whole, and otherwise forbids no more than the row does.
func (f *formula) addSide(row int32, sign, most float64) {
	const bits = 58
	literals, amounts := f.system.Row(row)
	size := meanSize(amounts) * float64(len(amounts))
	if most > 2*size {
		return
	}
	_, exponent := math.Frexp(max(size, math.Abs(most)))
	whole := func(amount float64) int64 { return int64(math.Floor(math.Ldexp(amount, bits-exponent))) }
	f.terms = f.terms[:0]
	for i, literal := range literals {
		f.terms = append(f.terms, sat.Term{Literal: f.literals[literal], Amount: whole(sign * amounts[i])})
	}
	f.AddLimit(f.terms, whole(most))
}

func (f *formula) labels() []int32 {
	first := f.system.First
	labels := make([]int32, len(first)-1)
	for v := range labels {
		labels[v] = int32(slices.IndexFunc(f.literals[first[v]:first[v+1]], f.Holds))
	}
	return labels
}
