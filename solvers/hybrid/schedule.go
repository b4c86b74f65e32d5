package hybrid

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
)

const (
	taskSize     = 1 << 10 // edges or members
	leastForLeaf = 1 << 15 // the work that is worth a thread
	deepest      = 4
)

// task is a run of edges or of terms.
type task struct {
	from, to  int32
	low, high int32 // its least and greatest variable
	edges     bool
	block     int32
}

// schedule lets independent cliques run in parallel, in an order that only the problem decides. It halves the range of
// the variables again and again, and gives each task to the smallest block that holds its variables. Blocks of one
// depth share no variable. They are numbered as in a heap, from 1.
type schedule struct {
	tasks   []task
	starts  []int // of each block's tasks
	depth   int
	threads int
	halted  func() bool
}

func (s *schedule) plan(p *submodular.Problem, threads int, halted func() bool) {
	s.tasks, s.threads, s.halted = s.tasks[:0], threads, halted
	for from := 0; from < len(p.Edges); from += taskSize {
		s.tasks = append(s.tasks, task{from: int32(from), to: int32(min(from+taskSize, len(p.Edges))), edges: true})
	}
	work, pending, from := len(p.Edges), 0, int32(0)
	for i := range p.Terms {
		pending += termWork(&p.Terms[i])
		if pending >= taskSize/2 || i == len(p.Terms)-1 {
			s.tasks = append(s.tasks, task{from: from, to: int32(i + 1)})
			work, pending, from = work+pending, 0, int32(i+1)
		}
	}
	s.depth = min(bits.Len(uint(work/leastForLeaf/4)), deepest)
	if s.depth == 0 {
		s.threads = 1
	}
	const batch = 64
	parallel.For(s.threads, (len(s.tasks)+batch-1)/batch, func(_, job int) {
		for i := job * batch; i < min((job+1)*batch, len(s.tasks)); i++ {
			s.tasks[i].locate(p, s.depth)
		}
	})
	slices.SortStableFunc(s.tasks, func(a, b task) int { return cmp.Or(cmp.Compare(a.block, b.block), cmp.Compare(a.high, b.high)) })
	s.starts = buffer.Resized(s.starts, 2<<s.depth+1)
	for block := range s.starts {
		s.starts[block], _ = slices.BinarySearchFunc(s.tasks, int32(block), func(t task, block int32) int { return cmp.Compare(t.block, block) })
	}
}

// termWork is the cost of a visit, in members.
func termWork(t *submodular.Term) int {
	switch t.Kind {
	case submodular.Table:
		return 1 << t.Size
	case submodular.Function:
		return int(t.Size) * int(t.Size)
	}
	return int(t.Size)
}

func (t *task) locate(p *submodular.Problem, depth int) {
	low, high := int32(math.MaxInt32), int32(0)
	if t.edges {
		for _, e := range p.Edges[t.from:t.to] {
			low, high = min(low, e.U, e.V), max(high, e.U, e.V)
		}
	} else {
		last := &p.Terms[t.to-1]
		for _, v := range p.Members[p.Terms[t.from].At : last.At+last.Size] {
			low, high = min(low, v), max(high, v)
		}
	}
	leaf := func(v int32) int { return 1<<depth + int(v)<<depth/len(p.X) }
	t.low, t.high, t.block = low, high, int32(leaf(low)>>bits.Len(uint(leaf(low)^leaf(high))))
}

// run does every task, unless it is halted. The block of a task, below 2<<deepest, may pick where it leaves results.
func (s *schedule) run(do func(worker int, t *task)) {
	for depth := s.depth; depth >= 0; depth-- {
		parallel.For(s.threads, 1<<depth, func(worker, job int) {
			block := 1<<depth + job
			for i := s.starts[block]; i < s.starts[block+1] && !s.halted(); i++ {
				do(worker, &s.tasks[i])
			}
		})
	}
}

// ranges cuts 0..n-1 into one range for each leaf, and does them in parallel.
func (s *schedule) ranges(n int, do func(leaf, from, to int)) {
	parallel.For(s.threads, 1<<s.depth, func(_, leaf int) { do(leaf, leaf*n>>s.depth, (leaf+1)*n>>s.depth) })
}
