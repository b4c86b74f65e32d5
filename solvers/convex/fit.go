package convex

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// forgiven is the share of a cost that counts as its rounding. An error counts twice, at the labeling that is found
	// and at the optimal one, and both together stay within the tolerance of a proof.
	forgiven = 0.4 * mrf.ProofTolerance
	// tolerated is the share of the costs nearby beyond which an error is no rounding, and a table is not of the form.
	tolerated = 1e-10
)

// fit compares the entries of a table with those of its stand-in. A formula such as abs(y + 2*pi*a - 2*pi*b) rounds in
// proportion to its operands, so the errors of its small entries are more than can be forgiven.
type fit struct {
	unit  float64 // a typical small difference between entries
	worst float64 // the largest error that is not forgiven
}

// admits records the error at one entry, and reports whether it may be rounding.
func (f *fit) admits(entry, err float64) bool {
	size := math.Abs(entry)
	excess := err - forgiven*size
	if excess <= f.worst {
		return true
	}
	f.worst = excess
	return err <= tolerated*(size+f.unit)
}

// slack returns by how much an edge of weight 1 can make the optimum of the stand-ins worse than the true one.
func (f *fit) slack() float64 { return 2 * f.worst }
