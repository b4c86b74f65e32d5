package runtime

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/runtime/quench"
)

// SolvesMIME is the MIME type under which a cell's outputs record its solves, as JSON Lines. Jupyter saves it with the
// notebook, and does not show it.
const SolvesMIME = "application/vnd.quench.solves.v1"

const maxRecorded = 10_000 // solves of one cell

// Solve is what a notebook stores of one solve, to check it later.
type Solve struct {
	Model  string `json:"model"`
	Solver string `json:"solver"`
	Steps  int    `json:"steps"`
	Energy string `json:"energy"` // text, since JSON has no infinity
	Labels string `json:"labels"` // a hash
	// Overlapped marks a solve that ran beside another, so that their order means nothing.
	Overlapped bool `json:"overlapped,omitempty"`
}

// ParseSolves reads what an output holds under SolvesMIME.
func ParseSolves(record string) ([]Solve, error) {
	var solves []Solve
	for line := range strings.Lines(record) {
		var solve Solve
		if err := json.Unmarshal([]byte(line), &solve); err != nil {
			return nil, fmt.Errorf("the record of a solve is damaged: %w", err)
		}
		solves = append(solves, solve)
	}
	return solves, nil
}

// Replay makes the solves of the next cell run, in order, for the steps of these, whatever their limits of time.
func (n *Notebook) Replay(solves []Solve) {
	n.screen.mu.Lock()
	defer n.screen.mu.Unlock()
	if !slices.ContainsFunc(solves, func(s Solve) bool { return s.Overlapped }) {
		n.screen.journal.replay = solves
	}
}

// journal is the solves of one cell.
type journal struct {
	replay, solves []Solve
	running, sent  int
}

// unsent returns the record of the solves that no output carries yet.
func (j *journal) unsent() string {
	var b strings.Builder
	for ; j.sent < len(j.solves); j.sent++ {
		_ = json.NewEncoder(&b).Encode(j.solves[j.sent]) // plain fields, into a Builder
	}
	return b.String()
}

// beginSolve returns the steps that a solve must take, or 0.
func (s *screen) beginSolve() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := &s.journal
	if j.running++; len(j.solves) < len(j.replay) {
		return j.replay[len(j.solves)].Steps
	}
	return 0
}

func (s *screen) endSolve(r *quench.Result) {
	labels := make([]byte, 0, len(r.Labels))
	for _, label := range r.Labels {
		labels = binary.AppendVarint(labels, int64(label))
	}
	hash := sha256.Sum256(labels)
	s.mu.Lock()
	defer s.mu.Unlock()
	j := &s.journal
	if j.running--; len(j.solves) < maxRecorded {
		j.solves = append(j.solves, Solve{
			Model: r.Model, Solver: r.Solver, Steps: r.Steps, Energy: strconv.FormatFloat(r.Energy, 'g', -1, 64),
			Labels: hex.EncodeToString(hash[:8]), Overlapped: j.running > 0,
		})
	}
}
