package format

// The results of the UAI competition's tasks MAR and PR.

import (
	"io"
	"math"

	"github.com/quench-mrf/quench/internal/atomicfile"
)

// WriteMarginals writes a .MAR file atomically. The marginals are those of each variable in turn.
func WriteMarginals(path string, counts []int32, marginals []float64) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		out, rest := newPrinter(w).text("MAR").line().integers(len(counts)), marginals
		for _, count := range counts {
			out.integers(int(count))
			for _, p := range rest[:count] {
				out.number(p)
			}
			rest = rest[count:]
		}
		return out.line().flush()
	})
}

// WritePartition writes a .PR file atomically. It takes the natural logarithm of Z, and the file holds the common one.
func WritePartition(path string, logZ float64) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		return newPrinter(w).text("PR").line().number(logZ / math.Ln10).line().flush()
	})
}
