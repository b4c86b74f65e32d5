package emit

import (
	"errors"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// What the parts of a model take, in bytes.
const (
	edgeBytes      = mrf.EdgeBytes
	tableBytes     = 64
	cliqueBytes    = 32
	potentialBytes = 104
	curveBytes     = 56
)

// Piece is one term's share of a model. It never changes once it is made, so compilations share it.
type Piece struct {
	Name  string
	Count int // of bindings
	Bytes int
	// IsVerbatim says that the term reads one variable at most, so its costs are the values of its expression, with no rewrite.
	IsVerbatim bool
	// Cancelled is about the greatest size of the costs that a rewrite of the term makes cancel, or would.
	Cancelled float64
	// Rounding is how far the rounding of its sums may carry the piece's energy from the written one. Hidden is how much cost,
	// by which labelings differ, has been rounded away altogether. See blind.go.
	Rounding, Hidden float64

	// Borrows says that its formulas read the caller's arrays, so no other compilation may share it.
	Borrows bool

	constant mrf.Sum
	dense    []denseCosts
	denseAt  map[int]int // by block
	// Unary costs of single variables, end to end. A variable may have several rows.
	rowVariables []int32
	rowCosts     []float64

	stencils  []*mrf.Stencil
	runs      []mrf.Edges
	loose     mrf.Edges
	tables    []edgeTable
	tableBase int32 // what the edges add to the index of each table

	denseTerms []*mrf.DenseTerm
	densePairs float64 // the steps of the loops that they stand for

	formulas     []*mrf.Formula
	formulaCosts []float64 // a typical one of each

	cliques    []cliqueRecord
	members    []int32
	extras     []cliqueExtras
	origins    []cliqueOrigin
	potentials []mrf.Potential
	labelMaps  []mrf.LabelMap
	late       *lateFault

	// Where Assemble put it.
	model       *mrf.Model
	firstClique int32
}

// denseCosts is unary costs for every variable of a block.
type denseCosts struct {
	block  ir.Block
	costs  []float64
	buffer []float64 // the costs behind the zeros that a model's unaries open with, or nil
}

func (d *denseCosts) energy(labels []int32) vm.Cost {
	var tally vm.Tally
	var picked [256]float64
	costs, width := d.costs, d.block.Labels
	for run := range slices.Chunk(labels[d.block.First:][:d.block.Size], len(picked)) {
		for i, label := range run {
			picked[i] = costs[i*width+int(label)]
		}
		tally.Add(picked[:len(run)])
		costs = costs[len(run)*width:]
	}
	return tally.Cost()
}

type edgeTable struct {
	rows, cols int32
	values     []float64 // or, for Potts, its cost for equal labels and for others
	potts      bool
}

type cliqueRecord struct {
	weight                  float64
	potential, size, extras int32 // extras counts from 1, and 0 is none
}

type cliqueExtras struct {
	scales []float64
	maps   []int32
}

func (p *Piece) denseOf(block *ir.Block) []float64 {
	if i, ok := p.denseAt[block.Index]; ok {
		return p.dense[i].costs
	}
	return nil
}

func (e *emitter) addPotential(p mrf.Potential) int32 {
	p.Name = e.term.Name
	e.piece.potentials = append(e.piece.potentials, p)
	return int32(len(e.piece.potentials) - 1)
}

func (e *emitter) addLabelMap(m mrf.LabelMap) int32 {
	e.env.Spend(float64(4*len(m.Bin)+8*len(m.Amount)+48), "the cliques")
	e.piece.labelMaps = append(e.piece.labelMaps, m)
	return int32(len(e.piece.labelMaps) - 1)
}

// addClique copies the members, and keeps the scales and the maps.
func (e *emitter) addClique(c mrf.Clique) {
	e.env.Spend(float64(cliqueBytes+4*len(c.Members)+4*len(c.Maps)+8*len(c.Scales)), "the cliques")
	p := e.piece
	record := cliqueRecord{weight: c.Weight, potential: c.Potential, size: int32(len(c.Members))}
	if c.Scales != nil || c.Maps != nil {
		p.extras = append(p.extras, cliqueExtras{c.Scales, c.Maps})
		record.extras = int32(len(p.extras))
	}
	p.cliques, p.members = append(p.cliques, record), append(p.members, c.Members...)
	if len(p.members) > mrf.MaxMembers {
		panic(grammar.Errorf(nil, "the cliques have over %d members in all", mrf.MaxMembers))
	}
}

// Err returns the first invalid cost that one of the piece's functions has given a solver.
func (p *Piece) Err() error { return p.late.err() }

// Watch returns Err as a function that does not keep the piece in memory.
func (p *Piece) Watch() func() error { return p.late.err }

func (l *lateFault) err() error {
	if fault := l.first.Load(); fault != nil {
		return fault
	}
	return nil
}

// Energy returns the piece's share of the energy of a labeling. The piece must have come from Assemble.
func (p *Piece) Energy(labels []int32) vm.Cost { return p.EnergyWith(labels, (*mrf.DenseTerm).Score) }

// EnergyWith is Energy, given how to score a dense term.
func (p *Piece) EnergyWith(labels []int32, score func(t *mrf.DenseTerm, threads int, labels []int32) (energy, magnitude, variance float64)) vm.Cost {
	sum := vm.Cost{Sum: p.constant, Magnitude: math.Abs(p.constant.Value())}
	add := func(cost float64) {
		sum.Add(cost)
		sum.Magnitude += math.Abs(cost)
	}
	for _, d := range p.dense {
		sum.Join(d.energy(labels))
	}
	counts, at := p.model.LabelCounts(), 0
	for _, v := range p.rowVariables {
		add(p.rowCosts[at+int(labels[v])])
		at += int(counts[v])
	}
	for _, f := range p.formulas {
		energy, size := f.Score(labels)
		sum.Join(vm.Cost{Sum: energy, Magnitude: size})
	}
	tables := p.model.Stored().Tables()
	for _, s := range p.stencils {
		energy, size := s.Score(tables, labels, 0, s.Sites())
		sum.Join(vm.Cost{Sum: energy, Magnitude: size})
	}
	for _, edges := range p.runs {
		for e, u := range edges.U {
			if cost := tables[edges.Table[e]].At(labels[u], labels[edges.V[e]]); cost != 0 { // few are, in a segmented image
				add(edges.Weight[e] * cost)
			}
		}
	}
	for _, t := range p.denseTerms {
		energy, size, _ := score(t, 0, labels)
		sum.Add(energy)
		sum.Magnitude += size
	}
	var scratch mrf.CliqueScratch
	for c := range int32(len(p.cliques)) {
		add(p.model.CliqueCost(p.firstClique+c, labels, &scratch))
	}
	return sum
}

// BrokenPromise returns the witness that a Go function which the model declares submodular is not, if samples find one.
// The piece must have come from Assemble.
func (p *Piece) BrokenPromise() error {
	if !p.model.IsBinary() || !slices.ContainsFunc(p.potentials, func(f mrf.Potential) bool { return f.Promised }) {
		return nil
	}
	checker := mrf.SubmodularChecker{Model: p.model}
	for c := p.firstClique; c < p.firstClique+int32(len(p.cliques)); c++ {
		if !p.model.KeepsPromise(c) {
			continue
		}
		if witness, found := errors.AsType[*mrf.Violation](checker.Check(c)); found {
			return witness
		}
	}
	return nil
}
