package solvers

// localEntries lists local search and the V-cycle.
func localEntries() []Entry {
	return nil
}
