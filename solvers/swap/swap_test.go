package swap

import (
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
)

func TestConforms(t *testing.T) {
	conformance.Test(t, Solver{}, conformance.Promises{Seeds: 60})
}
