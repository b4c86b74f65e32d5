package search

import (
	"context"
	"runtime"
	"testing"
)

func TestRoundsEndByCount(t *testing.T) {
	turns := 0
	task := StartTask(func(m *Meter) {
		for range 25 {
			turns++
			m.Spend(10)
		}
	})
	for _, want := range []int{10, 20, 25} {
		if task.Resume(t.Context(), 100); turns != want || task.Done() != (want == 25) {
			t.Fatalf("%d turns and done %v, want %d turns", turns, task.Done(), want)
		}
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Errorf("recovered %v", cause)
		}
	}()
	StartTask(func(*Meter) { panic("broken") }).Resume(t.Context(), 1)
}

func TestForgottenTaskEnds(t *testing.T) {
	ended := make(chan struct{})
	StartTask(func(m *Meter) {
		defer close(ended)
		for {
			m.Spend(1)
		}
	}).Resume(t.Context(), 5)
	for {
		runtime.GC()
		select {
		case <-ended:
			return
		default:
		}
	}
}

func TestRunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if RunTask(ctx, func(m *Meter) {
		for {
			cancel()
			m.Spend(1000)
		}
	}) {
		t.Error("an endless body finished")
	}
}
