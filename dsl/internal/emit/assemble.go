package emit

import (
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/lower"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// assembler joins pieces. It works on copies of them, which it points at the model's memory wherever that holds the same numbers.
type assembler struct {
	*mrf.Builder
	env       *vm.Env
	variables []*lower.Variable
	pieces    []*Piece
	hidden    float64 // by adding up the unary costs of several terms
}

// Assemble builds the model, and returns the pieces as parts of it. Where one term holds all the unary costs, or all
// the edges, the model takes them without a copy. It also returns how much cost all their rounding has hidden.
func Assemble(env *vm.Env, variables []*lower.Variable, pieces []*Piece) (_ *mrf.Model, _ []*Piece, hidden float64) {
	counts := make([]int32, lower.Count(variables))
	for _, v := range variables {
		for id := range v.Block.Size {
			counts[v.Block.First+id] = int32(v.Block.Labels)
		}
	}
	a := assembler{Builder: mrf.NewBuilder(counts), env: env, variables: variables}
	for _, p := range pieces {
		own := *p
		own.dense = slices.Clone(p.dense)
		a.pieces = append(a.pieces, &own)
	}
	if len(variables) == 1 && variables[0].Mask == nil && len(variables[0].Shape) > 0 {
		a.SetShape(variables[0].Shape...)
	}
	a.SetNames(mrf.Names{
		Variable: func(v int32) string { return lower.Owner(variables, v).SiteName(v) },
		Label:    func(v, label int32) string { return lower.Owner(variables, v).Labels.Name(int(label)) },
	})
	a.addUnaries(counts)
	a.addEdges()
	a.addCliques()
	a.addDenseTerms()
	env.Poll()
	model, err := a.Build()
	if err != nil {
		panic(grammar.Errorf(nil, "the terms do not add up: %v", err))
	}
	for _, p := range a.pieces {
		p.model = model
		a.hidden += p.Hidden
	}
	return model, a.pieces, a.hidden
}

func (a *assembler) addUnaries(counts []int32) {
	byBlock, hasRows := make([][]*denseCosts, len(a.variables)), make([]bool, len(a.variables))
	var all []*denseCosts
	rows := 0
	for _, p := range a.pieces {
		a.AddConstant(p.constant.Value())
		for i := range p.dense {
			d := &p.dense[i]
			byBlock[d.block.Index], all = append(byBlock[d.block.Index], d), append(all, d)
		}
		for _, v := range p.rowVariables {
			hasRows[lower.Owner(a.variables, v).Block.Index] = true
		}
		rows += len(p.rowCosts)
	}
	if len(all) == 1 && rows == 0 && all[0].buffer != nil && all[0].block.Size > 0 {
		block := all[0].block
		a.AdoptUnaries(int32(block.First), int32(block.First+block.Size), all[0].buffer)
		return
	}
	size := rows
	for _, list := range byBlock {
		if len(list) > 0 {
			size += len(list[0].costs)
		}
	}
	a.env.Afford(8*float64(size), "the sum of the unary costs")
	a.ReserveUnaries(size)
	for i, list := range byBlock {
		if len(list) > 0 {
			costs := a.addDense(list)
			if len(list) == 1 && !hasRows[i] {
				list[0].costs, list[0].buffer = costs, nil
			}
		}
	}
	for _, p := range a.pieces {
		rest := p.rowCosts
		for _, v := range p.rowVariables {
			a.hidden += addCosts(a.Unary(v), rest[:counts[v]])
			rest = rest[counts[v]:]
		}
	}
}

// chunk is how many costs or edges one thread copies at a time.
const chunk = 1 << 16

// inChunks calls do on all threads for runs that cover 0..n-1.
func (a *assembler) inChunks(n int, do func(from, to int)) {
	parallel.For(a.env.Threads, (n+chunk-1)/chunk, func(_, job int) {
		a.env.Poll()
		do(job*chunk, min((job+1)*chunk, n))
	})
}

func (a *assembler) addDense(list []*denseCosts) []float64 {
	block := list[0].block
	costs := a.Unaries(int32(block.First), int32(block.First+block.Size))
	hidden := make([]float64, len(costs)/chunk+1)
	a.inChunks(len(costs), func(from, to int) {
		sum := costs[from:to]
		copy(sum, list[0].costs[from:to])
		for _, d := range list[1:] {
			hidden[from/chunk] += addCosts(sum, d.costs[from:to])
		}
	})
	for _, lost := range hidden {
		a.hidden += lost
	}
	return costs
}

func (a *assembler) addEdges() {
	bases := make([]int32, len(a.pieces))
	tables, total, runs := int32(0), 0, 0
	for i, p := range a.pieces {
		bases[i], tables = tables, tables+int32(len(p.tables))
		for _, t := range p.tables {
			a.env.Poll()
			if t.potts {
				a.NameTable(a.AddPotts(t.rows, t.cols, t.values[0], t.values[1]), p.Name)
			} else {
				a.NameTable(a.AdoptTable(t.rows, t.cols, t.values), p.Name)
			}
		}
		a.addStencils(p, bases[i])
		for _, f := range p.formulas {
			a.AddFormula(f)
		}
		if p.loose.Len() > 0 {
			p.runs, p.loose = append(slices.Clip(p.runs), p.loose), mrf.Edges{}
		}
		if len(p.runs) == 0 {
			p.tableBase = bases[i]
		}
		for _, run := range p.runs {
			total, runs = total+run.Len(), runs+1
		}
	}
	for i, p := range a.pieces {
		if runs == 1 && len(p.runs) == 1 && p.tableBase == bases[i] {
			a.AdoptEdges(p.runs[0])
			return
		}
	}
	a.env.Afford(edgeBytes*float64(total), "the edges of all the terms")
	edges, at := a.AddEdges(total), 0
	for i, p := range a.pieces {
		first := at
		for _, run := range p.runs {
			a.inChunks(run.Len(), func(from, to int) {
				copied := edges.Slice(at+from, at+to)
				copyAll(copied, run.Slice(from, to))
				for e := range copied.Table {
					copied.Table[e] += bases[i] - p.tableBase
				}
			})
			at += run.Len()
		}
		p.runs, p.tableBase = nil, bases[i]
		if at > first {
			p.runs = []mrf.Edges{edges.Slice(first, at)}
		}
	}
}

// addStencils shares a piece's weights with the model, in which its tables start at a base.
func (a *assembler) addStencils(p *Piece, base int32) {
	p.stencils = slices.Clone(p.stencils)
	for i, s := range p.stencils {
		own := *s
		own.Bonds = slices.Clone(s.Bonds)
		for j := range own.Bonds {
			own.Bonds[j].Table += base - p.tableBase
		}
		p.stencils[i] = &own
		a.AddStencil(&own)
	}
}

func (a *assembler) addCliques() {
	var count, size int
	for _, p := range a.pieces {
		count, size = count+len(p.cliques), size+len(p.members)
	}
	a.ReserveCliques(count, size)
	var cliques, potentials, labelMaps int32
	for _, p := range a.pieces {
		for _, potential := range p.potentials {
			a.AddPotential(potential)
		}
		for _, labelMap := range p.labelMaps {
			a.AddLabelMap(labelMap)
		}
		members := p.members
		for _, record := range p.cliques {
			a.env.Poll()
			c := mrf.Clique{Members: members[:record.size], Weight: record.weight, Potential: potentials + record.potential}
			members = members[record.size:]
			if record.extras > 0 {
				c.Scales = p.extras[record.extras-1].scales
				for _, index := range p.extras[record.extras-1].maps {
					c.Maps = append(c.Maps, labelMaps+index)
				}
			}
			a.AddClique(c)
		}
		p.firstClique, cliques = cliques, cliques+int32(len(p.cliques))
		potentials, labelMaps = potentials+int32(len(p.potentials)), labelMaps+int32(len(p.labelMaps))
	}
}
