package dsl

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/dsl/internal/check"
	"github.com/quench-mrf/quench/dsl/internal/emit"
	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/lower"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Compiled is a model with its data. It is safe for concurrent use.
type Compiled struct {
	source    *Model
	model     *mrf.Model
	variables []*lower.Variable
	numbers   map[string]float64
	terms     []term
	reports   []report
	threads   int
	layout    uint64
	memo      *lower.Memo
	// typicalCost is the usual size of a cost in the term whose costs are least, or 0.
	typicalCost float64
	// hidden is how much cost the compiled model has rounded away.
	hidden float64
}

type term struct {
	unit      *check.Unit
	kind      grammar.TermKind
	key       uint64
	piece     *emit.Piece
	reused    bool
	instances []lower.Instance // the term as it is written, unless its piece is verbatim
	// careful says that the piece was made for the other terms' small costs, so it cannot be reused by its key alone.
	careful bool
}

type report struct {
	name  string
	value *ir.Node
}

// MRF returns the model for a solver. Sites that a mask removes are not among its variables.
func (c *Compiled) MRF() *mrf.Model { return c.model }

// Err reports a NaN or -inf that a Go function, or a function of a weighted sum, has returned since compiling.
// A solver's result is void if Err is not nil afterwards. Score returns the same error.
func (c *Compiled) Err() error {
	var errs grammar.ErrorList
	for _, t := range c.terms {
		errs.Add(t.piece.Err())
	}
	return errs.Err()
}

// Numbers returns the value of each param that is a number, defaults included.
func (c *Compiled) Numbers() map[string]float64 { return maps.Clone(c.numbers) }

// Variable describes a declared decision variable.
type Variable struct {
	Name   string
	Shape  []int        // of its values: the axes of its sites, if any, and then one for the components of a vector label
	Labels []float64    // the value of each label, or its position if it is a vector
	Names  []string     // the name of each label, or nil
	Mask   []bool       // which sites exist, row-major, or nil for all
	Axes   []array.Axis // what each axis calls its positions, or nil where all count from 0
	// Vectors has the components of each label, or is nil where labels are numbers.
	Vectors [][]float64
}

// Sites returns the axes of the variable's sites, each of which has one label.
func (v Variable) Sites() []int {
	if v.Vectors != nil {
		return v.Shape[: len(v.Shape)-1 : len(v.Shape)-1]
	}
	return v.Shape
}

// Width returns how many numbers a label is.
func (v Variable) Width() int { return array.Size(v.Shape[len(v.Sites()):]) }

// valueShape returns the shape of a variable's values, and how many of them a site has.
func valueShape(v *lower.Variable) (shape []int, width int) {
	shape = append([]int{}, v.Shape...)
	if v.Labels.Width() > 0 {
		shape = append(shape, v.Labels.Width())
	}
	return shape, max(v.Labels.Width(), 1)
}

// Variables returns the decision variables in the order declared.
func (c *Compiled) Variables() []Variable {
	list := make([]Variable, len(c.variables))
	for i, v := range c.variables {
		shape, _ := valueShape(v)
		list[i] = Variable{
			Name: v.Name, Shape: shape, Labels: make([]float64, v.Labels.Len),
			Names: slices.Clone(v.Labels.Names), Mask: slices.Clone(v.Mask), Axes: v.Axes(),
		}
		for label := range list[i].Labels {
			list[i].Labels[label] = v.Labels.Value(label)
			if v.Labels.Width() > 0 {
				list[i].Vectors = append(list[i].Vectors, v.Labels.Vector(label))
			}
		}
	}
	return list
}

// Values converts a solver's labeling to label values, one array for each of Variables. A masked site has the first label.
func (c *Compiled) Values(labels []int32) []array.Array {
	arrays := make([]array.Array, len(c.variables))
	for i, v := range c.variables {
		shape, width := valueShape(v)
		arrays[i] = array.New(shape...)
		for site := range v.Mask {
			v.Labels.Write(arrays[i].Data[site*width:], 0)
		}
		for id := int32(v.Block.First); int(id) < v.Block.First+v.Block.Size; id++ {
			v.Labels.Write(arrays[i].Data[v.Block.Site(id)*width:], int(labels[id]))
		}
	}
	return arrays
}

// Labeling is the inverse of Values, for a start. It needs every variable, by name, and ignores other names and masked sites.
func (c *Compiled) Labeling(values map[string]array.Array) ([]int32, error) {
	labels := make([]int32, c.model.NumVariables())
	for _, v := range c.variables {
		given, ok := values[v.Name]
		if !ok {
			return nil, fmt.Errorf("the labeling has no variable %s", v.Name)
		}
		if err := given.Check(); err != nil {
			return nil, fmt.Errorf("the labeling of %s: %w", v.Name, err)
		}
		shape, width := valueShape(v)
		if !slices.Equal(squeezed(given.Shape), squeezed(shape)) {
			return nil, fmt.Errorf("%s has the shape %s, but the labeling gives it %s", v.Name, array.FormatShape(shape), array.FormatShape(given.Shape))
		}
		for id := int32(v.Block.First); int(id) < v.Block.First+v.Block.Size; id++ {
			value := given.Data[v.Block.Site(id)*width:][:width]
			position := v.Labels.Find(value)
			if position < 0 {
				text := vm.Format(value[0])
				if v.Labels.Width() > 0 {
					text = lower.FormatLabel(value)
				}
				return nil, fmt.Errorf("the labeling gives %s the value %s, which is not among its labels, %v", v.SiteName(id), text, v.Labels)
			}
			labels[id] = int32(position)
		}
	}
	return labels, nil
}

// squeezed drops the axes of size 1, which a file may or may not keep.
func squeezed(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
}

// Term describes a compiled term.
type Term struct {
	Name      string // a term with no name is called after its kind: unary, or pairwise_2 among several
	Kind      string // unary, pairwise or clique
	Count     int    // bindings
	Arity     int    // the most variables in one factor
	Structure string // such as "Potts, metric" or "count, concave, submodular"
	Bytes     int
	Reused    bool // taken from Options.Previous
}

// Terms describes each term. It checks submodularity, so it is for display and not for every solve.
func (c *Compiled) Terms() []Term {
	list := make([]Term, len(c.terms))
	for i, t := range c.terms {
		list[i] = Term{
			Name: t.unit.Name, Kind: string(t.kind), Count: t.piece.Count, Arity: t.piece.Arity(),
			Structure: t.piece.Structure(), Bytes: t.piece.Bytes, Reused: t.reused,
		}
	}
	return list
}
