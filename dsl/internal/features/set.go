package features

import (
	"math"
	"slices"
	"sort"

	"github.com/quench-mrf/quench/dsl/internal/emit"
	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/lower"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Set is the features of one model with its data. The weights are the entries of its open params, end to end.
// Once its terms are added, it is safe for concurrent use.
type Set struct {
	program *lower.Program
	params  []*lower.OpenParam
	firsts  []int // the first weight of each param
	used    []bool
	parts   []*part
}

// part is a summand of some term.
type part struct {
	summand
	term    *lower.Term
	program *vm.Program // gives the weight and the amount
	members float64     // about how many variables its longest loop reads, or 1
	dense   *mrf.Model  // its feature as an energy, where its pairs are too many to walk; otherwise nil
}

// NewSet starts the features of a program whose declarations are complete.
func NewSet(program *lower.Program, params []*lower.OpenParam) *Set {
	s := &Set{program: program, params: params, used: make([]bool, len(params))}
	first := 0
	for _, param := range params {
		s.firsts, first = append(s.firsts, first), first+param.Table.Len()
	}
	return s
}

func (s *Set) addPart(env *vm.Env, term *lower.Term, each summand) {
	p := &part{summand: each, term: term, program: vm.Compile(nil, each.nest, each.weight, each.amount), members: 1}
	each.amount.Visit(func(n *ir.Node) bool {
		if n.Op == ir.Reduce && n.Spread {
			p.members = max(p.members, n.Nest.Steps())
		}
		return n.Spread
	})
	if each.weight.Op == ir.Const && each.nest.Steps() > mrf.MaxExactPairs {
		p.dense = s.compileDense(env, p)
	}
	s.parts = append(s.parts, p)
}

// compileDense returns the model whose energy is a part's feature, if its pairs stay implicit there.
func (s *Set) compileDense(env *vm.Env, p *part) (model *mrf.Model) {
	term, own := *p.term, *env
	term.Instances = []lower.Instance{{Nest: p.nest, Body: p.amount}}
	// A part that does not compile by itself is walked, which finds its true errors.
	_, _ = vm.Try[*grammar.Error](func() {
		piece := emit.Term(&own, &term, s.program.Variables, ir.Detacher{}, emit.Huge)
		if piece.IsSlowAsWritten() {
			model, _, _ = emit.Assemble(&own, s.program.Variables, []*emit.Piece{piece})
		}
	})
	return model
}

// Uses reports whether some term reads the param at this position.
func (s *Set) Uses(param int) bool { return s.used[param] }

// Name spells a weight.
func (s *Set) Name(weight int) string {
	param := sort.SearchInts(s.firsts, weight+1) - 1
	return s.params[param].Entry(weight - s.firsts[param])
}

// Evaluate calls add with each amount that the environment's labels add to a weight's feature,
// and with about how many variables a large clique shares it among, or 1.
func (s *Set) Evaluate(env *vm.Env, add func(weight int32, amount, members float64)) {
	for _, p := range s.parts {
		if p.dense != nil {
			add(int32(p.weight.Value), p.dense.Energy(env.Labels), float64(len(env.Labels)))
			continue
		}
		env.Serial(p.program, func(m *vm.Machine) {
			weights := m.Output(0)
			for lane, amount := range m.Output(1) {
				if amount != 0 {
					add(s.checked(p, weights[lane], amount), amount, p.members)
				}
			}
		})
	}
}

// checked returns the position of a weight, and raises an error unless its amount is finite.
func (s *Set) checked(p *part, weight, amount float64) int32 {
	if math.IsNaN(weight + (amount - amount)) {
		panic(s.notFinite(p, weight, amount))
	}
	return int32(weight)
}

func (s *Set) notFinite(p *part, weight, amount float64) *grammar.Error {
	name := "a param"
	if !math.IsNaN(weight) {
		name = s.Name(int(weight))
	}
	return grammar.Errorf(p.term.Decl.Body, "cannot fit %s: under some labeling it is multiplied by %s", name, vm.Format(amount)).
		WithContext("in term %s", p.term.Name).
		WithHint("keep what it multiplies finite, as in log(max(prob[p], 1e-9)), and write a hard constraint as a term of its own")
}

// labelCounts returns how many labels each model variable has.
func (s *Set) labelCounts() (counts []int32) {
	for _, v := range s.program.Variables {
		counts = append(counts, slices.Repeat([]int32{int32(v.Block.Labels)}, v.Block.Size)...)
	}
	return counts
}
