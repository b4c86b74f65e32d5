package mrf

// Alternatives is what a solve found beyond one labeling.
type Alternatives struct {
	// Solutions are finite labelings, the best first, and nil unless they were asked for. The first is the result's own.
	Solutions []Solution
	// Proved says that each solution is the best one that is far enough from those before it, and that a list which is
	// shorter than was asked for has no more to add.
	Proved bool

	// MinMarginals has, for each label of each variable in order, the least energy of a labeling with it. It is nil
	// unless it was asked for.
	MinMarginals []float64
	// Exact says that the min-marginals are those energies. Otherwise they are lower bounds on them.
	Exact bool
}

// Solution is a labeling with its energy.
type Solution struct {
	Labels []int32
	Energy float64
}
