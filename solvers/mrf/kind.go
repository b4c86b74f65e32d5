package mrf

// A kind of potential is one file that implements potentialKind, and one line of Potential.kind.
//
// Solvers never switch on the kind. Each has fast paths for the forms that IsTable and IsSum ask about, and takes any
// other potential through Model.CliqueCost alone. Such a potential must read its members through Model.Contribution,
// since a contraction keeps every position of its cliques and changes only their variables and label maps.

// potentialKind is what a model needs from each kind of potential.
type potentialKind interface {
	// check returns what is wrong with a potential, or else what the builder should know of it.
	check(p *Potential) (potentialFacts, error)
	// cost returns the cost of a clique, without its weight, when each member v has the label labels[v].
	cost(m *Model, c *Clique, labels []int32, scratch *CliqueScratch) float64
	// sampleCosts returns costs that show the potential's scale. No proof may rest on them.
	sampleCosts(p *Potential, members int) []float64
	// hardened returns the potential times +Inf.
	hardened(p *Potential) Potential
}

// potentialFacts is what AddPotential learns once, so that AddClique need not look again.
type potentialFacts struct {
	hasInf     bool
	wholeSums  bool  // some curve is tabulated
	asPairwise int32 // its table as an edge, plus 1, once a clique of two has needed it
}

// samplePoints is how many steps a sample of a function takes from one end of its range to the other.
const samplePoints = 4

// kind returns nil for a kind that does not exist, which AddPotential refuses.
func (p *Potential) kind() potentialKind {
	switch p.Kind {
	case Tabulated:
		return tableKind{}
	case Summed:
		return sumKind{}
	case Custom:
		return functionKind{}
	case Greatest:
		return greatestKind{}
	case Joint:
		return jointKind{}
	}
	return nil
}

// IsTable reports whether Dims and Values give the costs.
func (p *Potential) IsTable() bool { return p.Kind == Tabulated }

// IsSum reports whether Curves give the costs.
func (p *Potential) IsSum() bool { return p.Kind == Summed }

// CallsFunction reports whether a cost comes from the user's own code, which may be slow.
func (p *Potential) CallsFunction() bool { return p.Kind == Custom }
