package quench_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/runtime/quench"
)

// withOneInvalidCost returns a model whose pair costs are on demand, and data with a NaN that compiling does not sample.
func withOneInvalidCost() (*quench.Model, quench.Args) {
	const sites, labels = 1500, 20
	model := quench.Must(quench.Compile(`model seams {
		param y[N, K]
		param lambda = 1
		var x[N] in K
		unary for p in x: lambda * abs(x[p] - 3)
		pairwise seam for p, q in grid4(x): abs(y[p, x[p]] - y[p, x[q]])
	}`))
	y := quench.Uniform(1, sites, labels)
	y.Set(math.NaN(), 702, 2)
	return model, quench.Args{"y": y}
}

func TestAnInvalidCostOnDemandIsNotExported(t *testing.T) {
	model, args := withOneInvalidCost()
	path := filepath.Join(t.TempDir(), "seams.cfn")
	if err := quench.Must(model.Bind(args)).Export(path); err == nil || !strings.Contains(err.Error(), "NaN") {
		t.Errorf("the error is %v", err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the file was written")
	}
}

func TestAnInvalidCostOnDemandVoidsAFit(t *testing.T) {
	for _, method := range []string{"svm", "pseudolikelihood"} {
		model, args := withOneInvalidCost()
		args["truth"] = quench.Zeros(1500)
		_, err := model.Learn(quench.Training{Fit: []string{"lambda"}, Instances: []quench.Args{args}, Method: method})
		if err == nil || !strings.Contains(err.Error(), "NaN") {
			t.Errorf("%s: the error is %v", method, err)
		}
	}
}
