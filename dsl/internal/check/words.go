package check

import (
	"fmt"
	"math"

	"github.com/quench-mrf/quench/grammar"
)

// Plural writes a count with its noun.
func Plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// MostVariables returns how many decision variables a kind of term may read.
func MostVariables(kind grammar.TermKind) int {
	switch kind {
	case grammar.UnaryTerm:
		return 1
	case grammar.PairwiseTerm:
		return 2
	}
	return math.MaxInt
}

// TooManyVariables is the error for a term that reads more than its keyword allows.
func TooManyVariables(term *grammar.Term, reads int) *grammar.Error {
	fitting := grammar.CliqueTerm
	if reads == 2 {
		fitting = grammar.PairwiseTerm
	}
	return grammar.Errorf(term.Keyword, "a %s term reads at most %s, but this one reads %d",
		term.Kind, Plural(MostVariables(term.Kind), "variable", "variables"), reads).WithHint("declare it as %s", fitting)
}
