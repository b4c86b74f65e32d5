package main

import (
	"fmt"

	"github.com/quench-mrf/quench/bench/internal/bk"
	"github.com/quench-mrf/quench/bench/internal/peer"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// gco runs the peer on a grid with whole costs and one table, and returns the energy after each move.
func gco(m *mrf.Model) ([]bk.Point, error) {
	metric := peer.Metric{Width: int32(m.Shape()[1]), Height: int32(m.Shape()[0]), Labels: int32(m.MaxLabels())}
	for _, cost := range m.Tables()[0].Costs() {
		metric.Table = append(metric.Table, int32(cost))
	}
	for v := range int32(m.NumVariables()) {
		for _, cost := range m.Unary(v) {
			metric.Unary = append(metric.Unary, int32(cost))
		}
	}
	edges := m.Edges()
	for e, u := range edges.U {
		metric.Pairs = append(metric.Pairs, peer.Pair{U: u, V: edges.V[e], Weight: int32(edges.Weight[e])})
	}
	trace, labels, err := peer.Expand(&metric)
	if err != nil {
		return nil, err
	}
	if err := m.CheckLabels(labels); err != nil {
		return nil, err
	}
	if claimed, energy := trace[len(trace)-1], m.Energy(labels); claimed != energy {
		return nil, fmt.Errorf("gco reports %v for a labeling of energy %v", claimed, energy)
	}
	var points []bk.Point
	for i := 0; i+1 < len(trace); i += 2 {
		points = append(points, bk.Point{Seconds: trace[i], Energy: trace[i+1]})
	}
	return points, nil
}
