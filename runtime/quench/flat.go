package quench

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/solvers/format"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// flatName is the one variable of a model that does not come from the language.
const flatName = "x"

// flatModel presents a model from a file or a Builder as the compiler presents its own.
type flatModel struct {
	*format.File
	shape []int
}

func plainFile(m *MRF) *format.File { return &format.File{Model: m, Limit: math.Inf(1)} }

func newFlatModel(file *format.File) flatModel {
	if shape := file.Model.Shape(); shape != nil && file.Format == "" {
		return flatModel{file, shape}
	}
	return flatModel{file, []int{file.Model.NumVariables()}}
}

func (f flatModel) MRF() *MRF                 { return f.Model }
func (flatModel) Numbers() map[string]float64 { return nil }

func (f flatModel) Variables() []dsl.Variable {
	return []dsl.Variable{{Name: flatName, Shape: f.shape, Labels: f.LabelValues}}
}

func (f flatModel) Values(labels []int32) []Array {
	values := array.New(f.shape...)
	for v, label := range labels {
		if values.Data[v] = float64(label); f.LabelValues != nil {
			values.Data[v] = f.LabelValues[label]
		}
	}
	return []Array{values}
}

func (f flatModel) Labeling(variables map[string]Array) ([]int32, error) {
	values, ok := variables[flatName]
	if !ok {
		return nil, fmt.Errorf("it has no variable %s", flatName)
	}
	if !slices.Equal(values.Shape, f.shape) {
		return nil, fmt.Errorf("%s has the shape %s, not %s", flatName, array.FormatShape(f.shape), array.FormatShape(values.Shape))
	}
	labels := make([]int32, len(values.Data))
	for v, value := range values.Data {
		position := value
		if f.LabelValues != nil {
			position = float64(slices.Index(f.LabelValues, value))
		}
		if position < 0 || position >= float64(f.Model.LabelCounts()[v]) || position != math.Floor(position) {
			return nil, fmt.Errorf("%v is not a label of %s", value, f.Model.VariableName(int32(v)))
		}
		labels[v] = int32(position)
	}
	return labels, nil
}

func (f flatModel) Score(_ context.Context, labels []int32) (dsl.Score, error) {
	var score dsl.Score
	m := f.Model
	parts := m.Parts(labels)
	add := func(name string, present bool, energy float64) {
		if present {
			score.Terms = append(score.Terms, dsl.Figure{Name: name, Value: energy})
		}
	}
	score.Energy = m.Energy(labels)
	add("constant", m.Constant() != 0, m.Constant())
	add("unary", f.unaries() > 0, parts.Unary)
	add("pairwise", m.NumEdges() > 0, parts.Pairwise)
	add("clique", m.NumCliques() > 0, parts.Clique)
	return score, nil
}

// Confirm has nothing to do: solvers see the very numbers of the file.
func (flatModel) Confirm(*mrf.Result, dsl.Score) {}

func (f flatModel) unaries() int {
	count := 0
	for v := range int32(f.Model.NumVariables()) {
		if f.Model.HasUnary(v) {
			count++
		}
	}
	return count
}

func (f flatModel) Terms() []dsl.Term {
	m := f.Model
	unary := dsl.Term{Name: "unary", Kind: "unary", Arity: 1, Count: f.unaries()}
	for v, count := range m.LabelCounts() {
		if m.HasUnary(int32(v)) {
			unary.Bytes += 8 * int(count)
		}
	}
	pairwise := dsl.Term{Name: "pairwise", Kind: "pairwise", Arity: 2, Count: m.NumEdges(), Bytes: pairwiseBytes(m)}
	kinds := map[mrf.TableKind]bool{}
	for _, table := range m.Tables() {
		kinds[table.Kind] = true
		pairwise.Bytes += 8 * len(table.Values)
	}
	var structure []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		structure = append(structure, kind.String())
	}
	pairwise.Structure = strings.Join(structure, ", ")
	clique := dsl.Term{Name: "clique", Kind: "clique", Count: m.NumCliques()}
	for c := range int32(m.NumCliques()) {
		clique.Arity = max(clique.Arity, len(m.Members(c)))
		clique.Bytes += 32 + 4*len(m.Members(c))
	}
	for _, potential := range m.Potentials() {
		clique.Bytes += 8 * len(potential.Values)
	}
	return slices.DeleteFunc([]dsl.Term{unary, pairwise, clique}, func(t dsl.Term) bool { return t.Count == 0 })
}

func pairwiseBytes(m *mrf.Model) int {
	bytes := mrf.EdgeBytes * m.ListedEdges().Len()
	for _, s := range m.Stencils() {
		bytes += s.Bytes()
	}
	return bytes
}

func (f flatModel) ScoreResult(ctx context.Context, result *mrf.Result) (dsl.Score, error) {
	return f.Score(ctx, result.Labels)
}
