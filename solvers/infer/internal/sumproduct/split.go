package sumproduct

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
)

// Split returns the tree with the widest buckets that stays within so much work and memory, or nil if none does.
func Split(n *Network, sequence []int32, mostBytes, mostWork float64, meter *search.Meter) (best *Tree) {
	const narrowest, widest = 4, 1 << 26
	for limit := narrowest; limit <= widest; limit *= 4 {
		t := NewTree(n, sequence, nil, limit, meter)
		if t.Work > mostWork || t.Bytes > mostBytes {
			break
		}
		best = t
		if !t.IsSplit {
			break
		}
	}
	return best
}

// Tighten lowers the bound of a split tree by so many passes, in which the parts of each variable move their shares of
// its weights towards agreeing on its marginal. It returns the bound, without LogScale, and leaves the tree after a pass up.
// It reports false if the pace ended a pass.
func (t *Tree) Tighten(passes int, pace Pace, goOn func() bool) (logBound float64, finished bool) {
	const firstStep, growth = 0.7, 1.1
	logBound, finished = t.Up(pace)
	step, isCurrent := firstStep, true
	var shares, marginals [][]float64
	for pass := 0; pass < passes && finished && t.IsSplit && !math.IsInf(logBound, -1) && goOn(); pass++ {
		if isCurrent {
			sums := NewMarginals(t.Network)
			if !t.Down(sums, 1, pace) {
				return 0, false
			}
			slices.Reverse(sums.ofParts)
			shares, marginals = t.sharesOfParts(), sums.ofParts
		}
		t.shiftShares(shares, marginals, step)
		var tried float64
		tried, finished = t.Up(pace)
		isCurrent = tried <= logBound
		if isCurrent {
			logBound, step = tried, min(step*growth, 1)
		} else {
			step /= 2
		}
	}
	if finished && !isCurrent {
		t.shiftShares(shares, marginals, 0)
		return t.Up(pace)
	}
	return logBound, finished
}

func (t *Tree) sharesOfParts() (shares [][]float64) {
	for i := range t.buckets {
		if b := &t.buckets[i]; b.parts > 1 {
			shares = append(shares, slices.Clone(b.logUnary))
		}
	}
	return shares
}

// shiftShares sets each part's weights to its share, moved by a step. The moves of a variable's parts add up to 0.
func (t *Tree) shiftShares(shares, marginals [][]float64, step float64) {
	const rare = 1e-9 // below this, a marginal says little of where to go
	for i := 0; i < len(t.buckets); i += int(t.buckets[i].parts) {
		parts := t.buckets[i:][:t.buckets[i].parts]
		if len(parts) == 1 {
			continue
		}
		for label := range parts[0].logUnary {
			mean := 0.0
			for k := range parts {
				mean += math.Log(marginals[k][label]+rare) / float64(len(parts))
			}
			for k := range parts {
				parts[k].logUnary[label] = shares[k][label] + step*(mean-math.Log(marginals[k][label]+rare))/float64(len(parts))
			}
		}
		shares, marginals = shares[len(parts):], marginals[len(parts):]
	}
}
