package gocell

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog/offer"
	"github.com/quench-mrf/quench/runtime/quench"
)

func TestAFunctionWithMoreVariablesThanAFrameHolds(t *testing.T) {
	const count = 400
	var declarations, uses strings.Builder
	for i := range count {
		fmt.Fprintf(&declarations, "s%d := []int{a[%d%%len(a)]}\n", i, i)
		fmt.Fprintf(&uses, "sum += s%d[0]\n", i)
	}
	onEachEngine(t, func(n *notebook) {
		if got := n.run("func f(a [2]int) (sum int) {\n" + declarations.String() + uses.String() + "return }\nf([2]int{1, 2})"); got != count/2*3 {
			n.t.Errorf("got %v", got)
		}
	})
}

func TestAnExpressionDeeperThanTheRegisters(t *testing.T) {
	const depth = 150
	nested := strings.Repeat("(x - ", depth) + "x" + strings.Repeat(")", depth)
	onEachEngine(t, func(n *notebook) {
		if got := n.run("func f[T int | float64](x T) T { return " + nested + " }\nfmt.Sprint(f(3), f(2.5))"); got != "3 2.5" {
			n.t.Errorf("got %v", got)
		}
	})
}

// A loop that calls nothing still has to let the collector stop it, or this never ends.
func TestALoopLetsTheCollectorRun(t *testing.T) {
	onEachEngine(t, func(n *notebook) {
		n.run("func spin(started chan bool) { close(started); for {} }\nstarted := make(chan bool)\ngo spin(started)\n<-started")
		runtime.GC()
	})
}

// The cell's own goroutine takes no locks on maps until another comes, which here is not one that the cell has started.
func TestCompiledCodeSharesAMapWithTheCell(t *testing.T) {
	if testing.Short() {
		t.Skip("the short tests run under the race detector, which does not know that stopping the world orders memory")
	}
	var workers sync.WaitGroup
	startWorkers := func(a quench.Array, f func(float64) float64) quench.Array {
		for worker := range 2 {
			workers.Go(func() {
				for i := range 20000 {
					f(float64(-1 - 2*i - worker))
				}
			})
		}
		return a
	}
	s := New(Options{Overrides: map[string]map[string]any{offer.Quench: {"Map": startWorkers}}})
	t.Cleanup(s.Close)
	_, _, err := s.Run(context.Background(), "cell", `m := map[int]int{}
		quench.Map(quench.Zeros(1), func(x float64) float64 { m[int(x)]++; return 0 })
		for i := range 200000 { m[i]++ }`)
	workers.Wait()
	if size, _, _ := s.Run(context.Background(), "cell", "len(m)"); err != nil || size != 240000 {
		t.Errorf("the map has %v keys, and the error is %v", size, err)
	}
}
