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

func TestATeamRunsEachListWholeAndOutlivesAPanic(t *testing.T) {
	var team Team
	func() {
		defer func() {
			if cause := recover(); cause != "boom" {
				t.Errorf("recovered %v", cause)
			}
		}()
		team.For(2, 10, func(int) { panic("boom") })
	}()
	visits := make([]int, 50)
	for round := range 500 {
		team.Spans(1+round%3, len(visits), 7, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		if slices.Min(visits) != round+1 || slices.Max(visits) != round+1 {
			t.Fatalf("after %d rounds: %v", round+1, visits)
		}
	}
}
