package solvers

// submodularEntries lists the exact solvers for submodular cliques.
func submodularEntries() []Entry {
	return nil
}
