package runtime

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/record"
)

// SolvesMIME is the MIME type under which a cell's outputs record its solves, as JSON Lines. Jupyter saves it with the
// notebook, and does not show it.
const SolvesMIME = "application/vnd.quench.solves.v1"

const maxRecorded = 10_000 // solves of one cell

// Replay makes each solve of the next cell that is among these take the stored steps, whatever its limit of time.
func (n *Notebook) Replay(solves []record.Solve) {
	n.screen.mu.Lock()
	defer n.screen.mu.Unlock()
	n.screen.journal.replay = slices.Clone(solves)
}

// journal is the solves of one cell.
type journal struct {
	replay []record.Solve // the stored ones that are still to be repeated
	solves []record.Solve
	sent   int
}

// unsent returns the record of the solves that no output carries yet.
func (j *journal) unsent() string {
	var b strings.Builder
	for ; j.sent < len(j.solves); j.sent++ {
		_ = json.NewEncoder(&b).Encode(j.solves[j.sent]) // plain fields, into a Builder
	}
	return b.String()
}

// Recall knows a solve by what it asks for, and not by its place: solves may be refused, or run side by side.
func (s *screen) Recall(solve record.Solve) (stored record.Solve, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := &s.journal
	alike := func(stored record.Solve) bool {
		// A step of another release may be any amount of work.
		return stored.Source == solve.Source && stored.Settings == solve.Settings && stored.Release() == solve.Release()
	}
	i := slices.IndexFunc(j.replay, func(stored record.Solve) bool {
		return alike(stored) && stored.Start == solve.Start && maps.Equal(stored.Data, solve.Data)
	})
	if i < 0 { // data that was computed on another processor differs in its last digits
		i = slices.IndexFunc(j.replay, alike)
	}
	if i < 0 {
		return stored, false
	}
	stored = j.replay[i]
	copy(j.replay[1:], j.replay[:i]) // usually nothing, where deleting would move all the rest
	j.replay = j.replay[1:]
	return stored, true
}

// Record keeps a solve for the cell's next output.
func (s *screen) Record(solve record.Solve) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if j := &s.journal; len(j.solves) < maxRecorded {
		j.solves = append(j.solves, solve)
	}
}
