package maxflow

import (
	"sync"
	"time"

	"github.com/quench-mrf/quench/internal/memory"
)

// A loop that solves image after image spends a third of its time on fresh memory for the graph and on linking its arcs.
// So the last graph waits briefly for the next solve. All else in it is overwritten, and it shapes no result.
const (
	spareTime = time.Second
	// spareShare is the part of the memory limit that a spare graph may take, so that it keeps no other work from fitting.
	spareShare = 32
)

var spare struct {
	sync.Mutex
	graph  *Graph
	expiry *time.Timer
}

// takeGraph returns the spare graph, or else an empty one.
func takeGraph() *Graph {
	spare.Lock()
	defer spare.Unlock()
	g := spare.graph
	spare.graph = nil
	if g == nil {
		return new(Graph)
	}
	return g
}

func spareGraph(g *Graph) {
	if g.Bytes() > memory.Limit()/spareShare {
		return
	}
	spare.Lock()
	defer spare.Unlock()
	spare.graph = g
	if spare.expiry == nil {
		spare.expiry = time.AfterFunc(spareTime, func() { takeGraph() })
	}
	spare.expiry.Reset(spareTime)
}
