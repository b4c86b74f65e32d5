package main

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/examples"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func compile(text string, args map[string]dsl.Value) (*mrf.Model, error) {
	file, err := grammar.Parse("benchmark", text)
	if err != nil {
		return nil, err
	}
	model, err := dsl.Check(file.Statements[0].(*grammar.Model))
	if err != nil {
		return nil, err
	}
	compiled, err := model.Compile(context.Background(), args, dsl.Options{})
	if err != nil {
		return nil, err
	}
	return compiled.MRF(), nil
}

// segment compiles examples/segment.mrf, with the probabilities that these unaries stand for.
func segment(costs unaries, lambda float64) func(*scene) (*mrf.Model, error) {
	return func(s *scene) (*mrf.Model, error) {
		text, err := examples.Files.ReadFile("segment.mrf")
		if err != nil {
			return nil, err
		}
		prob := array.New(s.side, s.side)
		for v, cost := range costs(s, rand.New(rand.NewPCG(1, 2))) {
			prob.Data[v] = 1 / (1 + math.Exp(cost))
		}
		return compile(string(text), map[string]dsl.Value{"prob": {Array: prob}, "image": {Array: s.image}, "lambda": dsl.Number(lambda)})
	}
}

// grow returns the overlapping regions of the language's grow.
func (s *scene) grow(count, size int) ([][]int32, error) {
	const text = `model regions {
		param image[H, W, 3]  param number  param pixels
		var x[H, W] in 2
		clique for c in grow(image, count = number, size = pixels): sqrt(count(x[c] == 1))
	}`
	key := [2]int{count, size}
	if s.regions[key] == nil {
		m, err := compile(text, map[string]dsl.Value{"image": {Array: s.image}, "number": dsl.Number(float64(count)), "pixels": dsl.Number(float64(size))})
		if err != nil {
			return nil, err
		}
		for c := range int32(m.NumCliques()) {
			// The compiler adds up equal cliques, so one member costs as many as there were.
			clique := m.Clique(c)
			for range int(math.Round(new(mrf.RidgeSplitter).CountRidge(m, &clique).At(1))) {
				s.regions[key] = append(s.regions[key], m.Members(c))
			}
		}
	}
	return s.regions[key], nil
}
