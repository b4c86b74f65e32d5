package sumproduct

import "math"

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

// in returns the weights or their logarithms, and computes them the first time.
func (w *weights) in(logs bool) []float64 {
	switch {
	case logs && w.logs == nil:
		w.logs = make([]float64, len(w.costs))
		for i := range w.logs {
			w.logs[i] = w.logAt(i)
		}
	case !logs && w.linear == nil:
		w.linear = make([]float64, len(w.costs))
		for i := range w.linear {
			w.linear[i] = math.Exp(w.logAt(i))
		}
	}
	if logs {
		return w.logs
	}
	return w.linear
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
