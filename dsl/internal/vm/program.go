// Package vm evaluates expressions over the bindings of a loop nest, hundreds of bindings at a time.
//
// Each node is a column with one lane for each binding, so the cost of interpreting it is paid once per block. A clause
// makes the lanes of its level from those of the level above: a loop repeats each lane, and a condition drops some.
// A node is computed above every loop that it does not depend on. The method is that of Blelloch and Sabot,
// "Compiling collection-oriented languages onto massively parallel computers", cut into blocks that fit a cache.
package vm

import (
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// Program computes outputs for each binding of a nest. It never changes, so machines may share it.
type Program struct {
	root      *level
	chain     []*level // one for each clause of the nest
	outputs   []int
	constants map[*ir.Node]int
	columns   int
	levels    int
	widest    float64 // the most lanes that a level may have
	work      float64 // an estimate of the loop steps
}

// level is the scope inside one clause.
type level struct {
	id     int
	parent *level
	clause ir.Clause
	steps  float64 // an estimate of its lanes in a whole run

	short    int      // the length of the loop, if that is constant and within a block
	input    int      // the parent's column of the clause's expression
	vars     []int    // the columns of the clause's variables
	captures [][2]int // columns to copy from the parent's lanes: from, to
	code     []instruction
	columns  map[*ir.Node]int
}

// instruction computes one node.
type instruction struct {
	node   *ir.Node
	kernel kernel
	out    int
	in     []int
	// A Load reads entry in[0]*stride + offset.
	stride, offset int
	chain          []*level // of a Reduce; in[0] is then a column of the last
	lost           int      // of a sum that may round: the column of what rounding has lost
}

// Compile prepares a program. The params are the variables that the nest does not bind.
func Compile(params []*ir.Node, nest ir.Nest, outputs ...*ir.Node) *Program {
	p := &Program{constants: map[*ir.Node]int{}, widest: 1, columns: 1} // column 0 stands for none
	p.root = p.newLevel(nil, ir.Clause{Vars: params})
	p.chain = p.newChain(p.root, nest)
	last := p.last()
	for _, output := range outputs {
		p.outputs = append(p.outputs, p.column(last, output))
	}
	return p
}

// Work estimates the steps of all the program's loops.
func (p *Program) Work() float64 { return p.work }

func (p *Program) last() *level {
	if len(p.chain) == 0 {
		return p.root
	}
	return p.chain[len(p.chain)-1]
}

func (p *Program) newColumn() int {
	p.columns++
	return p.columns - 1
}

func (p *Program) newLevel(parent *level, clause ir.Clause) *level {
	l := &level{id: p.levels, parent: parent, clause: clause, steps: 1, columns: map[*ir.Node]int{}}
	p.levels++
	for _, v := range clause.Vars {
		l.columns[v] = p.newColumn()
		l.vars = append(l.vars, l.columns[v])
	}
	if parent == nil {
		return l
	}
	l.input, l.steps = p.column(parent, clause.Expr), ir.Scalar(ir.Mul, parent.steps, clause.Steps())
	if clause.IsLoop() {
		p.work += l.steps
		if clause.Expr.Op == ir.Const && clause.Steps() <= blockLanes {
			l.short = int(clause.Steps())
		}
		p.widest = max(p.widest, l.steps)
		if clause.Expr.Op != ir.Const {
			p.widest = max(p.widest, blockLanes)
		}
	}
	return l
}

func (p *Program) newChain(parent *level, nest ir.Nest) []*level {
	chain := make([]*level, len(nest))
	for i, clause := range nest {
		parent = p.newLevel(parent, clause)
		chain[i] = parent
	}
	return chain
}

// column returns the column that holds a node at a level, and adds the code to fill it.
func (p *Program) column(l *level, n *ir.Node) int {
	columns := l.columns
	if n.Op == ir.Const {
		columns = p.constants
	}
	column, ok := columns[n]
	switch {
	case ok:
		return column
	case n.Op == ir.Const:
		column = p.newColumn()
	case l.inherits(n):
		from := p.column(l.parent, n)
		column = p.newColumn()
		l.captures = append(l.captures, [2]int{from, column})
	default:
		code := p.instruction(l, n)
		l.code, column = append(l.code, code), code.out
	}
	columns[n] = column
	return column
}

// inherits reports whether a node is better taken from the level above than computed here.
func (l *level) inherits(n *ir.Node) bool {
	if l.parent == nil {
		return false
	}
	if l.clause.IsLoop() {
		return !n.Uses(l.clause.Vars...)
	}
	_, computed := l.parent.columns[n]
	return computed || l.parent.inherits(n)
}

func (p *Program) instruction(l *level, n *ir.Node) instruction {
	code := instruction{node: n, stride: 1}
	args := n.Args
	switch n.Op {
	case ir.Var:
		panic("vm: a variable is neither bound nor a param")
	case ir.Reduce:
		code.chain = p.newChain(l, n.Nest)
		if n.Fold == ir.Add && !n.Whole {
			code.lost = p.newColumn()
		}
		if len(code.chain) > 0 {
			l = code.chain[len(code.chain)-1]
		}
	case ir.Load:
		index := args[0]
		if index.Op == ir.Add && index.Whole && index.Args[1].Op == ir.Const && index.Args[0].Low >= 0 {
			index, code.offset = index.Args[0], int(index.Args[1].Value)
		}
		if index.Op == ir.Mul && index.Whole && index.Args[1].Op == ir.Const && index.Args[0].Low >= 0 {
			index, code.stride = index.Args[0], int(index.Args[1].Value)
		}
		args = []*ir.Node{index}
	default:
		code.kernel = kernelOf(n)
	}
	code.in = slices.Grow(code.in, len(args))
	for _, arg := range args {
		code.in = append(code.in, p.column(l, arg))
	}
	code.out = p.newColumn()
	return code
}
