package quick

import (
	"math"
	"testing"
)

func TestDecayIsAnExponential(t *testing.T) {
	for x := 0.0; x < 700; x += 0.0137 {
		if got, want := Decay(x), math.Exp(-x); math.Abs(got-want) > 1e-9*want {
			t.Fatalf("Decay(%v) = %v, not %v", x, got, want)
		}
	}
	if Decay(0) != 1 || Decay(math.Inf(1)) != 0 || Decay(math.NaN()) != 0 {
		t.Error("the ends are wrong")
	}
}
