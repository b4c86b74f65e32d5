package auto

// The searches that bound one structure each, where messages along single edges tell almost nothing.

import (
	"github.com/quench-mrf/quench/solvers/auto/internal/facility"
	"github.com/quench-mrf/quench/solvers/internal/assignment"
	"github.com/quench-mrf/quench/solvers/internal/packing"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/spin"
)

func (t *traits) isProvablePacking() bool {
	return t.structure == packed && packing.Shared(t.Setup).Len() <= packing.MostProvable
}

// isDensePacking reports whether so many items conflict that cliques bound the model better than a linear program, which
// would take longer to write than the optimum takes to find.
func (t *traits) isDensePacking() bool {
	const denseDegree = 40
	return t.isProvablePacking() && 2*t.Model.NumEdges() >= denseDegree*t.Model.NumVariables()
}

func cliqueBound(t *traits) portfolio.Candidate {
	if !t.isProvablePacking() {
		return portfolio.Candidate{Prior: never}
	}
	items := int64(packing.Shared(t.Setup).Len())
	return portfolio.Candidate{
		Name: "branch and bound on cliques", Prior: favoured, Source: portfolio.Copies(t.Setup, 1, packing.Prove),
		FirstWork: descentPasses * t.pass, ProofTrial: proofTrial, Bytes: items * items / 4,
	}
}

func cycleBound(t *traits) portfolio.Candidate {
	const workPerTerm, bytesPerTerm = 150, 60
	const mostTerms = 1 << 20 // beyond which its trial would hold up a run that has no budget
	if !t.structure.isSpins() || t.terms > mostTerms || !spin.HasCycleBound(t.Model) {
		return portfolio.Candidate{Prior: never}
	}
	const densePasses, longestTrial = 20, 3e8 // a dense graph may show no gain until it has been searched for triangles in vain
	trial := max(workPerTerm*t.terms, int64(t.byDegree(0, min(float64(densePasses*workPerTerm*t.terms), longestTrial))))
	return portfolio.Candidate{
		Name: "cycle packing", Prior: t.byDegree(possible, likely), Source: portfolio.Copies(t.Setup, 1, spin.NewCycleBound),
		FirstWork: workPerTerm * t.terms, ProofTrial: trial, Bytes: bytesPerTerm * t.terms,
	}
}

func assignmentBound(t *traits) portfolio.Candidate {
	const workPerByte = 6
	if !assignment.Fits(t.Model) {
		return portfolio.Candidate{Prior: never}
	}
	bytes := assignment.Bytes(t.Model)
	return portfolio.Candidate{
		Name: "dual ascent on assignments", Prior: likely, Source: portfolio.Copies(t.Setup, 1, assignment.NewBound),
		FirstWork: workPerByte * bytes, ProofTrial: workPerByte * bytes, Bytes: bytes,
	}
}

func (t *traits) isFacilityLocation() bool {
	return (t.structure == followers || t.Model.NumCliques() > 0) && facility.Size(t.Setup) > 0
}

func facilityBound(t *traits) portfolio.Candidate {
	const workPerOption, bytesPerOption = 300, 16
	if !t.isFacilityLocation() {
		return portfolio.Candidate{Prior: never}
	}
	options := int64(facility.Size(t.Setup))
	return portfolio.Candidate{
		Name: "branch and bound on sites", Prior: leading, Source: portfolio.Copies(t.Setup, 1, facility.Prove),
		FirstWork: workPerOption * options, ProofTrial: proofTrial, Bytes: facility.MostBytes + bytesPerOption*options,
	}
}
