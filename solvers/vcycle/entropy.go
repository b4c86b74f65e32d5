package vcycle

// Algorithm 3 of the paper, with three things that it leaves unsaid. Each table's row and column means move into the
// unary costs first. An edge sees only its share of a variable's unary costs. The temperature comes from the tables,
// so that the scale of the energy does not matter. It costs a few passes over each edge's table.

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/local"
)

const (
	// negligible is the cost, in temperatures above the least, from which a pair of labels counts as impossible.
	negligible = 12
	// ownWeight scales a variable's own costs in its interpolation. At full weight, most members would never follow their seed.
	ownWeight = 0.3
	// span is how many variables are scored between two pauses, by each of several threads.
	span, spansAtOnce = 256, 8
)

// entropy makes a variable follow the neighbour that leaves it the least conditional entropy.
type entropy struct {
	stars
	bins, threads int

	own           [][]float64 // each variable's unary costs, with the means of its tables
	memory, costs []float64
	state         local.State
	temperature   float64
	links         [][]link // by span
}

// link says that a variable may follow the other end of one of its arcs.
type link struct {
	v, arc  int32
	entropy float32 // as a share of the most that v can have
}

func (e *entropy) group(l *level, rng *rand.Rand, spend func(int64)) {
	e.reset(l)
	e.normalise(spend)
	e.links = make([][]link, (l.model.NumVariables()+span-1)/span)
	e.eachSpan(spend, e.score)

	if current := l.current(); current != nil {
		e.state.Reset(&l.problem, current)
	}
	links := slices.Concat(e.links...)
	rng.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
	for _, link := range sortByBin(links, e.bins) {
		arc := l.problem.Arcs(link.v)[link.arc]
		switch {
		case !e.isFree(link.v) || !e.canLead(arc.To):
		case onlyCompares(&l.problem, link.v, arc):
			e.joinAsCopy(link.v, arc.To)
		default:
			e.interpolate(link.v, arc)
		}
	}
	e.finish()
	spend(20 * l.size())
}

// interpolate makes v follow an arc. It looks beyond that edge, to the other neighbours at their current labels.
func (e *entropy) interpolate(v int32, arc local.Arc) {
	own := e.own[v]
	e.table, e.costs = arcTable(&e.problem, v, arc, e.table), append(e.costs[:0], own...)
	center(e.table, e.costs)
	for label, cost := range own {
		e.costs[label] = ownWeight * cost
	}
	if current := e.current(); current != nil {
		_, conditional, _ := e.state.Options(v)
		row := e.table[int(current[arc.To])*len(own):]
		for label, cost := range own {
			e.costs[label] += conditional[label] - cost - row[label]
		}
	}
	e.joinAtBest(v, arc, e.table, e.costs)
}

// sortByBin orders the links by classes of entropy, which span the range that occurs.
func sortByBin(links []link, bins int) []link {
	next, sorted := make([]int, bins+1), make([]link, len(links))
	low, high := float32(1), float32(0)
	for _, link := range links {
		low, high = min(low, link.entropy), max(high, link.entropy)
	}
	binOf := func(l link) int { return min(max(int((l.entropy-low)/max(high-low, 1e-9)*float32(bins)), 0), bins-1) }
	for _, link := range links {
		next[binOf(link)+1]++
	}
	for bin := range bins {
		next[bin+1] += next[bin]
	}
	for _, link := range links {
		sorted[next[binOf(link)]] = link
		next[binOf(link)]++
	}
	return sorted
}

// eachSpan visits ranges of variables in parallel. A visit returns its work.
func (e *entropy) eachSpan(spend func(int64), visit func(from, to int32) int64) {
	n := e.model.NumVariables()
	for first := 0; first < n; first += span * spansAtOnce {
		var work [spansAtOnce]int64
		parallel.For(e.threads, min(spansAtOnce, (n-first+span-1)/span), func(_, job int) {
			from := first + job*span
			work[job] = visit(int32(from), int32(min(from+span, n)))
		})
		for _, units := range work {
			spend(units)
		}
	}
}

