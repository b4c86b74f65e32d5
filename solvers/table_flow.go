package solvers

// flowEntries lists the solvers that are built on max-flow.
func flowEntries() []Entry {
	return nil
}
