package tables

// Labels go if they cannot stay below the limit, which includes arc consistency, or if another label is as good
// whatever the neighbours do (Goldstein, "Efficient rotamer elimination applied to protein side-chains and related
// spin glasses"). Only the few most promising labels are tried as rivals, which keeps a visit linear.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/internal/vec"
)

const mostRivals = 3

// rival is a label that stays, and its score.
type rival struct {
	label int32
	score float64
}

// prune removes the labels of v that no optimum needs.
func (e *editor) prune(v int32) {
	if e.gone[v] {
		return
	}
	e.score(v)
	dominators, rivals := e.scope[:0], make([]rival, 0, mostRivals)
	for label, score := range e.scores {
		dominators = append(dominators, -1)
		if e.Constant+score >= e.Limit {
			e.scores[label] = math.Inf(1)
		}
	}
	e.scope = dominators
	// The cheapest labels come first, until enough of them have stayed. A label's score is set aside once it is judged.
	for label := Cheapest(e.scores); len(rivals) < mostRivals && e.scores[label] < math.Inf(1); label = Cheapest(e.scores) {
		dominators[label] = e.dominator(v, label, rivals)
		if dominators[label] == label {
			rivals = append(rivals, rival{label, e.scores[label]})
		}
		e.scores[label] = math.Inf(1)
	}
	staying := 0
	for label := range e.Counts[v] {
		if e.scores[label] < math.Inf(1) {
			dominators[label] = e.dominator(v, label, rivals)
		}
		if dominators[label] == label {
			staying++
		}
	}
	switch {
	case staying == 0:
		e.Constant = math.Inf(1)
	case staying < len(dominators) || staying == 1:
		e.restrict(v, slices.Clone(dominators))
	}
}

// score finds the least entry of each label of v in each of its factors, and their sum with the unary cost.
func (e *editor) score(v int32) {
	factors, count := e.factorsOf(v), int(e.Counts[v])
	e.scores, e.floors = append(e.scores[:0], e.Unary[v]...), buffer.Zeroed(e.floors, count*len(factors))
	work := 50
	for i, f := range factors {
		values, floors := e.Factors[f].Values, e.floors[i*count:][:count]
		read := leastByLabel(floors, values, e.Factors[f].axis(e.Counts, v))
		vec.Add(e.scores, floors)
		const scatteredWork = 8 // for an entry, where the search skips most others
		work += 30 + min(len(values), scatteredWork*read)
	}
	e.joiner.Meter.Spend(work)
}

// leastByLabel finds the least entry of each label, and returns how many it has read. No cost is negative, so a 0 ends the
// search for its label, and in a table of constraints that comes soon.
func leastByLabel(floors, values []float64, stride int) (read int) {
	for label := range floors {
		least := math.Inf(1)
		for at := label * stride; at < len(values) && least > 0; at += stride * len(floors) {
			for _, value := range values[at:][:stride] {
				least = vec.Lesser(least, value)
			}
			read += stride
		}
		floors[label] = least
	}
	return read
}

// dominator returns a rival that dominates the label, or else the label.
func (e *editor) dominator(v, label int32, rivals []rival) int32 {
	for _, r := range rivals {
		if e.losesTo(v, int(label), int(r.label), e.scores[label]-r.score) {
			return r.label
		}
	}
	return label
}

// losesTo reports whether the label never costs less than its rival. The margin is the difference of their scores,
// which each factor can only narrow.
func (e *editor) losesTo(v int32, label, rival int, margin float64) bool {
	count, work := int(e.Counts[v]), 0
	for i, f := range e.at[v] {
		values, stride := e.Factors[f].Values, e.Factors[f].axis(e.Counts, v)
		assumed := e.floors[i*count+label] - e.floors[i*count+rival]
		least := assumed
		for at := 0; at < len(values); at += stride * count {
			rivalCosts := values[at+rival*stride:][:stride]
			for k, cost := range values[at+label*stride:][:stride] {
				// Where both are forbidden the difference is NaN, and rightly counts for nothing.
				if difference := cost - rivalCosts[k]; difference < least {
					least = difference
				}
			}
		}
		work += 10 + 2*len(values)/count
		margin += least - assumed
		if margin < 0 {
			break
		}
	}
	e.joiner.Meter.Spend(work)
	return margin >= 0
}

// restrict leaves v the labels that are their own dominators. With one label left, v leaves its factors.
func (e *editor) restrict(v int32, dominators []int32) {
	kept := make([]int32, 0, len(dominators))
	for label, dominator := range dominators {
		if int(dominator) == label {
			kept = append(kept, dominator)
		}
	}
	count, factors := int(e.Counts[v]), e.at[v]
	for _, f := range factors {
		factor := &e.Factors[f]
		factor.Values = sliced(factor.Values, count, factor.axis(e.Counts, v), kept)
		e.joiner.Meter.Spend(60 + 2*len(factor.Values))
		e.wake(factor.Scope)
	}
	e.Unary[v] = sliced(e.Unary[v], count, 1, kept)
	e.trail.Restrict(v, kept, dominators)
	if len(kept) > 1 {
		for _, f := range factors {
			e.dropIfFlat(f)
		}
		return
	}
	e.Constant += e.Unary[v][0]
	for _, f := range e.detach(v) {
		e.insert(Factor{Scope: without(f.Scope, v), Values: f.Values})
	}
}

// detach removes v and returns its factors.
func (e *editor) detach(v int32) []Factor {
	bucket := make([]Factor, 0, len(e.at[v])+1)
	for _, f := range e.at[v] {
		bucket, e.Factors[f] = append(bucket, e.Factors[f]), Factor{}
	}
	e.at[v], e.gone[v] = nil, true
	return bucket
}

func sliced(values []float64, count, stride int, kept []int32) []float64 {
	out := make([]float64, 0, len(values)/count*len(kept))
	for ; len(values) > 0; values = values[count*stride:] {
		for _, label := range kept {
			if stride == 1 {
				out = append(out, values[label])
			} else {
				out = append(out, values[int(label)*stride:][:stride]...)
			}
		}
	}
	return out
}

func without(scope []int32, v int32) []int32 {
	at := slices.Index(scope, v)
	switch at {
	case 0:
		return scope[1:]
	case len(scope) - 1:
		return scope[:at:at]
	}
	return slices.Concat(scope[:at], scope[at+1:])
}

// Project moves each label's least entry out of a table, which the caller must own, and into the unary costs.
// A table that only adds up unary costs is left flat.
func (n *Network) Project(f Factor) {
	var few [64]float64
	for _, v := range f.Scope {
		count, stride := int(n.Counts[v]), f.axis(n.Counts, v)
		floors := slices.Grow(few[:0], count)[:count]
		leastByLabel(floors, f.Values, stride)
		for label, floor := range floors {
			n.Unary[v][label] += floor
			if floor == 0 || math.IsInf(floor, 1) {
				continue
			}
			for at := label * stride; at < len(f.Values); at += count * stride {
				for k := at; k < at+stride; k++ {
					f.Values[k] -= floor
				}
			}
		}
	}
}
