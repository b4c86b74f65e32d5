// Command dense times mean field on dense CRFs beside pydensecrf, and measures how far each is from exact mean field.
// Run it in the root of the checkout. `go doc ./bench/internal/peer DenseCRF` says how to wrap the peer.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os/exec"
	"runtime"
	"time"

	"github.com/quench-mrf/quench/runtime/quench"
	"github.com/quench-mrf/quench/solvers/meanfield"
)

const source = `model crf {
    param cost[H, W, K]
    param image[H, W, 3]
    param smooth
    param near
    param alike
    param far
    param colour
    var x[H, W] in K
    unary data for p in x: cost[p, x[p]]
    pairwise smoothness for p, q in pairs(x): smooth * exp(-sum((p - q)^2) / (2 * near^2)) * (x[p] != x[q])
    pairwise appearance for p, q in pairs(x):
        alike * exp(-sum((p - q)^2) / (2 * far^2) - sum((image[p] - image[q])^2) / (2 * colour^2)) * (x[p] != x[q])
}`

const runs = 9

func main() {
	log.SetFlags(0)
	flag.String("data", "", "unused: the inputs are made from a photograph")
	full := flag.Bool("full", false, "add 1500 × 1125")
	photo := flag.String("photo", "notebooks/photos/coffee.png", "the photograph")
	iterations := flag.Int("iterations", 5, "the updates of mean field")
	flag.Parse()
	// The widths of pydensecrf's example, and narrower ones as DeepLab has them.
	scenes := []scene{{500, 2, 3, 80, 13}, {500, 21, 3, 80, 13}, {500, 2, 1, 60, 5}, {500, 21, 1, 60, 5}}
	if *full {
		scenes = append(scenes, scene{1500, 2, 3, 80, 13}, scene{1500, 21, 3, 80, 13})
	}
	table := quench.Table{Header: []string{"picture", "labels", "widths", "ms", "pydensecrf, ms", "speed-up", "update's error, %", "pydensecrf's", "pixels right, %", "pydensecrf's"}}
	for _, s := range scenes {
		row, err := contest(newProblem(s, *photo), *iterations)
		if err != nil {
			log.Fatal(err)
		}
		table.Rows = append(table.Rows, row)
	}
	fmt.Println(table.Markdown())
}

func contest(p *problem, iterations int) ([]any, error) {
	seconds, solver := math.Inf(1), fmt.Sprintf("meanfield(iterations = %d)", iterations)
	var result *quench.Result
	for range runs {
		model := quench.Must(quench.Compile(source)) // a new one, which has no terms to reuse
		runtime.GC()
		began := time.Now()
		result = quench.Must(model.Solve(p.args, solver))
		seconds = min(seconds, time.Since(began).Seconds())
	}
	updated, _, err := meanfield.Marginals(context.Background(), p.model, 1, 1, 0)
	if err != nil {
		return nil, err
	}
	exact := p.exactUpdate()
	row := []any{
		fmt.Sprintf("%d×%d", p.width, p.height()), p.labels, fmt.Sprintf("%g, %g, %g", p.near, p.far, p.colour),
		fmt.Sprintf("%.0f", 1000*seconds), "", "", percent(distance(exact, updated)), "", percent(p.accuracy(result.Labels)), "",
	}
	peerSeconds, marginals, err := p.forPeer(iterations).Infer()
	if errors.Is(err, exec.ErrNotFound) {
		return row, nil
	} else if err != nil {
		return nil, err
	}
	_, peerUpdated, err := p.forPeer(1).Infer()
	if err != nil {
		return nil, err
	}
	row[4], row[5] = fmt.Sprintf("%.0f", 1000*peerSeconds), fmt.Sprintf("%.1fx", peerSeconds/seconds)
	row[7], row[9] = percent(distance(exact, peerUpdated)), percent(p.accuracy(likeliest(marginals, p.labels)))
	return row, nil
}

func percent(share float64) string { return fmt.Sprintf("%.2f", 100*share) }
