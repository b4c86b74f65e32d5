package quench

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/runtime/quench/internal/journal"
)

// Experiment is what a sweep runs: models × instances × varied params × solvers × seeds.
type Experiment struct {
	Files  []string // models of any format
	Models []*Model

	Args      Args           // params that are the same in every run
	Instances []Args         // params that belong together, such as an image and its truth
	Vary      map[string]any // for each param, a slice of the values to try

	Solvers []string // as after `with`; none means each model's own, or auto
	Seeds   int      // how many, counting from 0 or from the solver's seed; at least 1

	Labels  bool   // keep each labeling
	Journal string // a JSON Lines file that takes each finished run, and from which the sweep resumes; optional
}

// Sweep runs an experiment on all cores. The options apply to every run, but Threads limits the whole sweep.
// If some runs fail or the sweep is interrupted, it returns the others beside the error.
func Sweep(e Experiment, options ...Option) (*Runs, error) { return new(Host).Sweep(e, options...) }

// Sweep is the function Sweep.
func (h *Host) Sweep(e Experiment, options ...Option) (*Runs, error) {
	s, err := h.newSweep(e, options)
	if err != nil {
		return nil, err
	}
	defer s.abort(nil)
	if s.journal, err = journal.Open(s.journalPath); err != nil {
		return nil, err
	}
	stop := s.watch()
	s.each(s.all(), s.execute)
	stop()
	return s.collect()
}

// sweep is an experiment under way. Runs are numbered so that those of one problem are adjacent, and are started in
// order. A problem is loaded by its first run and dropped by its last, so about one for each core is in memory.
type sweep struct {
	*grid
	host        *Host
	options     []Option
	ctx         context.Context
	abort       context.CancelCauseFunc
	cores       int // for the whole sweep
	threads     int // for each run
	asked       int // the most threads that a solver's text asks for
	journalPath string
	journal     *journal.Journal
	keys        *keyMaker

	runs                 []sweepRun
	claimed              sync.Map // the keys seen, so that a run which is listed twice is made once
	done, failed, reused atomic.Int64
}

type sweepRun struct {
	key, solver string
	err         error
}

func (h *Host) newSweep(e Experiment, options []Option) (*sweep, error) {
	whole := request{ctx: h.context()}
	if err := whole.apply(options); err != nil {
		return nil, err
	}
	s := &sweep{host: h, cores: parallel.Workers(whole.settings.Threads, runtime.GOMAXPROCS(0))}
	s.options = []Option{func(r *request) error {
		own := r.settings.Threads
		err := r.apply(options)
		r.settings.Threads, r.quiet = own, true
		return err
	}}
	var err error
	if s.grid, err = h.newGrid(e); err != nil {
		return nil, err
	}
	for _, solver := range s.solvers {
		p, err := (&Model{host: h}).planText(solver, s.options)
		if err != nil {
			return nil, err
		}
		s.asked = max(s.asked, p.settings.Threads)
	}
	// The share depends on the whole sweep and not on what is left of it, so that resumed runs are timed like the others.
	s.threads = max(1, s.cores/s.size(), min(s.asked, s.cores))
	if e.Journal != "" {
		s.journalPath = resolve(h.Dir, e.Journal)
	}
	s.keys, s.runs = newKeyMaker(s.journalPath), make([]sweepRun, s.size())
	s.ctx, s.abort = context.WithCancelCause(whole.ctx)
	return s, nil
}

func (s *sweep) all() []int {
	numbers := make([]int, len(s.runs))
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// job is a run that the journal lacks.
type job struct {
	number  int
	key     string
	problem *openProblem
	plan    plan
}

// each identifies these runs, and passes to do those that are still to be made.
func (s *sweep) each(numbers []int, do func(job) error) {
	sources, problems := shelf[*openSource]{}, shelf[*openProblem]{}
	for _, number := range numbers {
		sources.reserve(s.at(number).source)
		problems.reserve(s.at(number).problem)
	}
	parallel.For(s.cores/s.threads, len(numbers), func(_, i int) {
		if s.ctx.Err() != nil {
			return
		}
		at := s.at(numbers[i])
		defer sources.release(at.source)
		defer problems.release(at.problem)
		problem, err := problems.get(at.problem, func() (*openProblem, error) {
			source, err := sources.get(at.source, func() (*openSource, error) { return s.openSource(s.sources[at.source]) })
			if err != nil {
				return nil, err
			}
			return s.openProblem(source, s.args(at))
		})
		if err == nil {
			err = s.offer(numbers[i], problem, do)
		}
		if err != nil && s.ctx.Err() == nil {
			s.fail(numbers[i], err)
		}
	})
}

func (s *sweep) fail(number int, err error) {
	s.runs[number].err = err
	s.failed.Add(1)
}

func (s *sweep) offer(number int, problem *openProblem, do func(job) error) error {
	at := s.at(number)
	solver := problem.solvers[at.solver]
	if solver.err != nil {
		return solver.err
	}
	j := job{number: number, problem: problem, plan: *solver.plan}
	j.plan.ctx = s.ctx
	j.plan.settings.Seed += uint64(at.trial)
	j.plan.settings.Threads = min(cmp.Or(j.plan.settings.Threads, s.threads), s.cores)
	j.key = runKey(problem.key, solver.key, j.plan.settings.Seed)
	s.runs[number] = sweepRun{key: j.key, solver: j.plan.text}
	if _, twice := s.claimed.LoadOrStore(j.key, nil); twice {
		s.done.Add(1)
		return nil
	}
	switch found, err := s.journal.Has(j.key, s.labels); {
	case err != nil:
		s.abort(err)
		return err
	case found:
		s.done.Add(1)
		s.reused.Add(1)
		return nil
	}
	return do(j)
}

// storedRun is a line of a journal.
type storedRun struct {
	Run  string `json:"run"`
	File string `json:"file"`
	storedResult
}

// execute makes a run and records it.
func (s *sweep) execute(j job) error {
	instance, err := j.problem.instance()
	if err != nil {
		return err
	}
	result, err := instance.solve(&j.plan)
	if err != nil {
		return err
	}
	if result.Stopped == "interrupted" {
		return context.Canceled
	}
	var line bytes.Buffer
	name := s.sources[s.at(j.number).source].name
	if filepath.IsAbs(name) {
		name = s.host.publish(name)
	}
	if err := writeJSONLine(&line, storedRun{j.key, name, result.stored(s.labels, s.keys.base)}); err != nil {
		return err
	}
	if _, err := s.journal.Append(line.Bytes()); err != nil {
		s.abort(fmt.Errorf("the sweep stopped, since it cannot record its runs: %w", err))
		return err
	}
	s.done.Add(1)
	return nil
}

// shelf holds values that are made on first use and dropped after the last. Every use is reserved beforehand.
type shelf[T any] map[int]*shelved[T]

type shelved[T any] struct {
	uses  atomic.Int64
	once  sync.Once
	value T
	err   error
}

func (s shelf[T]) reserve(i int) {
	if s[i] == nil {
		s[i] = new(shelved[T])
	}
	s[i].uses.Add(1)
}

func (s shelf[T]) get(i int, open func() (T, error)) (T, error) {
	item := s[i]
	item.once.Do(func() {
		defer recoverInto(&item.err)
		item.value, item.err = open()
	})
	return item.value, item.err
}

func (s shelf[T]) release(i int) {
	if item := s[i]; item.uses.Add(-1) == 0 {
		item.value = *new(T)
	}
}
