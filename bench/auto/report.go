package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/quench-mrf/quench/runtime/display"
)

// report has a row of gaps for quench and for the best peer of each family, and a row that compares them.
type report struct{ gaps, races display.Table }

var checkpoints = []float64{0.1, 1, 10}

func (r *report) add(family string, contests []contest) {
	if len(contests) == 0 {
		return
	}
	r.gaps.Rows = append(r.gaps.Rows, gapRow(family, "quench", contests, ownTime.Seconds(), func(c contest) curve { return c.own }))
	name := bestPeer(contests)
	if name == "" {
		return
	}
	contests = slices.DeleteFunc(slices.Clone(contests), func(c contest) bool { _, ran := c.peers[name]; return !ran })
	r.gaps.Rows = append(r.gaps.Rows, gapRow("", name, contests, budget.Seconds(), func(c contest) curve { return c.peers[name] }))

	var speedups []float64
	halved, provable, proved := 0, 0, 0
	for _, c := range contests {
		speedups = append(speedups, c.speedup(c.peers[name]))
		if c.speedup(c.peers[name]) >= 2 {
			halved++
		}
		if t := c.peers["toulbar2"].Proved; 0 < t && t <= 1 {
			if provable++; c.own.Proved > 0 {
				proved++
			}
		}
	}
	r.races.Rows = append(r.races.Rows, []any{
		family, name, fmt.Sprintf("%.1fx", median(speedups)), fmt.Sprintf("%.1fx", slices.Min(speedups)),
		fmt.Sprintf("%d of %d", halved, len(contests)), fmt.Sprintf("%d of %d", proved, provable),
	})
}

// bestPeer returns the peer that wins most models: by its last energy, and then by the time to it.
func bestPeer(contests []contest) string {
	wins, best := map[string]int{}, ""
	for _, c := range contests {
		lowest, soonest, winner := math.Inf(1), math.Inf(1), ""
		for _, side := range c.peers {
			lowest = min(lowest, side.at(math.Inf(1)))
		}
		for _, p := range peers() {
			if side, ran := c.peers[p.name]; ran && (winner == "" || side.reaches(lowest) < soonest) {
				soonest, winner = side.reaches(lowest), p.name
			}
		}
		if wins[winner]++; winner != "" && (best == "" || wins[winner] > wins[best]) {
			best = winner
		}
	}
	return best
}

func gapRow(family, name string, contests []contest, limit float64, side func(contest) curve) []any {
	row := []any{family, name}
	for _, seconds := range checkpoints {
		row = append(row, meanGap(contests, side, seconds, limit))
	}
	var times []float64
	for _, c := range contests {
		if t := side(c).reaches(c.Best); !math.IsInf(t, 1) {
			times = append(times, t)
		}
	}
	row = append(row, fmt.Sprintf("%d of %d", len(times), len(contests)))
	if len(times) > 0 {
		row = append(row, display.Seconds(median(times)))
	}
	return row
}

// meanGap is the mean excess over the best known energy, in percent, among the models that have a labeling by then.
func meanGap(contests []contest, side func(contest) curve, seconds, limit float64) string {
	if seconds > limit {
		return "–"
	}
	total, missing := 0.0, 0
	for _, c := range contests {
		if energy := side(c).at(seconds); math.IsInf(energy, 1) {
			missing++
		} else if math.Abs(energy-c.Best) > 1e-6 {
			total += 100 * (energy - c.Best) / max(math.Abs(c.Best), 1e-3)
		}
	}
	switch missing {
	case len(contests):
		return "none"
	case 0:
		return fmt.Sprintf("%.3f%%", total/float64(len(contests)))
	}
	return fmt.Sprintf("%.3f%%, %d none", total/float64(len(contests)-missing), missing)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func (r *report) print() {
	r.gaps.Header = []string{"family", "program", "gap at 0.1 s", "at 1 s", "at 10 s", "best known reached", "median time to it"}
	r.races.Header = []string{"family", "best peer", "median speed-up", "least", "2x or more", "toulbar2's 1 s proofs matched"}
	fmt.Printf("\n## %s beside its peers, %v a run (quench: %v)\n\n%s\n", *solver, *budget, *ownTime, r.gaps.Markdown())
	if len(r.races.Rows) > 0 {
		fmt.Printf("\nTime to the energy that the peer ends with:\n\n%s\n", r.races.Markdown())
	}
}
