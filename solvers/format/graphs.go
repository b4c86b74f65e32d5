package format

import (
	"math"
	"strings"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// Binary models given as lists of weighted pairs, one to a line, with variables numbered from 1.

// readPairs reads m lines of `i j weight`. If the first has no weight, none has, and each weighs 1.
func readPairs(s *scanner, b *mrf.Builder, item string, n, m int, add func(u, v int32, weight float64)) {
	weighted, lines := true, s.promise(m, "lines", 2)
	b.ReserveEdges(lines)
	s.each(item, lines, func(i int) {
		u, v := s.integer("a variable", 1, n), s.integer("a variable", 1, n)
		if i == 0 {
			weighted = s.moreOnLine()
		}
		weight := 1.0
		if s.moreOnLine() != weighted {
			s.fail("either every line has a weight or none has: is the file cut short?")
		} else if weighted {
			weight = s.finite("a weight")
		}
		if s.err == nil {
			add(int32(u-1), int32(v-1), weight)
		}
	})
	s.end(m, "lines")
}

// readMaxCut reads `n m` and the edges of a graph. The energy is minus the weight of the cut.
func readMaxCut(s *scanner, file *File) *mrf.Builder {
	file.Maximises = true
	counts := s.binaryVariables(s.integer("the number of nodes", 0, math.MaxInt32))
	m := s.integer("the number of edges", 0, math.MaxInt32)
	if s.wordsLeftOnLine() == 1 { // the torus graphs of DIMACS have a third number, which says nothing about the cut
		s.number("the end of the header")
	}
	b := mrf.NewBuilder(counts)
	apart := b.AddPotts(2, 2, 0, 1)
	readPairs(s, b, "edge", len(counts), m, func(u, v int32, weight float64) { b.AddEdge(u, v, apart, -weight) })
	return b
}

// readQPBO reads toulbar2's format for x'Wx: `n m`, and one triangle of W, so an entry off the diagonal counts twice.
// A negative n means spins, and a negative m maximises. As in toulbar2, the diagonal is linear even in spins.
func readQPBO(s *scanner, file *File) *mrf.Builder {
	n := s.integer("the number of variables", -math.MaxInt32, math.MaxInt32)
	counts := s.binaryVariables(max(n, -n))
	m := s.integer("the number of entries", -math.MaxInt32, math.MaxInt32)
	values, sign := []float64{0, 1}, 1.0
	if n < 0 {
		values = []float64{1, -1}
		file.LabelValues = values
	}
	if m < 0 {
		file.Maximises, sign = true, -1
	}
	b := mrf.NewBuilder(counts)
	mixed := values[0] * values[1]
	product := b.AddTable(2, 2, []float64{values[0] * values[0], mixed, mixed, values[1] * values[1]})
	readPairs(s, b, "entry", len(counts), max(m, -m), func(u, v int32, weight float64) {
		if weight *= sign; u == v {
			b.AddUnary(u, []float64{weight * values[0], weight * values[1]})
		} else {
			b.AddEdge(u, v, product, 2*weight)
		}
	})
	return b
}

// readQUBO reads the format of qbsolv: comments, `p qubo TOPOLOGY VARIABLES DIAGONALS COUPLERS`, and lines of `i j weight`.
// Unlike those of the other formats, its variables count from 0, and each entry counts once.
func readQUBO(s *scanner, _ *File) *mrf.Builder {
	const problemLine = `the line "p qubo 0 VARIABLES DIAGONALS COUPLERS"`
	skipComments := func() {
		for s.more() && s.text[s.at]|0x20 == 'c' {
			s.skipLine()
		}
	}
	skipComments()
	if !strings.EqualFold(string(s.word(problemLine)), "p") || !strings.EqualFold(string(s.word(problemLine)), "qubo") {
		s.unexpected(problemLine)
	}
	s.word("the topology")
	counts := s.binaryVariables(s.integer("the number of variables", 0, math.MaxInt32))
	lines := s.count("diagonal entries", 3) + s.count("couplers", 3)
	b := mrf.NewBuilder(counts)
	product := b.AddTable(2, 2, []float64{0, 0, 0, 1})
	if s.err == nil {
		b.ReserveEdges(lines)
	}
	s.each("entry", lines, func(int) {
		skipComments()
		u, v := int32(s.integer("a variable", 0, len(counts)-1)), int32(s.integer("a variable", 0, len(counts)-1))
		if !s.moreOnLine() {
			s.fail("this line has no weight: is the file cut short?")
		}
		switch weight := s.finite("a weight"); {
		case s.err != nil:
		case u == v:
			b.AddUnary(u, []float64{0, weight})
		default:
			b.AddEdge(u, v, product, weight)
		}
	})
	skipComments()
	s.end(lines, "entries")
	return b
}

// network is a DIMACS max-flow problem. The energy is the capacity of a cut, and label 0 is the source's side.
// The source and the sink stay variables, held to their sides, so that nodes keep their numbers.
type network struct {
	counts       []int32
	source, sink int32 // or -1
	announced    int
	arcs         []arc
}

type arc struct {
	from, to int32
	capacity float64
}

func readMaxFlow(s *scanner, _ *File) *mrf.Builder {
	const problemLine = `the line "p max NODES ARCS"`
	g := network{source: -1, sink: -1}
	for s.more() {
		switch kind := s.word(""); {
		case kind[0]|0x20 == 'c':
			s.skipLine()
		case len(kind) == 1 && kind[0]|0x20 == 'p' && g.counts == nil:
			if !strings.EqualFold(string(s.word("max")), "max") {
				s.unexpected(problemLine)
			}
			g.counts = s.binaryVariables(s.integer("the number of nodes", 2, math.MaxInt32))
			g.announced = s.count("arcs", 4)
			g.arcs = make([]arc, 0, g.announced)
		case g.counts == nil:
			s.unexpected(problemLine)
		case len(kind) == 1 && kind[0]|0x20 == 'n':
			g.readTerminal(s)
		case len(kind) == 1 && kind[0]|0x20 == 'a':
			a := arc{g.readNode(s), g.readNode(s), s.number("a capacity")}
			if g.arcs = append(g.arcs, a); a.capacity < 0 {
				s.unexpected("a capacity that is not negative")
			}
		default:
			s.unexpected("a line that starts with c, n or a")
		}
	}
	switch {
	case g.counts == nil:
		s.cutShort(problemLine)
	case g.source < 0 || g.sink < 0 || g.source == g.sink:
		s.fail(`the source and the sink must be two nodes, named by the lines "n NODE s" and "n NODE t"`)
	case len(g.arcs) != g.announced:
		s.fail("the file has %d arcs, but announces %d", len(g.arcs), g.announced)
	}
	if s.err != nil {
		return nil
	}
	return g.builder()
}

func (g *network) readNode(s *scanner) int32 { return int32(s.integer("a node", 1, len(g.counts)) - 1) }

func (g *network) readTerminal(s *scanner) {
	node := g.readNode(s)
	switch role := strings.ToLower(string(s.word("s or t"))); {
	case role == "s" && g.source < 0:
		g.source = node
	case role == "t" && g.sink < 0:
		g.sink = node
	default:
		s.unexpected("s for the one source, or t for the one sink")
	}
}

func (g *network) builder() *mrf.Builder {
	b := mrf.NewBuilder(g.counts)
	b.Unary(g.source)[1] = math.Inf(1)
	b.Unary(g.sink)[0] = math.Inf(1)
	forward := b.AddTable(2, 2, []float64{0, 1, 0, 0})
	for _, a := range g.arcs {
		switch {
		case a.to == g.source || a.from == g.sink || a.from == a.to: // never cut
		case a.from == g.source:
			b.Unary(a.to)[1] += a.capacity
		case a.to == g.sink:
			b.Unary(a.from)[0] += a.capacity
		default:
			b.AddEdge(a.from, a.to, forward, a.capacity)
		}
	}
	return b
}
