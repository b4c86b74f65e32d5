package display_test

import (
	"math"
	"testing"

	"github.com/quench-mrf/quench/runtime/display"
)

func TestALargeLogZKeepsItsDecimals(t *testing.T) {
	for value, want := range map[float64]string{1.23456789: "1.23457", -1234567.891: "-1234567.89"} {
		if got := display.WithError(value, math.NaN()); got != want {
			t.Errorf("%v is written %s, not %s", value, got, want)
		}
	}
}
