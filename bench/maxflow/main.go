// Command maxflow times our max-flow beside Boykov-Kolmogorov on the same graphs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"math"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/quench-mrf/quench/bench/internal/bk"
	"github.com/quench-mrf/quench/runtime/data"
	"github.com/quench-mrf/quench/solvers/maxflow"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func main() {
	dataDir := flag.String("data", "../shared/data", "the folder of public data")
	full := flag.Bool("full", false, "add the graphs of 4 million nodes")
	only := flag.String("only", "", "a regular expression that picks rows")
	threads := flag.Int("threads", 2, "our threads")
	flag.Parse()
	sizes := []int{1e4, 25e4, 1e6}
	if *full {
		sizes = append(sizes, 4e6)
	}
	err := compare(families(*dataDir), sizes, regexp.MustCompile(*only), *threads)
	if errors.Is(err, bk.ErrMissing) {
		fmt.Println("Skipped:", bk.ErrMissing)
	} else if err != nil {
		log.Fatal(err)
	}
}

func families(dataDir string) []family {
	both := []smoothing{{"weak", 2}, {"strong", 20}}
	generated := []family{{"3-D volume", both, volume}, {"irregular", both, irregular}}
	photo, _, err := data.Read(filepath.Join(dataDir, "photos", "astronaut.png"))
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Printf("Skipped the images: %v\n\n", err)
		return generated
	} else if err != nil {
		log.Fatal(err)
	}
	return append([]family{
		{"image, 4-connected", both, image(photo, []offset{{1, 0, 0}, {0, 1, 0}})},
		{"image, 8-connected", both, image(photo, []offset{{1, 0, 0}, {0, 1, 0}, {1, 1, 0}, {-1, 1, 0}})},
		{"image, seeds only", both[1:], seeded(photo)},
	}, generated...)
}

func compare(families []family, sizes []int, only *regexp.Regexp, threads int) error {
	fmt.Printf("## Max-flow on %d threads against Boykov-Kolmogorov (BK)\n\n", threads)
	fmt.Println("Milliseconds to build and to solve, in fresh memory. The last time is the `maxflow` solver on a model, all included.")
	fmt.Println("\n| Graph | Smoothing | Nodes | BK build | BK solve | Build | Solve | Speed-up, solve | Speed-up, both | Bytes a node | From a model |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	var solve, both summary
	for _, f := range families {
		for _, smoothing := range f.smoothings {
			for _, size := range sizes {
				if !only.MatchString(fmt.Sprint(f.name, " ", smoothing.name, " ", size)) {
					continue
				}
				g, runs := f.make(size, smoothing.weight), min(1+6e5/size, 20)
				peer, err := bk.MinCut(g, runs)
				if err != nil {
					return err
				}
				ours, bytes := timeGraph(g, runs, threads)
				energy, seconds, err := timeModel(g, runs, threads)
				if err != nil {
					return err
				}
				if math.Abs(ours.Value-peer.Value) > 1e-9*peer.Value || math.Abs(energy-peer.Value) > 1e-9*peer.Value {
					return fmt.Errorf("%s: our flow is %v and our cut %v, but the peer's flow is %v", f.name, ours.Value, energy, peer.Value)
				}
				fmt.Printf("| %s | %s | %d | %.2f | %.2f | %.2f | %.2f | %.2f | %.2f | %d | %.2f |\n",
					f.name, smoothing.name, len(g.Source), 1e3*peer.Build, 1e3*peer.Solve, 1e3*ours.Build, 1e3*ours.Solve,
					solve.add(peer.Solve/ours.Solve), both.add((peer.Build+peer.Solve)/(ours.Build+ours.Solve)), bytes/len(g.Source), 1e3*seconds)
			}
		}
	}
	fmt.Printf("\nAll cut values agree. Speed-up of the solve: %v. With building: %v.\n", solve, both)
	return nil
}

// summary collects ratios.
type summary struct{ logs, count, least float64 }

func (s *summary) add(ratio float64) float64 {
	if s.count == 0 || ratio < s.least {
		s.least = ratio
	}
	s.logs, s.count = s.logs+math.Log(ratio), s.count+1
	return ratio
}

func (s summary) String() string {
	return fmt.Sprintf("%.2f in the geometric mean, %.2f at least", math.Exp(s.logs/s.count), s.least)
}

// forget frees the last run's memory. As with the peer's allocator, only large blocks go back to the system.
func forget(g *bk.Graph) {
	if len(g.Edges) > 1<<19 {
		debug.FreeOSMemory()
	} else {
		runtime.GC()
	}
}

// timeGraph returns the fastest of the runs, and the bytes that a solved graph holds.
func timeGraph(g *bk.Graph, runs, threads int) (best bk.Cut, bytes int) {
	for run := range runs {
		forget(g)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		began := time.Now()
		var graph maxflow.Graph
		graph.Reset(len(g.Source), len(g.Edges))
		for v, source := range g.Source {
			graph.AddTerminal(int32(v), source, g.Sink[v])
		}
		for _, e := range g.Edges {
			graph.AddEdge(e.U, e.V, e.Forward, e.Backward)
		}
		built := time.Now()
		graph.Solve(threads, nil)
		cut := bk.Cut{Value: graph.Flow(), Build: built.Sub(began).Seconds(), Solve: time.Since(built).Seconds()}
		runtime.GC()
		runtime.ReadMemStats(&after)
		runtime.KeepAlive(&graph)
		if run == 0 || cut.Build+cut.Solve < best.Build+best.Solve {
			best, bytes = cut, int(after.HeapAlloc-before.HeapAlloc)
		}
	}
	return best, bytes
}

// timeModel solves the graph, whose edges are symmetric, as a Potts model.
func timeModel(g *bk.Graph, runs, threads int) (energy, seconds float64, err error) {
	counts := make([]int32, len(g.Source))
	for v := range counts {
		counts[v] = 2
	}
	b := mrf.NewBuilder(counts)
	costs, potts := b.Unaries(0, int32(len(counts))), b.AddPotts(2, 2, 0, 1)
	for v, source := range g.Source {
		costs[2*v], costs[2*v+1] = source, g.Sink[v]
	}
	edges := b.AddEdges(len(g.Edges))
	for i, e := range g.Edges {
		edges.U[i], edges.V[i], edges.Table[i], edges.Weight[i] = e.U, e.V, potts, e.Forward
	}
	m, err := b.Build()
	if err != nil {
		return 0, 0, err
	}
	seconds = math.Inf(1)
	for range runs {
		forget(g)
		result, err := maxflow.Solver{}.Solve(context.Background(), m, mrf.Settings{Threads: threads})
		if err != nil {
			return 0, 0, err
		}
		energy, seconds = result.Energy, min(seconds, result.Seconds)
	}
	return energy, seconds, nil
}
