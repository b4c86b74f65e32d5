package parallel

import (
	"slices"
	"testing"
)

func TestSpansCoverEveryIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 100} {
		visits := make([]int, n)
		Spans(2, n, 8, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		if !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d indexes: %v", n, visits)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "boom" {
			t.Errorf("recovered %v", cause)
		}
	}()
	For(2, 100, func(_, job int) {
		if job == 50 {
			panic("boom")
		}
	})
}