// center subtracts the means of the rows and of the columns from a table, and leaves the latter in means.
func center(table, means []float64) {
	clear(means)
	share := float64(len(means)) / float64(len(table))
	for row := range slices.Chunk(table, len(means)) {
		mean := 0.0
		for _, cost := range row {
			mean += cost
		}
		mean /= float64(len(row))
		for i := range row {
			row[i] -= mean
			means[i] += share * row[i]
		}
	}
	for row := range slices.Chunk(table, len(means)) {
		for i, mean := range means {
			row[i] -= mean
		}
	}
}

// normalise finds each variable's own costs, and the temperature.
func (e *entropy) normalise(spend func(int64)) {
	p, counts := &e.problem, e.model.LabelCounts()
	e.own, e.memory = make([][]float64, len(counts)), e.memory[:0]
	for v := range int32(len(counts)) {
		if slices.ContainsFunc(p.Arcs(v), func(arc local.Arc) bool { return !onlyCompares(p, v, arc) }) {
			for label := range counts[v] {
				e.memory = append(e.memory, p.UnaryCost(v, label))
			}
			e.own[v] = e.memory[len(e.memory)-int(counts[v]):]
		}
	}
	strengths := make([]float64, (len(counts)+span-1)/span)
	e.eachSpan(spend, func(from, to int32) (work int64) {
		var table, means []float64
		for v := from; v < to; v++ {
			for _, arc := range p.Arcs(v) {
				if work += 20; onlyCompares(p, v, arc) {
					strengths[from/span] += math.Abs(attraction(p, arc)) / 2
					continue
				}
				table, means = arcTable(p, v, arc, table), append(means[:0], e.own[v]...)
				center(table, means)
				for label, mean := range means {
					e.own[v][label] += mean
				}
				for _, cost := range table {
					strengths[from/span] += math.Abs(cost) / float64(len(table))
				}
				work += 4 * int64(len(table))
			}
		}
		return work
	})
	e.temperature = 0
	for _, strength := range strengths {
		e.temperature += strength
	}
	// Where there are many edges, each tells less, and only a lower temperature sets them apart.
	arcs := float64(2 * e.model.Edges().Len())
	e.temperature *= knob("ET", 1.5) / arcs / math.Sqrt(arcs/float64(len(counts)))
	if !(e.temperature > 0) {
		e.temperature = 1
	}
}

// attraction returns what a Potts arc charges for different labels over equal ones.
func attraction(p *local.Problem, arc local.Arc) float64 {
	return p.ArcCost(arc, 0, 1) - p.ArcCost(arc, 0, 0)
}

// score lists the links of a range of variables.
func (e *entropy) score(from, to int32) (work int64) {
	p := &e.problem
	var (
		table, means []float64
		links        []link
	)
	for v := from; v < to; v++ {
		for i, arc := range p.Arcs(v) {
			own, other := e.own[v], e.own[arc.To]
			if onlyCompares(p, v, arc) {
				pull := attraction(p, arc)
				if work += 20; pull <= 0 || !e.mayCopy(v, arc.To) {
					continue
				}
				own, table = []float64{0, 0}, append(table[:0], 0, pull)
			} else {
				table, means = arcTable(p, v, arc, table), append(means[:0], own...)
				center(table, means)
				ownShare, otherShare := 1/float64(len(p.Arcs(v))), 1/float64(len(p.Arcs(arc.To)))
				for b, cost := range other {
					row := table[b*len(own):]
					for a := range own {
						row[a] += ownShare*own[a] + otherShare*cost
					}
				}
			}
			share := conditionalEntropy(table, len(own), e.temperature) / math.Log(float64(max(len(own), 2)))
			links = append(links, link{v, int32(i), float32(share)})
			work += 50 + 8*int64(len(table))
		}
	}
	e.links[from/span] = links
	return work
}

// conditionalEntropy returns the entropy of the column given the row, when entries are drawn by their costs: equation 7.
func conditionalEntropy(table []float64, columns int, temperature float64) float64 {
	least, total, sum := slices.Min(table), 0.0, 0.0
	for row := range slices.Chunk(table, columns) {
		mass := 0.0
		for _, cost := range row {
			if excess := (cost - least) / temperature; excess < negligible {
				weight := math.Exp(-excess)
				mass, sum = mass+weight, sum+weight*excess
			}
		}
		if mass > 0 {
			total, sum = total+mass, sum+mass*math.Log(mass)
		}
	}
	return sum / total
}
