package format

// DIMACS formulas. A clause is a list of variables from 1, negative where negated, that ends in 0. In .wcnf its weight comes
// first: one that reaches the header's "top" is hard or, in the dialect of 2022 that has no header, one that is "h".

import (
	"math"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// clauseList is clauses, each with the cost of breaking it.
type clauseList struct {
	variables int
	literals  []int32 // end to end
	ends      []int
	weights   []float64
}

func readCNF(s *scanner, _ *File) *mrf.Builder  { return readFormula(s, false) }
func readWCNF(s *scanner, _ *File) *mrf.Builder { return readFormula(s, true) }

// skipComments passes over the lines that start with a mark, and reports whether a word follows.
func (s *scanner) skipComments(marks ...byte) bool {
	for s.more() && slices.Contains(marks, s.text[s.at]) {
		s.skipLine()
	}
	return s.more()
}

func readFormula(s *scanner, isWeighted bool) *mrf.Builder {
	var f clauseList
	top, announced, most := math.Inf(1), -1, math.MaxInt32
	if s.skipComments('c', 'C') && s.text[s.at]|' ' == 'p' {
		s.word("")
		kind := strings.ToLower(string(s.word("cnf or wcnf")))
		if isWeighted = kind == "wcnf"; !isWeighted && kind != "cnf" {
			s.unexpected("cnf or wcnf")
		}
		f.variables = s.integer("the number of variables", 0, math.MaxInt32)
		announced, most = s.count("clauses", 1), f.variables
		if isWeighted && s.moreOnLine() {
			top = s.number("the weight of a hard clause")
		}
	} else if !isWeighted || !s.more() {
		s.word(`a header such as "p cnf 3 4"`)
		s.unexpected(`a header such as "p cnf 3 4"`)
	}
	// SATLIB's files end in a line with %.
	for s.item = "clause"; s.skipComments('c', 'C') && s.text[s.at] != '%'; {
		s.index++
		weight := 1.0
		if isWeighted {
			weight = readWeight(s, top)
		}
		for s.skipComments('c', 'C') || s.begin("the 0 that ends a clause") {
			literal := s.integer("a variable", -most, most)
			if literal == 0 {
				break
			}
			f.literals, f.variables = append(f.literals, int32(literal)), max(f.variables, literal, -literal)
		}
		f.ends, f.weights = append(f.ends, len(f.literals)), append(f.weights, weight)
	}
	if s.item = ""; announced >= 0 && announced != len(f.ends) {
		s.fail("%d clauses are announced, but the file has %d", announced, len(f.ends))
	}
	counts := s.binaryVariables(f.variables)
	if s.err != nil {
		return nil
	}
	return f.builder(counts)
}

func readWeight(s *scanner, top float64) float64 {
	if s.text[s.at]|' ' == 'h' && isSpace(s.text[s.at+1]) {
		s.word("")
		return math.Inf(1)
	}
	weight := s.number("a weight, or h")
	if weight < 0 {
		s.unexpected("a weight that is not negative")
	}
	if weight >= top {
		return math.Inf(1)
	}
	return weight
}

func (f *clauseList) builder(counts []int32) *mrf.Builder {
	b := clauseBuilder{Builder: mrf.NewBuilder(counts)}
	// Where all costs are unary, solvers merge the pairs that edges forbid into stronger rows.
	pairsAsEdges, from := true, 0
	for i, end := range f.ends {
		pairsAsEdges, from = pairsAsEdges && (end-from <= 1 || math.IsInf(f.weights[i], 1)), end
	}
	var literals []mrf.Literal
	from = 0
	for i, end := range f.ends {
		literals = literals[:0]
		for _, literal := range f.literals[from:end] {
			literals = append(literals, mrf.Literal{Variable: max(literal, -literal) - 1, Label: min(max(literal, 0), 1), Amount: 1})
		}
		if math.IsInf(f.weights[i], 1) && (len(literals) > 2 || len(literals) == 2 && !pairsAsEdges) {
			b.AddConstraint(numberedName("clause", i+1), literals, mrf.Span{Low: 1, High: math.Inf(1)})
		} else {
			b.addClause(literals, f.weights[i])
		}
		from = end
	}
	return b.Builder
}

// clauseBuilder adds clauses that share their potentials.
type clauseBuilder struct {
	*mrf.Builder
	potentials map[clauseForm]int32
	holds      [2]int32 // for each label, the map that counts it, plus 1
}

// clauseForm is a table with one cost at one entry or, with no length, the curve that all long clauses share.
type clauseForm struct {
	length, entry int
	isHard        bool
}

// addClause adds a cost where none of some labels of binary variables holds. A long clause must not be hard.
func (b *clauseBuilder) addClause(literals []mrf.Literal, weight float64) {
	const longestTable = 4
	if len(literals) == 0 {
		b.AddConstant(weight)
		return
	}
	c, form := mrf.Clique{Weight: weight}, clauseForm{isHard: math.IsInf(weight, 1)}
	for _, literal := range literals {
		c.Members = append(c.Members, literal.Variable)
		if len(literals) <= longestTable {
			form.length, form.entry = form.length+1, 2*form.entry+1-int(literal.Label)
		} else {
			c.Maps = append(c.Maps, b.counting(literal.Label))
		}
	}
	if form.isHard {
		c.Weight = 1
	}
	c.Potential = b.potential(form)
	b.AddClique(c)
}

func (b *clauseBuilder) counting(label int32) int32 {
	if b.holds[label] == 0 {
		bins := []int32{-1, -1}
		bins[label] = 0
		b.holds[label] = 1 + b.AddLabelMap(mrf.LabelMap{Bin: bins})
	}
	return b.holds[label] - 1
}

func (b *clauseBuilder) potential(form clauseForm) int32 {
	if index, isKnown := b.potentials[form]; isKnown {
		return index
	}
	p := mrf.Potential{Name: "clause", Kind: mrf.Summed, Curves: []mrf.Curve{mrf.CountCurve([]float64{1, 0})}}
	if form.length > 0 {
		p = mrf.Potential{Name: "clause", Dims: slices.Repeat([]int32{2}, form.length), Values: make([]float64, 1<<form.length)}
		p.Values[form.entry] = 1 + where(form.isHard, math.Inf(1))
	}
	if b.potentials == nil {
		b.potentials = map[clauseForm]int32{}
	}
	b.potentials[form] = b.AddPotential(p)
	return b.potentials[form]
}
