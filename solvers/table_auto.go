package solvers

// autoEntries lists the solver that chooses.
func autoEntries() []Entry {
	return nil
}
