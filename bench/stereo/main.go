// Command stereo times trws on stereo pairs, beside standard expansion over Boykov-Kolmogorov. With -labels it
// times denoising and optical flow instead, beside TRW-S and gco.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"math"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/quench-mrf/quench/bench/internal/bk"
	"github.com/quench-mrf/quench/bench/internal/descent"
	"github.com/quench-mrf/quench/bench/internal/stereo"
	"github.com/quench-mrf/quench/solvers"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	nearPeer  = 5e-4
	nearBound = 1e-3
)

type options struct {
	dataDir, solver string
	threads         int
}

func main() {
	var o options
	flag.StringVar(&o.dataDir, "data", "../shared/data", "the folder of public data")
	flag.StringVar(&o.solver, "solver", "trws", "our solver")
	flag.IntVar(&o.threads, "threads", 2, "our threads")
	full := flag.Bool("full", false, "run every truncation on every pair")
	only := flag.String("only", "", "run only this pair, or this model of -labels")
	labels := flag.Bool("labels", false, "run the models with many labels; -full adds those that were used for tuning")
	flag.Parse()
	if *labels {
		err := o.compareLabels(func(name string) bool { return name == *only || *only == "" && (*full || strings.HasSuffix(name, "2")) })
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			fmt.Println("\nSkipped:", err)
		} else if err != nil {
			log.Fatal(err)
		}
		return
	}

	fmt.Printf("## %s on %d threads against standard expansion over Boykov-Kolmogorov\n\n", o.solver, o.threads)
	fmt.Println("| Pair | Labels | Truncation | Expansion's energy | Its seconds | Ours to within 0.05% of that | Speed-up | Ours to within 0.1% of our bound | Our energy then |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
	for i, pair := range stereo.Pairs() {
		if *only != "" && pair.Name != *only {
			continue
		}
		truncations := []int{2}
		if *full || i < 2 {
			truncations = []int{1, 2, 8, pair.Disparities - 1}
		}
		for _, truncation := range truncations {
			err := o.compare(pair, truncation)
			if errors.Is(err, bk.ErrMissing) || errors.Is(err, fs.ErrNotExist) {
				fmt.Println("\nSkipped:", err)
				return
			} else if err != nil {
				log.Fatal(err)
			}
		}
	}
}

func (o options) compare(pair stereo.Pair, truncation int) error {
	m, err := pair.Truncated(o.dataDir, truncation)
	if err != nil {
		return err
	}
	peer, err := stereo.Baseline(m, nil)
	if err != nil {
		return err
	}
	end := peer[len(peer)-1]
	isNearPeer := func(p mrf.Point) bool { return p.Energy <= end.Energy*(1+nearPeer) }
	isNearBound := func(p mrf.Point) bool { return p.Energy <= p.Bound*(1+nearBound) }
	result, err := o.solve(m, end.Seconds, func(p mrf.Point) bool { return isNearPeer(p) && isNearBound(p) })
	if err != nil {
		return err
	}
	if result.Bound > end.Energy {
		return fmt.Errorf("%s: our bound %v is above the peer's energy %v", pair.Name, result.Bound, end.Energy)
	}
	ours, proved := descent.Of(result.Trace).TimeTo(end.Energy*(1+nearPeer)), math.Inf(1)
	if i := slices.IndexFunc(result.Trace, isNearBound); i >= 0 {
		proved = result.Trace[i].Seconds
	}
	fmt.Printf("| %s | %d | %d | %.0f | %.2f | %.3f | **%.0f** | %.3f | %.0f |\n", pair.Name, pair.Disparities, truncation,
		end.Energy, end.Seconds, ours, end.Seconds/ours, proved, result.Energy)
	return nil
}

// solve runs until it has reached its aim, or for twice the peer's seconds.
func (o options) solve(m *mrf.Model, seconds float64, reached func(mrf.Point) bool) (*mrf.Result, error) {
	entry, ok := solvers.Find(o.solver)
	if !ok {
		return nil, fmt.Errorf("there is no solver %s", o.solver)
	}
	solver, err := entry.New(nil)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	debug.FreeOSMemory()
	return solver.Solve(ctx, m, mrf.Settings{Threads: o.threads, Time: time.Duration(2e9 * seconds), Progress: func(p mrf.Progress) {
		if reached(p.Point) {
			cancel()
		}
	}})
}
