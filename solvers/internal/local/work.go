package local

// A State counts its work as it goes, in units of about a nanosecond. The prices were measured on models of many kinds.

const (
	visitWork, arcWork = 8, 3 // to look at a variable, and at one of its edges
	// A clique's cost is found by a strided read, or by its curves.
	placeWork, tabulatedWork, symbolicWork = 12, 2, 20
	binWork, curveWork                     = 3, 6 // for each label, to find its bin, and to read that bin's curve
	functionWork                           = 60   // to evaluate an expression of a clique's sums
	// cachedEntries is how many costs of tables stay in the processor's cache. Beyond that, a row starts with a miss, and a
	// column has one in every few entries.
	cachedEntries, missWork, columnWork = 1 << 18, 50, 3
)

// TakeWork returns the work that the state has done since the last call.
func (s *State) TakeWork() int64 {
	work := s.work
	s.work = 0
	return work
}

// lookupWork returns the work of reading two costs of one edge.
func (p *Problem) lookupWork() int {
	if p.bulky {
		return missWork / 2
	}
	return arcWork
}

// rowWork returns the work of adding one row of a table to so many conditional energies.
func (p *Problem) rowWork(table *side, labels int) int64 {
	switch {
	case table.values == nil:
		return arcWork
	case !p.bulky && labels < longRow:
		return int64(arcWork + labels/2)
	case !p.bulky:
		return int64(arcWork + lanes + labels/lanes)
	case table.along == 1:
		return int64(missWork + labels)
	}
	return int64(missWork + columnWork*labels)
}

// ResetWork returns the work that the last Reset took. Most of it is copying tables to fresh memory.
func (p *Problem) ResetWork() int64 {
	const perTerm, perCopied = 10, 3
	return int64(perTerm*(len(p.counts)+len(p.arcs)+len(p.sides)) + perCopied*len(p.pool))
}
