package record

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Solve is what a notebook stores of one solve, to check it later. Release 0.1.0 wrote only the keys down to labels,
// and overlapped.
type Solve struct {
	Model  string `json:"model"`
	Solver string `json:"solver"` // as it was named
	Steps  int    `json:"steps"`
	Energy Number `json:"energy"`
	Labels string `json:"labels"` // a hash

	Bound   *Number           `json:"bound,omitempty"`
	Reports map[string]Number `json:"reports,omitempty"`
	// Solutions and MinMarginals are there if the solve asked for them.
	Solutions    *Solutions    `json:"solutions,omitempty"`
	MinMarginals *MinMarginals `json:"min_marginals,omitempty"`
	// Size sums the magnitudes of the terms, which is the scale of the rounding in the energy.
	Size float64 `json:"size,omitempty"`
	// Clocked says that the clock, an interrupt or the memory had a part in the number of steps, so a check must be told that number.
	Clocked bool `json:"clocked,omitempty"`
	// Workers is the count that the steps were taken with.
	Workers int `json:"workers,omitempty"`
	Request
	Build

	// Overlapped marks a solve of 0.1.0 that ran beside another, so that their order means nothing.
	Overlapped bool `json:"overlapped,omitempty"`
}

// Solutions sums up a list, which may be too long to store.
type Solutions struct {
	Count  int    `json:"count"`
	Proved bool   `json:"proved"`
	Last   Number `json:"last"`   // the highest energy
	Labels string `json:"labels"` // a hash of them all
}

// MinMarginals sums those up. They have no hash, since their last digits depend on the processor.
type MinMarginals struct {
	Exact  bool   `json:"exact"`
	Finite int    `json:"finite"` // how many are
	Size   Number `json:"size"`   // the sum of their magnitudes
}

// Request is what a solve was asked to do.
type Request struct {
	// Source is a hash of the model's text without comments and spaces. A model that Go code built has none.
	Source string `json:"source,omitempty"`
	// Data has for each argument a number, or one of the kinds below with a hash.
	Data map[string]string `json:"data,omitempty"`
	// Settings is the solver with all its options, its seed, and its limits but for the length of time.
	Settings string `json:"settings,omitempty"`
	Start    string `json:"start,omitempty"` // a hash
}

// The kinds of argument in Request.Data. A function has no hash.
const (
	FromFile = "file "
	FromGo   = "value "
	Function = "function"
)

// Ledger keeps the solves of a notebook's cell. Its methods may be called from several goroutines.
type Ledger interface {
	// Recall returns the stored solve that a check wants this one to repeat, if there is one.
	// Of the argument, only what is known before solving is set.
	Recall(Solve) (stored Solve, found bool)
	Record(Solve)
}

// ParseSolves reads solves from JSON Lines.
func ParseSolves(text string) ([]Solve, error) {
	var solves []Solve
	for line := range strings.Lines(text) {
		var solve Solve
		if err := json.Unmarshal([]byte(line), &solve); err != nil {
			return nil, fmt.Errorf("the record of a solve is damaged: %w", err)
		}
		solves = append(solves, solve)
	}
	return solves, nil
}

// Outcome returns the energy and the bound.
func (s Solve) Outcome() Outcome {
	if s.Bound == nil {
		return Outcome{float64(s.Energy), math.Inf(-1)}
	}
	return Outcome{float64(s.Energy), float64(*s.Bound)}
}

// Number is stored as text, since JSON has no infinity.
type Number float64

func (n Number) String() string { return strconv.FormatFloat(float64(n), 'g', -1, 64) }

func (n Number) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

func (n *Number) UnmarshalText(text []byte) error {
	x, err := strconv.ParseFloat(string(text), 64)
	*n = Number(x)
	return err
}
