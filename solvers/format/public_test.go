package format

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const publicData = "../../../shared/data"

// globalFunctions lists the public files that we refuse, with the function at fault.
var globalFunctions = map[string]string{"formats/max.cfn": "max"}

// TestPublicModels loads every public model, and scores its best known labeling.
func TestPublicModels(t *testing.T) {
	index, err := os.ReadFile(filepath.Join(publicData, "index.tsv"))
	if err != nil || testing.Short() {
		t.Skip("needs the public data, and no -short")
	}
	for line := range strings.Lines(string(index)) {
		row := strings.Split(line, "\t")
		name, path := row[0], filepath.Join(publicData, row[0])
		if !Known(name) {
			continue
		}
		file, err := Read(path)
		if function, ok := globalFunctions[name]; ok {
			if err == nil || !strings.Contains(err.Error(), strconv.Quote(function)) {
				t.Errorf("%s: want a refusal of %s, got %v", name, function, err)
			}
		} else if err != nil {
			t.Error(err)
		} else if strconv.Itoa(file.Model.NumVariables()) != row[1] || strconv.Itoa(file.Model.MaxLabels()) != row[2] {
			t.Errorf("%s: %d variables and %d labels, want %v", name, file.Model.NumVariables(), file.Model.MaxLabels(), row[1:3])
		} else {
			checkCompanions(t, file, strings.TrimSuffix(path, ".gz"), row[5])
		}
	}
}

func checkCompanions(t *testing.T, file *File, stem, best string) {
	t.Helper()
	evidence, _ := filepath.Glob(stem + ".evid")
	samples, _ := filepath.Glob(strings.TrimSuffix(stem, ".uai") + "_?_1.uai.evid")
	for _, path := range append(evidence, samples...) {
		if _, err := ReadEvidence(file.Model, path); err != nil {
			t.Error(err)
		}
	}
	if _, err := os.Stat(stem + ".best"); err != nil {
		return
	}
	labels, err := ReadSolution(file.Model, stem+".best")
	if err != nil {
		t.Error(err)
		return
	}
	want, _ := strconv.ParseFloat(best, 64)
	if file.Maximises && file.Format != "mc" { // for max-cut the index gives the energy
		want = -want
	}
	if got := file.Model.Energy(labels); !(math.Abs(got-want) <= 1e-6+1e-9*math.Abs(want)) {
		t.Errorf("%s: the best labeling has energy %.7f, want %s", stem, got, best)
	}
}
