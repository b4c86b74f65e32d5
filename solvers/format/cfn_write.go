package format

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// writeCFN writes strict JSON, with every digit of each cost. The decimals of the bound set the precision in which
// toulbar2 counts, so it has as many as the costs need and 64-bit integers allow.
func writeCFN(w io.Writer, m *mrf.Model) error {
	list, err := tabulate(m)
	if err != nil {
		return err
	}
	span, decimals := 0.0, 0
	const mostDecimals, mostUnits = 15, 1e16
	for _, costs := range list.all() {
		span += largestFinite(costs)
		for _, cost := range costs {
			if decimals < mostDecimals {
				_, fraction, _ := strings.Cut(plainDecimal(cost), ".")
				decimals = max(decimals, len(fraction))
			}
		}
	}
	limit := math.Ceil(span*(1+1e-9)) + 1
	forbidden := 3 * limit // still over the limit when every other cost is negative
	if math.IsInf(forbidden, 0) {
		return cannotHold("costs this large", ".LG")
	}
	decimals = max(0, min(decimals, mostDecimals, int(math.Log10(mostUnits/forbidden))))

	out := newPrinter(w)
	out.text(fmt.Sprintf("{\n\"problem\": {\"name\": \"quench\", \"mustbe\": \"<%.*f\"},\n\"variables\": {", decimals, limit))
	for v, count := range m.LabelCounts() {
		out.text(fmt.Sprintf("%s\"x%d\": %d", comma(v), v, count))
	}
	out.text("},\n\"functions\": {")
	n := 0
	for scope, costs := range list.all() {
		out.text(comma(n)).line().text(fmt.Sprintf("\"f%d\": {\"scope\": [", n))
		for i, v := range scope {
			out.text(fmt.Sprintf("%s\"x%d\"", comma(i), v))
		}
		out.text("], \"costs\": [")
		for i, cost := range costs {
			out.text(comma(i)).text(plainDecimal(min(cost, forbidden)))
		}
		out.text("]}")
		n++
	}
	return out.text("\n}\n}\n").flush()
}

func plainDecimal(x float64) string { return strconv.FormatFloat(x+0, 'f', -1, 64) }

func comma(i int) string {
	if i == 0 {
		return ""
	}
	return ", "
}
