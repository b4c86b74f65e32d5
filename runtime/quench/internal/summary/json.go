package summary

import (
	"encoding/json"

	"github.com/quench-mrf/quench/internal/record"
	"github.com/quench-mrf/quench/runtime/display"
)

// plainRun is a Run without its methods.
type plainRun Run

// packedRun hides those fields of a Run that may be infinite or NaN, which JSON has no numbers for.
type packedRun struct {
	plainRun
	Energy  record.Number
	Reports map[string]record.Number
	Trace   [][3]record.Number
	LogZ    record.Number
	Errors  map[string]record.Number `json:",omitzero"`
}

// MarshalJSON loses nothing.
func (r Run) MarshalJSON() ([]byte, error) {
	packed := packedRun{plainRun: plainRun(r), Energy: record.Number(r.Energy), Reports: convert[record.Number](r.Reports)}
	if r.Errors != nil {
		packed.LogZ, packed.Errors = record.Number(r.LogZ), convert[record.Number](r.Errors)
	}
	for _, p := range r.Trace {
		packed.Trace = append(packed.Trace, [3]record.Number{record.Number(p.Seconds), record.Number(p.Energy), record.Number(p.Bound)})
	}
	return json.Marshal(packed)
}

// UnmarshalJSON undoes MarshalJSON.
func (r *Run) UnmarshalJSON(text []byte) error {
	var packed packedRun
	if err := json.Unmarshal(text, &packed); err != nil {
		return err
	}
	*r = Run(packed.plainRun)
	r.Energy, r.Reports = float64(packed.Energy), convert[float64](packed.Reports)
	if packed.Errors != nil {
		r.LogZ, r.Errors = float64(packed.LogZ), convert[float64](packed.Errors)
	}
	for _, p := range packed.Trace {
		r.Trace = append(r.Trace, display.Point{Seconds: float64(p[0]), Energy: float64(p[1]), Bound: float64(p[2])})
	}
	return nil
}

func convert[To, From ~float64](from map[string]From) map[string]To {
	to := make(map[string]To, len(from))
	for name, x := range from {
		to[name] = To(x)
	}
	return to
}
