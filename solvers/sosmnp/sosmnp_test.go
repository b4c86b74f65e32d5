package sosmnp

import (
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/submodular/submodulartest"
)

func TestEqualsBruteForce(t *testing.T) { submodulartest.Conform(t, Solver{}, 2000) }

func TestPlainEqualsBruteForce(t *testing.T) { submodulartest.Conform(t, Solver{Plain: true}, 500) }
