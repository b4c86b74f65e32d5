package quench

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/runtime/data"
	"github.com/quench-mrf/quench/solvers/format"
)

// Fix holds a variable to a label, both as the model spells them: Fix("smoker", "yes"), or Fix("x[2, 3]", "1").
// Like Evidence, it keeps the energy of each labeling that agrees.
func Fix(variable, label string) Option {
	return func(r *request) error {
		variable, label := strings.TrimSpace(variable), strings.TrimSpace(label)
		if earlier, ok := r.fixed[variable]; ok && earlier != label {
			return fmt.Errorf("%s is fixed to both %s and %s", variable, earlier, label)
		}
		fixed := map[string]string{variable: label}
		maps.Copy(fixed, r.fixed)
		r.fixed = fixed
		return nil
	}
}

// observed returns the model under the request's evidence, which it records.
func (in *Instance) observed(host *Host, r request, origin *provenance) (*MRF, error) {
	evidence := format.Evidence{}
	if r.evidence != "" {
		path := resolve(host.Dir, r.evidence)
		fromFile, err := format.ReadEvidence(in.MRF(), path)
		if err != nil {
			return nil, err
		}
		maps.Copy(evidence, fromFile)
		origin.Evidence = &input{Path: host.publish(path), Hash: hashFile(path)}
	}
	if r.fixed != nil {
		var named []data.NamedLabel
		for _, variable := range slices.Sorted(maps.Keys(r.fixed)) {
			named = append(named, data.NamedLabel{Variable: variable, Label: r.fixed[variable]})
		}
		if err := in.findLabels(named, evidence); err != nil {
			return nil, fmt.Errorf("cannot fix a variable: %w", err)
		}
		origin.Fixed = r.fixed
	}
	return format.Observe(in.MRF(), evidence)
}

// fileNotes returns what a user should know about the model's file, and about evidence beside it that is not applied.
func (in *Instance) fileNotes(origin *provenance) []string {
	file, path := in.model.flat, in.model.origin.Path
	if file == nil {
		return nil
	}
	notes := slices.Clone(file.Notes)
	if origin.Evidence != nil || file.Format != "uai" && file.Format != "LG" {
		return notes
	}
	if beside := format.EvidenceBeside(file.Model, path); beside != "" {
		notes = append(notes, fmt.Sprintf("the evidence in %s is not applied: to apply it, add --evidence %[1]s", in.model.host.publish(beside)))
	}
	return notes
}
