package qpbo

import (
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
)

func TestConforms(t *testing.T) {
	conformance.Test(t, Solver{}, conformance.Promises{Seeds: 60, Accepts: func(f conformance.Family) bool {
		return f.Labels == 0 && !f.Tables && !f.Custom
	}})
}
