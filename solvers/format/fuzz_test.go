package format

import (
	"math"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/solvers/mrf"
)

func checkUsable(t *testing.T, m *mrf.Model) {
	t.Helper()
	if energy := m.Energy(m.CheapestLabels()); math.IsNaN(energy) && !math.IsInf(m.Constant(), 0) {
		t.Errorf("the energy is %v", energy)
	}
}

// fuzzFormat checks that any text gives a usable model, or an error that names the file.
func fuzzFormat(f *testing.F, name string) {
	c, _ := codecFor(name)
	for _, sample := range samples {
		if own, _ := codecFor(sample.name); own == c {
			f.Add(sample.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := c.read(name, []byte(text)); err == nil {
			checkUsable(t, file.Model)
		} else if !strings.HasPrefix(err.Error(), name+":") || strings.Contains(err.Error(), "do not fit the scopes") {
			t.Error(err)
		}
	})
}

func FuzzUAI(f *testing.F)     { fuzzFormat(f, "a.uai") }
func FuzzLG(f *testing.F)      { fuzzFormat(f, "a.LG") }
func FuzzWCSP(f *testing.F)    { fuzzFormat(f, "a.wcsp") }
func FuzzCFN(f *testing.F)     { fuzzFormat(f, "a.cfn") }
func FuzzBIF(f *testing.F)     { fuzzFormat(f, "a.bif") }
func FuzzQUBO(f *testing.F)    { fuzzFormat(f, "a.qubo") }
func FuzzQPBO(f *testing.F)    { fuzzFormat(f, "a.qpbo") }
func FuzzMaxCut(f *testing.F)  { fuzzFormat(f, "a.mc") }
func FuzzMaxFlow(f *testing.F) { fuzzFormat(f, "a.max") }

func FuzzEvidenceAndSolution(f *testing.F) {
	f.Add("1\n2 0 1 2 0")
	f.Add("MPE\n1\n3 1 2 0")
	counts := []int32{2, 3, 1}
	m, _ := mrf.NewBuilder(counts).Build()
	f.Fuzz(func(t *testing.T, text string) {
		s := newScanner("a", []byte(text))
		for v, label := range readEvidence(s, counts) {
			if s.err == nil && label >= counts[v] {
				t.Errorf("variable %d has no label %d", v, label)
			}
		}
		s = newScanner("a", []byte(text))
		if labels := readSolution(s, counts); s.err == nil && m.CheckLabels(labels) != nil {
			t.Errorf("%v is no labeling", labels)
		}
	})
}
