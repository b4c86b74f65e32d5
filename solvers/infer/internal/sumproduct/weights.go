package sumproduct

import (
	"math"

	"github.com/quench-mrf/quench/internal/buffer"
)

const (
	// widestRange is the most natural logarithms by which a product may differ from 1. A float64 holds 708.
	widestRange = 660
	// negligible is the logarithm of a share that rounds to nothing beside 1, even a million times over.
	negligible = -52
)

// weights is a factor's table, in whichever forms its buckets need. Factors with the same costs share one.
type weights struct {
	costs               []float64
	weight, temperature float64
	least               float64 // of the weighted costs; it has the weight 1
	span                float64 // minus the logarithm of the least weight that is not 0
	linear, logs        []float64
	isFleeting          bool // there is no room to keep those
}

// measure finds the range of the weighted costs, and returns the least.
func (w *weights) measure() float64 {
	least, most := math.Inf(1), math.Inf(-1)
	for _, cost := range w.costs {
		cost *= w.weight
		if cost < least {
			least = cost
		}
		if cost > most && cost <= math.MaxFloat64 {
			most = cost
		}
	}
	w.least, w.span = least, (most-least)/w.temperature
	return least
}

func (w *weights) logAt(index int) float64 {
	const lowest = -1e290 // a finite cost never forbids, however cold it is
	cost := w.costs[index]
	if cost > math.MaxFloat64 {
		return math.Inf(-1)
	}
	log := (w.least - float64(cost*w.weight)) / w.temperature
	if log < lowest {
		return lowest
	}
	return log
}

// in returns the weights or their logarithms, and computes them the first time. A fleeting table has them computed each
// time, in the scratch.
func (w *weights) in(logs bool, scratch *[]float64) []float64 {
	stored := &w.linear
	if logs {
		stored = &w.logs
	}
	if w.isFleeting {
		stored = scratch
	} else if *stored != nil {
		return *stored
	}
	*stored = buffer.Resized(*stored, len(w.costs))
	values, last, value := *stored, math.NaN(), 0.0
	for i, cost := range w.costs {
		if cost != last { // most large tables have long runs of one cost
			last, value = cost, w.at(i, logs)
		}
		values[i] = value
	}
	return values
}

func (w *weights) at(index int, logs bool) float64 {
	if logs {
		return w.logAt(index)
	}
	return math.Exp(w.logAt(index))
}

// meanLog returns the expectation of the logarithms under a marginal of the table.
func (w *weights) meanLog(marginal []float64) (mean float64) {
	last, log := math.NaN(), 0.0
	for i, p := range marginal {
		if p > 0 {
			if w.costs[i] != last {
				last, log = w.costs[i], w.logAt(i)
			}
			mean += p * log
		}
	}
	return mean
}

// message is a bucket's sum over its variable. After a pass down, it holds the marginal of its scope.
type message struct {
	values []float64
	inLogs bool
	// top is the logarithm of the greatest value, by which its reader divides, and span the range below that.
	top, span float64
}

// convert puts the values in logarithms, or takes them out.
func (m *message) convert(logs bool) {
	switch {
	case logs == m.inLogs:
	case logs:
		for i, value := range m.values {
			m.values[i] = math.Log(value)
		}
	default:
		for i, value := range m.values {
			m.values[i] = math.Exp(value - m.top)
		}
		m.top = 0
	}
	m.inLogs = logs
}

// reach returns by how many natural logarithms a product can move from 1 through this message.
func (m *message) reach() float64 {
	if m.inLogs {
		return m.span
	}
	return m.span + math.Abs(m.top)
}

// share returns exp(log) for a logarithm relative to the greatest of a sum.
func share(log float64) float64 {
	switch {
	case log == 0:
		return 1
	case log > negligible:
		return math.Exp(log)
	}
	return 0 // also for the NaN of two infinities
}
