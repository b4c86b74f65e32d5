package tables

// A variable is eliminated when the table that replaces its factors is small (Bertelè and Brioschi, "Nonserial Dynamic
// Programming"), or when a neighbour's label leaves it no choice.

import (
	"math"
	"slices"
)

func (e *editor) eliminate(v int32) {
	if e.gone[v] {
		return
	}
	scope, replaced := e.scope[:0], 0
	for _, f := range e.factorsOf(v) {
		replaced += len(e.Factors[f].Values)
		for _, u := range e.Factors[f].Scope {
			if u != v && !slices.Contains(scope, u) {
				scope = append(scope, u)
			}
		}
		if len(scope) > e.Arity {
			break
		}
	}
	e.scope = scope
	e.joiner.Meter.Spend(100 + 5*len(e.at[v]))
	size := Volume(e.Counts, scope)
	if len(scope) > e.Arity || size > max(e.Entries, replaced) || size*int(e.Counts[v]) > max(e.Effort, replaced) {
		e.substitute(v)
		return
	}
	bucket := append(e.detach(v), Factor{Scope: []int32{v}, Values: e.Unary[v]})
	e.trail.steps = append(e.trail.steps, step{v: v, bucket: bucket})
	e.insertLeast(scope, v, bucket)
}

// insertLeast inserts the sum of the parts, at its least over v, as a table over the scope.
func (e *editor) insertLeast(scope []int32, v int32, parts []Factor) {
	all := slices.Concat(scope, []int32{v})
	e.insert(Factor{Scope: all[:len(scope)], Values: e.joiner.Join(e.Counts, all, len(scope), parts)})
}

// substitute replaces v by a neighbour with no more labels, if their edge allows one label of v for each of those.
func (e *editor) substitute(v int32) {
	for i, f := range e.at[v] {
		edge := e.Factors[f]
		if len(edge.Scope) != 2 {
			continue
		}
		leader := edge.Scope[0] + edge.Scope[1] - v
		if e.Counts[leader] > e.Counts[v] {
			continue
		}
		follows := e.forcedLabels(&edge, leader, v)
		if follows == nil {
			continue
		}
		bucket := e.detach(v)
		e.trail.steps = append(e.trail.steps, step{v: v, bucket: []Factor{bucket[i]}})
		for _, factor := range append(bucket, Factor{Scope: []int32{v}, Values: e.Unary[v]}) {
			e.insert(e.substituted(factor, v, leader, follows))
		}
		return
	}
}

// forcedLabels returns the one label of v that each label of the leader allows, or nil if there is ever a choice.
func (e *editor) forcedLabels(edge *Factor, leader, v int32) []int32 {
	leaderStride, stride := edge.axis(e.Counts, leader), edge.axis(e.Counts, v)
	var follows []int32
	for a := range int(e.Counts[leader]) {
		allowed, last := 0, 0
		for b := range int(e.Counts[v]) {
			if edge.Values[a*leaderStride+b*stride] < math.Inf(1) {
				allowed, last = allowed+1, b
				if allowed > 1 {
					return nil
				}
			}
		}
		follows = append(follows, int32(last))
	}
	return follows
}

// substituted returns the factor with the leader in the place of v.
func (e *editor) substituted(f Factor, v, leader int32, follows []int32) Factor {
	e.joiner.Meter.Spend(100 + 4*len(f.Values))
	count, stride := int(e.Counts[v]), f.axis(e.Counts, v)
	if !slices.Contains(f.Scope, leader) {
		scope := slices.Clone(f.Scope)
		scope[slices.Index(scope, v)] = leader
		return Factor{Scope: scope, Values: sliced(f.Values, count, stride, follows)}
	}
	leaderStride := f.axis(e.Counts, leader)
	values := make([]float64, 0, len(f.Values)/count)
	for outer := 0; outer < len(f.Values); outer += count * stride {
		for at := outer; at < outer+stride; at++ {
			values = append(values, f.Values[at+stride*int(follows[at/leaderStride%len(follows)])])
		}
	}
	return Factor{Scope: without(f.Scope, v), Values: values}
}
