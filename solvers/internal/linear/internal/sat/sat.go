// Package sat decides whether clauses and limits on weighted sums of Boolean literals can all hold.
//
// It is conflict-driven clause learning, as in Eén and Sörensson, "An extensible SAT-solver", with the restarts and the measure of a
// learnt clause of Audemard and Simon. A limit propagates by its slack, and explains itself as a clause only when a conflict asks.
// It counts its work and can be paused at any count, which repeatable runs need and the libraries for Go do not offer.
//
// Invariant: every learnt clause follows from what was added, in whole numbers, so a refutation is a proof.
package sat

import (
	"cmp"
	"slices"
)

// Literal is twice a variable's number, plus 1 where it is negated.
type Literal int32

// Positive returns the literal that says that a variable is true.
func Positive(variable int32) Literal { return Literal(2 * variable) }

// Not returns the negation.
func (l Literal) Not() Literal { return l ^ 1 }

func (l Literal) variable() int32 { return int32(l >> 1) }

// Term is what a literal adds to a sum if it holds.
type Term struct {
	Literal Literal
	Amount  int64
}

type truth int8

const (
	open truth = iota
	holds
	fails
)

// A reason is the place of a clause in the arena, or one of these, or limitReason of a limit.
type reason int32

const none reason = -1

func limitReason(limit int32) reason { return reason(-2 - limit) }
func (r reason) limit() int32        { return int32(-2 - r) }

// A clause in the arena is its length, its glue, and then its literals, of which the first two are watched.
// The glue is the number of decision levels in a learnt clause, and 0 in a given one.
const lengthAt, glueAt, header = 0, 1, 2

type watch struct {
	clause  reason
	blocker Literal // another of its literals: while that holds, the clause need not be read
}

// limit asks that its terms, which are positive and in falling order, add up to no more than they do now plus the slack.
type limit struct {
	terms []Term
	slack int64
}

type occurrence struct {
	limit  int32
	amount int64
}

type assignment struct {
	level, position int32
	reason          reason
}

// Solver holds a formula and the state of its search.
type Solver struct {
	arena       []Literal
	watches     [][]watch // by the literal whose failing they wait for
	limits      []limit
	occurrences [][]occurrence // by literal
	isRefuted   bool

	truths      []truth // by literal
	assignments []assignment
	trail       []Literal
	levels      []int32 // where each decision is on the trail
	propagated  int     // how much of the trail has been

	order   order
	phases  []Literal   // the value that each variable is tried at
	choices [][]Literal // for each variable, the choice that it is in, or nil
	learner
	work int64
}

// New returns an empty formula over so many variables.
func New(variables int32) *Solver {
	s := &Solver{
		watches: make([][]watch, 2*variables), occurrences: make([][]occurrence, 2*variables), truths: make([]truth, 2*variables),
		assignments: make([]assignment, variables), order: newOrder(variables), phases: make([]Literal, variables),
		choices: make([][]Literal, variables),
	}
	s.seen = make([]bool, variables)
	for v := range variables {
		s.phases[v] = Positive(v).Not()
	}
	return s
}

// Prefer makes the search try a literal before its negation.
func (s *Solver) Prefer(l Literal) { s.phases[l.variable()] = l }

// Holds reports whether a literal is true in the solution that Solve has found.
func (s *Solver) Holds(l Literal) bool { return s.truths[l] == holds }

// AddClause requires one at least of some literals of different variables.
func (s *Solver) AddClause(literals ...Literal) {
	switch {
	case len(literals) > 1:
		s.store(literals, 0)
	case len(literals) == 0 || s.truths[literals[0]] == fails:
		s.isRefuted = true
	case s.truths[literals[0]] == open:
		s.assign(literals[0], none)
	}
}

// AddChoice requires exactly one of some positive literals, which are in no other choice. It keeps the slice.
func (s *Solver) AddChoice(literals []Literal) {
	terms := make([]Term, len(literals))
	for i, l := range literals {
		terms[i], s.choices[l.variable()] = Term{l, 1}, literals
	}
	s.AddClause(literals...)
	s.AddLimit(terms, 1)
}

