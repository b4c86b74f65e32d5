package conformance

// Runs that are stopped from outside, on models that are large enough for the solver to be at work when that happens.

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	stoppedVariables = 400
	shortLimit       = 3 * time.Millisecond
	// hung is how long a solver may take to return once it is stopped. It catches only one that goes on for ever.
	hung = time.Minute
	// oddWorkers is a count that no default gives.
	oddWorkers = 5
)

// stoppedFamilies returns kinds of model of which every solver takes at least one.
func stoppedFamilies() []Family {
	families := []Family{
		{Name: "binary"},
		{Name: "submodular", Submodular: true},
		{Name: "submodular cliques", Submodular: true, Tables: true},
		{Name: "a limit on a sum", Limit: true},
		{Name: "clustering", Labels: 4, Potts: true},
		{Name: "mixed cliques", Labels: 4, Mixed: true, Tables: true},
	}
	for i := range families {
		families[i].Variables, families[i].Density = stoppedVariables, 10.0/stoppedVariables
	}
	return families
}

// TestStopping cancels the solver in mid-run, and gives it a time limit.
func TestStopping(t *testing.T, solver mrf.Solver) {
	t.Helper()
	accepted := 0
	for _, family := range stoppedFamilies() {
		m := family.Model(1)
		if solver.Accepts(m) != nil || testing.Short() && accepted > 0 {
			continue
		}
		accepted++
		for way, stop := range map[string]stopper{"cancelled at a gain": atSecondGain, "cancelled within a step": soon, "timed": timed} {
			if err := checkStopped(t.Context(), solver, m, stop); err != nil {
				t.Errorf("%s, %s: %v", family.Name, way, err)
			}
		}
	}
	if accepted == 0 {
		t.Error("the solver takes none of the models")
	}
}

// stopper arranges the end of a run, and returns the reason that the result must give if it does not end sooner.
type stopper func(settings *mrf.Settings, cancel func()) mrf.Stopped

func atSecondGain(settings *mrf.Settings, cancel func()) mrf.Stopped {
	settings.Progress = func(p mrf.Progress) {
		if p.Steps > 1 {
			cancel()
		}
	}
	return mrf.Interrupted
}

func soon(settings *mrf.Settings, cancel func()) mrf.Stopped {
	settings.Workers, settings.Steps = oddWorkers, 1<<30
	time.AfterFunc(shortLimit, cancel)
	return mrf.Interrupted
}

func timed(settings *mrf.Settings, _ func()) mrf.Stopped {
	settings.Time = shortLimit
	return mrf.TimeUp
}

// checkStopped checks that a stopped run returns, with a sound result that its steps repeat on one thread.
func checkStopped(ctx context.Context, solver mrf.Solver, m *mrf.Model, stop stopper) error {
	stopped, cancel := context.WithCancel(ctx)
	defer cancel()
	settings := mrf.Settings{Seed: 1, Start: RandomLabels(m, 1)}
	reason := stop(&settings, cancel)
	watchdog := time.AfterFunc(hung, func() { panic(solver.Name() + " does not stop") })
	result, err := solver.Solve(stopped, m, settings)
	watchdog.Stop()
	if err != nil {
		return err
	}
	if result.Stopped != reason && result.Stopped != mrf.Converged {
		return fmt.Errorf("it stopped with %q, not %q", result.Stopped, reason)
	}
	if err := checkResult(m, result, settings.Start, result.Labels); err != nil {
		return err
	}

	replay := mrf.Settings{Seed: settings.Seed, Start: settings.Start, Steps: result.Steps, Workers: settings.WorkerCount(), Threads: 1}
	if result.Stopped == mrf.Converged && (settings.Time > 0 || settings.Steps > 0) {
		replay.Steps++ // it claims to have ended by itself, so another step must change nothing
	}
	again, err := solver.Solve(ctx, m, replay)
	if err != nil {
		return err
	}
	if !slices.Equal(again.Labels, result.Labels) || again.Bound != result.Bound {
		return fmt.Errorf("its %d steps give %v..%v, but %v..%v when repeated", result.Steps, result.Bound, result.Energy, again.Bound, again.Energy)
	}
	return nil
}
