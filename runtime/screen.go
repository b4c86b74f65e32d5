package runtime

import (
	"io"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/quench-mrf/quench/runtime/display"
	"github.com/quench-mrf/quench/runtime/quench"
)

// screen sends output to the latest cell's front end. It keeps one live report of progress, and removes it once there is
// something better to show.
type screen struct {
	mu       sync.Mutex
	front    Frontend
	used     bool   // the cell has an output other than the report
	progress string // the report's display id, while it is shown
	reports  int
	journal  journal
}

func (s *screen) begin(front Frontend) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.front, s.used, s.progress = front, false, ""
	s.journal = journal{replay: s.journal.replay}
}

// end returns the cell's value, which carries the record of any solves that no output has carried.
func (s *screen) end(value display.Bundle) display.Bundle {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.removeProgress()
	s.journal.replay = nil
	if value != nil {
		return s.withSolves(value)
	}
	if carrier := s.withSolves(blank()); carrier[SolvesMIME] != "" {
		s.front.Display("", carrier)
	}
	return nil
}

func blank() display.Bundle { return display.Bundle{display.MIMEText: ""} }

func (s *screen) withSolves(b display.Bundle) display.Bundle {
	if record := s.journal.unsent(); record != "" {
		b = maps.Clone(b)
		b[SolvesMIME] = record
	}
	return b
}

func (s *screen) current() Frontend {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.front
}

func (s *screen) stream(name, text string) {
	s.mu.Lock()
	s.used = true
	front := s.front
	s.mu.Unlock()
	front.Stream(name, text) // without the lock, since a flood is made to wait
}

func (s *screen) show(b display.Bundle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.removeProgress()
	s.used = true
	s.front.Display("", s.withSolves(b))
}

func (s *screen) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used, s.progress, s.journal.sent = false, "", 0
	s.front.Clear()
}

// removeProgress needs the lock. Jupyter cannot delete one output among others, only empty it.
func (s *screen) removeProgress() {
	if s.progress != "" && s.used {
		s.front.Update(s.progress, blank())
	} else if s.progress != "" {
		s.front.Clear()
	}
	s.progress = ""
}

// report shows the progress of a long solve or sweep. It outlives them, so that the solves of a loop take turns in one place.
func (s *screen) report(progress display.Displayer) {
	b, err := progress.Display()
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress != "" {
		s.front.Update(s.progress, b)
		return
	}
	s.reports++
	s.progress = "progress" + strconv.Itoa(s.reports)
	s.front.Display(s.progress, b)
}

func (s *screen) watchSolve(time.Duration) (update func(display.Progress), end func()) {
	return func(p display.Progress) { s.report(p) }, func() {}
}

func (s *screen) watchSweep() (update func(quench.SweepProgress), end func()) {
	return func(p quench.SweepProgress) { s.report(p) }, func() {}
}

func (s *screen) watchLearn() (update func(quench.LearnProgress), end func()) {
	return func(p quench.LearnProgress) { s.report(p) }, func() {}
}

// stream is a cell's standard output or error.
type stream struct {
	screen *screen
	name   string
}

func (s stream) Write(p []byte) (int, error) {
	s.screen.stream(s.name, string(p))
	return len(p), nil
}

// keyboard is a cell's standard input. It asks the user for a line whenever it has none left.
type keyboard struct {
	screen *screen
	mu     sync.Mutex
	unread string
}

func (k *keyboard) Read(p []byte) (int, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.unread == "" {
		front := k.screen.current()
		if front == nil {
			return 0, io.EOF
		}
		line, err := front.ReadLine()
		if err != nil {
			return 0, err
		}
		k.unread = line + "\n"
	}
	n := copy(p, k.unread)
	k.unread = k.unread[n:]
	return n, nil
}
