package quench

import (
	"encoding/json"

	"github.com/quench-mrf/quench/runtime/quench/internal/summary"
	"github.com/quench-mrf/quench/runtime/quench/internal/sweep"
)

// packedRuns is the summary of a sweep on its way to another process.
type packedRuns struct {
	Total, Finished, Reused, Failed int

	Releases map[string]int
	Summary  summary.Summary
	Inputs   []string
}

// MarshalBinary packs the summary for another process of the same release. To store a sweep, give it a journal.
func (r *Runs) MarshalBinary() ([]byte, error) {
	return json.Marshal(packedRuns{r.Total, r.Finished, r.Reused, r.Failed, r.outcome.Releases, r.outcome.Summary, r.lab.inputs})
}

// UnmarshalBinary unpacks a summary, which has every method but All.
func (r *Runs) UnmarshalBinary(content []byte) error {
	var packed packedRuns
	if err := json.Unmarshal(content, &packed); err != nil {
		return err
	}
	*r = Runs{
		Total: packed.Total, Finished: packed.Finished, Reused: packed.Reused, Failed: packed.Failed,
		outcome: &sweep.Outcome{Releases: packed.Releases, Summary: packed.Summary},
		lab:     &lab{host: new(Host), inputs: packed.Inputs},
	}
	return nil
}
