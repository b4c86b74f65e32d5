package auto

import (
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
)

func TestProvesEverySmallModel(t *testing.T) {
	conformance.Test(t, Solver{}, conformance.Promises{Exact: true, Seeds: 10, Accepts: func(conformance.Family) bool { return true }})
}
