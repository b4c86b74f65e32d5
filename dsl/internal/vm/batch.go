package vm

import (
	"context"
	"sync"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// Batch evaluates an expression for many values of its params at once, after compiling has ended. It is safe for
// concurrent use.
type Batch struct{ machines sync.Pool }

// NewBatch compiles an expression that reads no label.
func NewBatch(params []*ir.Node, n *ir.Node) *Batch {
	program, env := Compile(params, nil, n), &Env{Context: context.Background()}
	program.widest = blockLanes
	return &Batch{sync.Pool{New: func() any {
		return &batchMachine{Machine: env.NewMachine(program), params: make([][]float64, len(params))}
	}}}
}

type batchMachine struct {
	*Machine
	params [][]float64
}

// Run fills out. For each block of it, fill is given its start and a column for each param, and sets those.
func (b *Batch) Run(out []float64, fill func(from int, params [][]float64)) {
	m := b.machines.Get().(*batchMachine)
	defer b.machines.Put(m)
	root := m.program.root
	for from := 0; from < len(out); from += m.width {
		m.steps, m.lanes = 0, min(m.width, len(out)-from)
		for i, column := range root.vars {
			m.params[i] = m.columns[column][:m.lanes]
		}
		fill(from, m.params)
		m.execute(root, m.lanes)
		copy(out[from:], m.Output(0))
	}
}
