package lns

import (
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Test(t, Solver{}, conformance.Promises{Seeds: 8, Accepts: func(conformance.Family) bool { return true }})
}
