package emit

// The dense terms of a piece.

import (
	"github.com/quench-mrf/quench/dsl/internal/check"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// IsSlowAsWritten reports whether the loops of its dense terms are too long to walk for a score. Under a mask that may be so
// although the terms themselves are small.
func (p *Piece) IsSlowAsWritten() bool { return p.densePairs > mrf.MaxExactPairs }

func (a *assembler) addDenseTerms() {
	for _, p := range a.pieces {
		for _, t := range p.denseTerms {
			a.AddDenseTerm(t)
		}
	}
}

func (p *Piece) describeDense(found *findings) {
	for _, t := range p.denseTerms {
		found.kind("implicit Gaussian in " + check.Plural(t.Axes, "feature", "features"))
		if t.Table.Kind == mrf.General {
			found.kind("table")
		} else {
			found.kind(t.Table.Kind.String())
		}
	}
}
