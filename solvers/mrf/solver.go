package mrf

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/quench-mrf/quench/internal/parallel"
)

// Solver minimises energies. A value holds only options, so any number of solves may use it at once.
type Solver interface {
	// Name returns the solver's name in the modelling language.
	Name() string
	// Accepts returns nil, or says in a user's terms why the solver cannot take the model.
	Accepts(m *Model) error
	// Solve returns the best labeling that it finds, which is never worse than the start. Cancelling the context
	// ends it early, and is no error. A model that Accepts refuses is an error.
	Solve(ctx context.Context, m *Model, settings Settings) (*Result, error)
}

// Settings are what every solver takes. The zero value means no start, no limits and every core.
type Settings struct {
	Start    []int32
	Seed     uint64
	Time     time.Duration
	Steps    int // counting the first labeling as step 1
	Threads  int
	Workers  int            // how many searches run in a round; see WorkerCount for 0
	Progress func(Progress) // called on the solver's goroutine after each step that gains something
	// EndsWhenStalled makes Time and Steps mere limits: the solve still ends where one without them would.
	EndsWhenStalled bool
}

// DefaultWorkers is the number of workers with no time limit, which makes such runs the same on every machine.
const DefaultWorkers = 2

// MaxWorkers is the most workers that a solve may have.
const MaxWorkers = 1024

// WorkerCount returns Workers or, for 0, the default: the number of threads under a time limit, and else DefaultWorkers.
// Unlike the threads, it shapes the result, so a run is repeated with its count.
func (s Settings) WorkerCount() int {
	switch {
	case s.Workers > 0:
		return min(s.Workers, MaxWorkers)
	case s.Time > 0:
		return parallel.Workers(s.Threads, MaxWorkers)
	}
	return DefaultWorkers
}

// Progress is the state of a running solve.
type Progress struct {
	Point
	Steps  int
	Labels []int32 // valid only during the call
}

// Point is one moment of a solve.
type Point struct {
	Seconds float64
	Energy  float64
	Bound   float64 // -Inf where there is none
}

// Status says what is known about a result.
type Status string

// The statuses.
const (
	Optimal    Status = "optimal"    // proved
	Feasible   Status = "feasible"   // finite, and not proved optimal
	Infeasible Status = "infeasible" // every labeling is proved infinite
	Unknown    Status = "unknown"    // nothing finite was found
)

// ProofTolerance is the gap between an energy and a bound, as a share of the summed absolute costs, that counts as rounding.
const ProofTolerance = 1e-12

// StatusOf returns what an energy and a bound show.
func StatusOf(energy, bound float64) Status {
	switch finite, proved := energy < math.Inf(1), bound >= energy && bound > math.Inf(-1); {
	case finite && proved:
		return Optimal
	case finite:
		return Feasible
	case proved:
		return Infeasible
	}
	return Unknown
}

// Stopped says why a solve ended.
type Stopped string

// The reasons to stop.
const (
	Converged   Stopped = "converged"
	Stalled     Stopped = "stalled" // the solver gave up with nothing feasible, and no proof that there is nothing
	TimeUp      Stopped = "time"
	StepsDone   Stopped = "steps"
	Interrupted Stopped = "interrupted"
	OutOfMemory Stopped = "memory"
)

// StoppedBy returns the reason to stop that a context gives.
func StoppedBy(ctx context.Context) Stopped {
	switch err := ctx.Err(); {
	case err == nil:
		return Converged
	case errors.Is(err, context.DeadlineExceeded):
		return TimeUp
	}
	return Interrupted
}

// Result is the outcome of a solve.
type Result struct {
	Labels  []int32
	Energy  float64 // recomputed from Labels
	Bound   float64 // no labeling has a lower energy; -Inf where there is no bound
	Status  Status
	Stopped Stopped
	// EnergyError is the standard error of an Energy that is an estimate, and otherwise 0.
	EnergyError float64
	// Steps, given as Settings.Steps with the same seed, start and count of workers, repeats the run exactly.
	Steps   int
	Seconds float64
	Trace   []Point  // a point for each improvement
	Notes   []string // what ran and why, where the solver had a choice
	Levels  []Level  // the hierarchy of a multiscale solver, finest first
	Alternatives
}

// Level describes one scale of a multiscale solver.
type Level struct {
	Variables, Edges int
	Energy           float64 // after the work on this level
	Groups           []int32 // for each variable of this level, its variable on the next, or -1 if it is fixed; nil on the coarsest
}
