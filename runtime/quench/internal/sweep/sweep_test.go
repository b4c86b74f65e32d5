package sweep

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
)

// release is a lab whose one solver has its options spelled out in some way.
type release struct{ spelling string }

func (r release) Open(int) (Model, error)         { return model(r), nil }
func (release) Read(int, []byte) (Figures, error) { return Figures{}, nil }

type model release

func (m model) Open(context.Context, Args) (Problem, error) { return m, nil }

func (m model) Prepare(_, trial int) (Job, error) {
	keyIf := func(spelling string) string { return fmt.Sprint(spelling, trial) }
	line := fmt.Appendf(nil, `{"run":%q,"format":1,"solver":"s","provenance":{"solver":%q}}`+"\n", keyIf(m.spelling), m.spelling)
	return Job{Solver: "s", Key: keyIf(m.spelling), KeyIf: keyIf, Make: func(context.Context, int) ([]byte, error) { return line, nil }}, nil
}

func TestANewOptionRepeatsNothing(t *testing.T) {
	journal := filepath.Join(t.TempDir(), "runs.jsonl")
	for earlier, spelling := range []string{"s", "s(a = 1)", "s(a = 2, b = 1)"} {
		grid := &Grid{Sources: []string{"m"}, Instances: []Args{nil}, Solvers: []string{"s"}, Seeds: earlier + 1}
		outcome, err := New(t.Context(), grid, release{spelling}, 1, 0).Run(journal)
		if err != nil || outcome.Reused != earlier || outcome.Finished != earlier+1 {
			t.Fatalf("%s: %+v, %v", spelling, outcome, err)
		}
	}
}