// Exclude adds a clause that the solution in hand breaks, so that Solve can go on to another. It reorders the literals.
func (s *Solver) Exclude(clause []Literal) {
	s.backtrack(0)
	s.AddClause(slices.DeleteFunc(clause, func(l Literal) bool { return s.truths[l] == fails })...)
}

// Restrict is AddLimit for a formula that has been searched already. It may overwrite the terms.
func (s *Solver) Restrict(terms []Term, most int64) {
	s.backtrack(0)
	for _, t := range terms {
		if s.truths[t.Literal] == holds {
			most -= t.Amount
		}
	}
	s.AddLimit(slices.DeleteFunc(terms, func(t Term) bool { return s.truths[t.Literal] != open }), most)
}

// AddLimit requires terms of different variables to add up to at most some number. Their sizes must add up to under 2^62.
func (s *Solver) AddLimit(terms []Term, most int64) {
	own, total := make([]Term, 0, len(terms)), int64(0)
	for _, t := range terms {
		if t.Amount < 0 {
			t, most = Term{t.Literal.Not(), -t.Amount}, most-t.Amount
		}
		if t.Amount > 0 {
			own, total = append(own, t), total+t.Amount
		}
	}
	slices.SortStableFunc(own, func(a, b Term) int { return cmp.Compare(b.Amount, a.Amount) })
	for len(own) > 0 && own[0].Amount > most && most >= 0 {
		s.AddClause(own[0].Literal.Not())
		own, total = own[1:], total-own[0].Amount
	}
	switch {
	case most < 0:
		s.isRefuted = true
	case total <= most:
	case total-own[len(own)-1].Amount <= most: // it is broken only where all hold
		s.learnt = s.learnt[:0]
		for _, t := range own {
			s.learnt = append(s.learnt, t.Literal.Not())
		}
		s.AddClause(s.learnt...)
	default:
		for _, t := range own {
			s.occurrences[t.Literal] = append(s.occurrences[t.Literal], occurrence{int32(len(s.limits)), t.Amount})
		}
		s.limits = append(s.limits, limit{own, most})
	}
}

func (s *Solver) store(literals []Literal, glue int) reason {
	clause := reason(len(s.arena))
	s.arena = append(append(s.arena, Literal(len(literals)), Literal(glue)), literals...)
	s.watches[literals[0]] = append(s.watches[literals[0]], watch{clause, literals[1]})
	s.watches[literals[1]] = append(s.watches[literals[1]], watch{clause, literals[0]})
	return clause
}

func (s *Solver) literals(clause reason) []Literal {
	return s.arena[clause+header:][:s.arena[clause+lengthAt]]
}

// Verdict is how a search ended.
type Verdict int

// The verdicts.
const (
	Abandoned Verdict = iota
	Satisfied
	Refuted
)

// Solve searches, once the formula is whole. It tells spend of its work now and then, and gives up if that returns false.
func (s *Solver) Solve(spend func(work int64) bool) Verdict {
	const workPerReport = 20_000
	for !s.isRefuted {
		if s.work > workPerReport {
			work := s.work
			s.work = 0
			if !spend(work) {
				return Abandoned
			}
		}
		conflict := s.propagate()
		switch {
		case conflict != none && len(s.levels) == 0:
			s.isRefuted = true
		case conflict != none:
			s.learn(conflict)
		case s.isRestartDue():
			s.restart()
		case !s.decide():
			return Satisfied
		}
	}
	return Refuted
}

// decide reports whether any variable was still open.
func (s *Solver) decide() bool {
	for s.order.Len() > 0 {
		s.work += 30
		if l := s.phases[s.order.Pop()]; s.truths[l] == open {
			s.levels = append(s.levels, int32(len(s.trail)))
			s.assign(s.decisionFor(l), none)
			return true
		}
	}
	return false
}

// decisionFor returns an open literal itself, unless it is in a choice, where ruling out one option of many would imply next
// to nothing. Then it returns the option that held last, if that is open, and else the literal's own.
func (s *Solver) decisionFor(l Literal) Literal {
	choice := s.choices[l.variable()]
	if choice == nil {
		return l
	}
	s.work += int64(len(choice))
	for _, option := range choice {
		if s.truths[option] == open && s.phases[option.variable()] == option {
			return option
		}
	}
	return Positive(l.variable())
}
