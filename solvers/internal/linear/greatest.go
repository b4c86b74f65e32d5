package linear

// The greatest of several whole sums is the least value of a new variable that no sum exceeds. So a makespan becomes a
// unary cost and a row for each machine, which the relaxation bounds and the searches of rows take.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// mostCeilingEntries limits what the new variables add to the rows.
const mostCeilingEntries = 1 << 21

// Ceiled is a model in which each greatest sum has a variable, its ceiling. The best ceilings give a labeling its energy.
type Ceiled struct {
	Model *mrf.Model

	given    *mrf.Model
	ceilings []ceiling
}

// ceiling is a variable whose label l stands for least + l.
type ceiling struct {
	clique      int32
	rows        [][]mrf.Literal
	least, most float64
	size        float64 // no sum is further from 0
}

// Ceil returns nil unless some clique is the greatest of whole sums, with a positive weight and few enough values.
func Ceil(m *mrf.Model) *Ceiled {
	if !slices.ContainsFunc(m.Potentials(), func(p mrf.Potential) bool { return p.IsGreatest() }) {
		return nil
	}
	ceiled, entries := &Ceiled{given: m}, 0.0
	var counts []int32
	replaced := map[int32]bool{}
	for c := range int32(m.NumCliques()) {
		if !m.PotentialOf(c).IsGreatest() || m.Clique(c).Weight < 0 {
			continue
		}
		top, isWhole := ceilingOf(m, c)
		more := (top.most - top.least + 1) * float64(len(top.rows))
		if isWhole && entries+more <= mostCeilingEntries {
			entries, replaced[c] = entries+more, true
			ceiled.ceilings, counts = append(ceiled.ceilings, top), append(counts, int32(top.most-top.least)+1)
		}
	}
	if counts == nil {
		return nil
	}
	b := m.WithoutCliques(func(c int32) bool { return replaced[c] }).Rebuild(counts...)
	for i, top := range ceiled.ceilings {
		v, p := int32(m.NumVariables()+i), m.PotentialOf(top.clique)
		costs, room := b.Unary(v), mrf.LabelMap{Bin: make([]int32, counts[i]), Amount: make([]float64, counts[i])}
		for label := range costs {
			costs[label], room.Amount[label] = m.Clique(top.clique).Weight*(top.least+float64(label)), -float64(label)
		}
		roomMap := b.AddLabelMap(room)
		for bin, row := range top.rows {
			wall := mrf.WallCurve(atMost(top.least - p.Starts[bin]))
			c := mrf.Clique{Members: []int32{v}, Scales: []float64{1}, Maps: []int32{roomMap}, Weight: 1}
			for _, literal := range row {
				c.Members, c.Scales = append(c.Members, literal.Variable), append(c.Scales, literal.Amount)
				c.Maps = append(c.Maps, b.Indicator(m.LabelCounts()[literal.Variable], literal.Label))
			}
			wall.Low, wall.High = top.least-top.most-top.size, top.size
			c.Potential = b.AddPotential(mrf.Potential{Name: p.Name, Kind: mrf.Summed, Curves: []mrf.Curve{wall}})
			b.AddClique(c)
		}
	}
	var err error
	if ceiled.Model, err = b.Build(); err != nil {
		return nil
	}
	return ceiled
}

// ceilingOf lists a clique's sums. The greatest is no less than the least of any one of them, nor than their least mean.
func ceilingOf(m *mrf.Model, c int32) (top ceiling, isWhole bool) {
	clique, starts := m.Clique(c), m.PotentialOf(c).Starts
	top = ceiling{clique: c, rows: make([][]mrf.Literal, len(starts))}
	lows, highs := slices.Clone(starts), slices.Clone(starts)
	total := 0.0
	isWhole = true
	count := func(x float64) { isWhole, top.size = isWhole && x == math.Floor(x), top.size+math.Abs(x) }
	for _, start := range starts {
		total += start
		count(start)
	}
	for position, v := range clique.Members {
		least := math.Inf(1)
		for label := range m.LabelCounts()[v] {
			bin, amount := m.Contribution(&clique, position, label)
			if uint(bin) >= uint(len(starts)) || amount == 0 {
				least = min(least, 0)
				continue
			}
			top.rows[bin] = append(top.rows[bin], mrf.Literal{Variable: v, Label: label, Amount: amount})
			lows[bin], highs[bin], least = lows[bin]+min(amount, 0), highs[bin]+max(amount, 0), min(least, amount)
			count(amount)
		}
		total += least
	}
	top.least, top.most = max(slices.Max(lows), math.Ceil(total/float64(len(starts)))), slices.Max(highs)
	return top, isWhole && top.size < 1<<50
}

// Lift returns the labeling of the given model that is part of one of Model.
func (c *Ceiled) Lift(labels []int32) []int32 { return slices.Clone(labels[:c.given.NumVariables()]) }

// Project returns a labeling of the given model with its lowest ceilings.
func (c *Ceiled) Project(labels []int32) []int32 {
	projected := slices.Clone(labels)
	var scratch mrf.CliqueScratch
	for _, top := range c.ceilings {
		greatest := math.Round(c.given.CliqueCost(top.clique, labels, &scratch) / c.given.Clique(top.clique).Weight)
		projected = append(projected, int32(greatest-top.least))
	}
	return projected
}
