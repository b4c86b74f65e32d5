package gc

import (
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/sos/sostest"
)

func TestEqualsBruteForce(t *testing.T) { sostest.Conform(t, Solver{}, 2000) }
