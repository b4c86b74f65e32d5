package conformance

import "math"

// MediumFamilies returns kinds of model, all of tables, that are too large for brute force and for simplification alone,
// and yet narrow enough for plain elimination to check a search.
func MediumFamilies() []Family {
	var all []Family
	for _, f := range []Family{
		{Name: "binary", Variables: 30, Density: 0.3},
		{Name: "dense", Variables: 14, Density: 1.5},
		{Name: "mixed cliques", Variables: 24, Labels: 4, Mixed: true, Density: 0.2, Tables: true},
		{Name: "many labels", Variables: 5, Labels: 12, Density: 2},
		{Name: "clustering", Variables: 12, Labels: 3, Potts: true, Density: 1},
	} {
		ties, hard, wide := f, f, f
		ties.Name, ties.Whole = f.Name+", ties", true
		hard.Name, hard.Forbid, hard.Density = f.Name+", inf", math.Inf(1), 0.7*f.Density
		wide.Name, wide.Forbid, wide.Scale, wide.Density = f.Name+", 1e18 beside 1e-3", 1e18, 1e-3, hard.Density
		all = append(all, f, ties, hard, wide)
	}
	return all
}
