package belief

import (
	"math"

	"github.com/quench-mrf/quench/solvers/infer/internal/quick"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// kernel is a table, with its weights at the weight of its first edge, which is mostly that of all.
type kernel struct {
	*mrf.Table
	span    mrf.Span
	weight  float64
	weights []float64 // nil for a Potts table
	isUsual bool      // every edge has that weight
}

func (p *Propagation) makeKernels() {
	p.kernels = make([]kernel, len(p.model.Tables()))
	spans := p.model.TableSpans()
	for e, table := range p.edges.Table {
		k, weight := &p.kernels[table], p.edges.Weight[e]*p.coldness
		if k.Table != nil {
			k.isUsual = k.isUsual && weight == k.weight
			continue
		}
		*k = kernel{Table: &p.model.Tables()[table], span: spans[table], weight: weight, isUsual: true}
		if !k.IsPotts() {
			k.weights = make([]float64, len(k.Values))
			for i, cost := range k.Values {
				k.weights[i] = quick.Decay(max(weight*cost-k.least(weight), 0))
			}
		}
	}
}

func (k *kernel) least(weight float64) float64 { return min(weight*k.span.Low, weight*k.span.High) }

func (k *kernel) work() float64 {
	if k.isUsual {
		return float64(len(k.weights)) / 2
	}
	return 3 * float64(len(k.weights))
}

// pass sets sent[b] = -log Σ_a exp(-cavity[a] - cost(a, b)) for an edge, where a is a label of its V or else of its U.
// The least of the cavity is 0.
func (p *Propagation) pass(sent, cavity []float64, edge int32, fromV bool, s *scratch) {
	k, weight := &p.kernels[p.edges.Table[edge]], p.edges.Weight[edge]*p.coldness
	least, weights := k.least(weight), s.weights[:len(cavity)]
	copy(weights, cavity)
	total, _ := quick.Weigh(weights)
	if k.weights == nil {
		k.passPotts(sent, weights, total, weight)
	} else {
		k.passTable(sent, weights, weight, fromV)
	}
	// Where the sum is tiny, the labels that were too unlikely to have a weight may matter after all.
	const trusted = 1e-11
	for b, sum := range sent {
		if sum > trusted {
			sent[b] = least - math.Log(sum)
		} else {
			sent[b] = k.passInLogs(int32(b), cavity, weight, fromV, weights)
		}
	}
}

func (k *kernel) passPotts(sent, weights []float64, total, weight float64) {
	same, apart := quick.Decay(weight*k.Same-k.least(weight)), quick.Decay(weight*k.Apart-k.least(weight))
	for b := range sent {
		own := 0.0
		if b < len(weights) {
			own = weights[b]
		}
		sent[b] = same*own + apart*(total-own)
	}
}

func (k *kernel) passTable(sent, weights []float64, weight float64, fromV bool) {
	along, across := 1, int(k.Cols) // the strides of the labels that receive, and of those that send
	if fromV {
		along, across = across, along
	}
	clear(sent)
	least := k.least(weight)
	for a, own := range weights {
		switch {
		case own == 0:
		case weight == k.weight:
			for b := range sent {
				sent[b] += own * k.weights[a*across+b*along]
			}
		default:
			for b := range sent {
				sent[b] += own * quick.Decay(max(weight*k.Values[a*across+b*along]-least, 0))
			}
		}
	}
}

func (k *kernel) passInLogs(b int32, cavity []float64, weight float64, fromV bool, costs []float64) float64 {
	for a, cost := range cavity {
		if fromV {
			costs[a] = cost + weight*k.At(b, int32(a))
		} else {
			costs[a] = cost + weight*k.At(int32(a), b)
		}
	}
	return softLeast(costs)
}
