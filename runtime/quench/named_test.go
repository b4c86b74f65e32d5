package quench_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quench-mrf/quench/runtime/quench"
)

func TestNamesOutliveStorage(t *testing.T) {
	host := &quench.Host{Dir: t.TempDir()}
	const network = "{{p <9} [rain [no yes] level 3] [[[rain level] [5 4 3 2 1 6]]]}"
	if err := os.WriteFile(filepath.Join(host.Dir, "a.cfn"), []byte(network), 0o644); err != nil {
		t.Fatal(err)
	}
	model := quench.Must(host.Load("a.cfn"))
	if err := quench.Must(model.Solve(nil, "", quench.Fix("rain", "no"))).Save("a.json"); err != nil {
		t.Fatal(err)
	}
	loaded := quench.Must(host.LoadResult("a.json"))
	if diff := cmp.Diff(map[string]string{"rain": "no", "level": "2"}, loaded.Named()); diff != "" {
		t.Error(diff)
	}
	if err := loaded.Save("a.csv"); err != nil {
		t.Fatal(err)
	}
	if scored := quench.Must(quench.Must(model.Bind(nil)).Evaluate("a.csv")); scored.Energy != 3 {
		t.Errorf("the labeling in the table has the energy %v", scored.Energy)
	}
}

func TestPartsOfFilesFromGo(t *testing.T) {
	host := &quench.Host{Dir: filepath.Join("..", "data", "testdata")}
	for expression, member := range map[string]string{
		`alpha("rgba.png")`: "alpha rgba.png", `indexes("palette.png")`: "indexes palette.png", `spacing("scaled.nii.gz")`: "spacing scaled.nii.gz",
	} {
		want := quench.Must(host.Read("expected.npz:" + member))
		if got, err := host.Eval(expression, quench.Args{"alpha": 1}); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: got %v, %v", expression, got, err)
		}
		if got, err := host.Eval("a", quench.Args{"a": expression}); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s as an argument: got %v, %v", expression, got, err)
		}
	}
}
