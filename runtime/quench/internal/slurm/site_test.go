package slurm

import (
	"strings"
	"testing"
)

func TestOptionsAreReadAsSbatchReadsThem(t *testing.T) {
	t.Setenv("SLURM_CLUSTERS", "")
	t.Setenv("SBATCH_CLUSTERS", "home")
	t.Setenv("SBATCH_ARRAY_INX", "%9")
	for options, want := range map[string]Request{
		"--time=5 --cluster-constraint=gpu --account=a": {Clusters: "home", Throttle: 9},
		"--array=%2 --arr=0-99%4 --cluster=a -Mb,c":     {Clusters: "b,c", Throttle: 4, Indexes: "0-99"},
		"-a1-5 --test": {Clusters: "home", Indexes: "1-5", TestOnly: true},
	} {
		if got, err := ReadRequest(strings.Fields(options)); got != want || err != nil {
			t.Errorf("%s: %+v, %v", options, got, err)
		}
	}
	if _, err := ReadRequest([]string{"--array=%some"}); err == nil {
		t.Error("a throttle that is no number was taken")
	}
}
