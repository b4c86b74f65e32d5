package solvers

// boundEntries lists the solvers that give bounds and proofs for any model.
func boundEntries() []Entry {
	return nil
}
