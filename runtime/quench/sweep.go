package quench

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/internal/paths"
	"github.com/quench-mrf/quench/runtime/quench/internal/slurm"
	"github.com/quench-mrf/quench/runtime/quench/internal/sweep"
	"github.com/quench-mrf/quench/solvers/format"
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

	// Infer has each run describe the distribution instead of solving, so that its reports are expectations. Solvers then
	// names methods. Temperatures are those to try, and imply Infer.
	Infer        bool
	Temperatures []float64

	// By gives each value of these its own rows in the summary: a param, a size such as the N of w[N], a report, "file" or "variables".
	By []string
	// Average has the summary average over these varied params, as it does over "sample" and over those that take only paths.
	Average []string

	Labels  bool     // keep each labeling, or the marginals and samples of each inference
	Journal string   // a JSON Lines file that takes each finished run, and from which the sweep resumes; optional
	Outputs []string // where the summary will be saved, so that one which is also an input is refused before any run; optional
}

// Cluster says how a sweep becomes a Slurm job array. Every node must see the sweep's files at the same paths.
type Cluster struct {
	// Command returns a command that calls SweepTask with this folder and the same experiment.
	Command func(folder string) []string
	Tasks   int      // the most
	Options []string // for sbatch
	Say     func(news string)
}

// Sweep runs an experiment on all cores. The options apply to every run, but Threads limits the whole sweep.
// If some runs fail or the sweep is interrupted, it returns the others beside the error.
func Sweep(e Experiment, options ...Option) (*Runs, error) { return new(Host).Sweep(e, options...) }

// Sweep is the function Sweep.
func (h *Host) Sweep(e Experiment, options ...Option) (*Runs, error) {
	l, err := h.newLab(e, options)
	if err != nil {
		return nil, err
	}
	defer l.watch()()
	return l.runs(l.sweep.Run(l.Journal))
}

// SweepOnSlurm is Sweep on a cluster, where Threads gives the CPUs of each task. An interrupt cancels the job.
func (h *Host) SweepOnSlurm(e Experiment, c Cluster, options ...Option) (*Runs, error) {
	if err := atLeast("tasks", c.Tasks, 1); err != nil {
		return nil, err
	}
	if e.Journal == "" {
		return nil, errors.New("a sweep on Slurm needs a journal")
	}
	l, err := h.newLab(e, options)
	if err != nil {
		return nil, err
	}
	return l.runs(l.sweep.Submit(l.Journal, sweep.Cluster{
		Command: c.Command, Tasks: c.Tasks, Options: c.Options, Say: c.Say,
		CPUs: max(l.whole.settings.Threads, l.asked, 1), Dir: l.workingDir, Watch: l.watch,
	}))
}

// SweepTask makes the runs of one task of the job that SweepOnSlurm submitted.
func (h *Host) SweepTask(e Experiment, folder string, options ...Option) error {
	l, err := h.newLab(e, append(slices.Clip(options), Threads(slurm.TaskCPUs())))
	if err != nil {
		return err
	}
	return l.sweep.RunTask(folder)
}

// lab is an experiment checked. It opens and solves the models for package sweep.
type lab struct {
	Experiment
	host       *Host
	workingDir string
	whole      request // what the options ask of the whole sweep
	options    []Option
	cores      int
	asked      int // the most threads that a solver's text asks for
	sources    []modelSource
	outlines   []*Model // of each source, where the experiment names anything of theirs
	inputs     []string // absolute
	keys       *keyMaker
	sweep      *sweep.Sweep
}

func (h *Host) newLab(e Experiment, options []Option) (l *lab, err error) {
	l = &lab{Experiment: e, host: h, workingDir: h.workingDir(), whole: request{ctx: h.context()}}
	if err := l.whole.apply(options); err != nil {
		return nil, err
	}
	l.cores = parallel.Workers(l.whole.settings.Threads, runtime.GOMAXPROCS(0))
	l.options = []Option{func(r *request) error {
		own := r.settings.Threads
		err := r.apply(options)
		r.settings.Threads, r.quiet = own, true
		return err
	}}
	l.Infer = e.Infer || len(e.Temperatures) > 0
	if len(e.Solvers) == 0 {
		l.Solvers = []string{""}
	}
	if l.sources, err = e.sources(); err != nil {
		return nil, err
	}
	for _, solver := range l.Solvers {
		p, err := l.plan(&Model{host: h}, solver)
		if err != nil {
			return nil, err
		}
		l.asked = max(l.asked, p.settings.Threads)
		l.inputs = slices.Concat(l.inputs, p.reads, fileOfLabeling(p.start, h.Dir), fileOfLabeling(p.evidence, h.Dir))
	}
	grid, err := l.newGrid()
	if err != nil {
		return nil, err
	}
	if err := l.spareInputs(grid); err != nil {
		return nil, err
	}
	l.keys, l.sweep = newKeyMaker(l.Journal), sweep.New(l.whole.ctx, grid, l, l.cores, l.asked)
	return l, nil
}

// spareInputs lists the files of the models and their data, and refuses an output that is among them.
func (l *lab) spareInputs(grid *sweep.Grid) error {
	for _, source := range l.sources {
		l.inputs = append(l.inputs, source.files(l.host.Dir)...)
	}
	values := slices.Collect(maps.Values(grid.Fixed))
	for _, instance := range grid.Instances {
		values = slices.AppendSeq(values, maps.Values(instance))
	}
	for _, axis := range grid.Axes {
		values = append(values, axis.Values...)
	}
	for _, value := range values {
		if source, ok := plain(value).(string); ok {
			l.inputs = append(l.inputs, filesOf(resolveSource(l.host.Dir, source))...)
		}
	}
	if l.Journal != "" { // which refuses any file but a journal by itself
		l.Journal = resolve(l.host.Dir, l.Journal)
		l.inputs = append(l.inputs, l.Journal)
	}
	here := paths.Physical(".")
	for i, input := range l.inputs {
		l.inputs[i] = resolve(here, input)
	}
	var errs []error
	for _, output := range l.Outputs {
		errs = append(errs, l.spare(resolve(l.host.Dir, output)))
	}
	return errors.Join(errs...)
}

func (l *lab) spare(output string) error {
	if paths.Spare(output, l.inputs) != nil || l.Journal != "" && paths.Same(output, l.Journal) {
		return fmt.Errorf("%s: the sweep already uses this file for something else", output)
	}
	return nil
}

// files returns the source's own file, and those that its solve statements name.
func (s modelSource) files(dir string) []string {
	if m := s.model; m != nil {
		files := append([]string{m.origin.Path}, m.namedBy...)
		if m.preset != nil {
			files = append(files, filesNamedBy([]grammar.Statement{m.preset}, m.dir())...)
		}
		return files
	}
	path := resolve(dir, s.name)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !format.Known(path) {
		if file, err := parseFile(path); err == nil { // or else its runs will say why not
			return append(filesNamedBy(file.Statements, filepath.Dir(path)), path)
		}
	}
	return []string{path}
}
