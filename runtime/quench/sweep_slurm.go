package quench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quench-mrf/quench/internal/atomicfile"
	"github.com/quench-mrf/quench/runtime/quench/internal/journal"
	"github.com/quench-mrf/quench/runtime/quench/internal/slurm"
)

// On Slurm, the runs that the journal lacks are dealt to the tasks of one job array. Each submission has a folder in
// JOURNAL.slurm, where task N finds its runs in N.runs, and writes a journal N.jsonl, its errors N.failed and N.log.
// Only the submitting process writes to the sweep's own journal. If it dies the job goes on, and the next one finds it by name.

const (
	fastestPoll = 250 * time.Millisecond
	slowestPoll = 30 * time.Second
	patience    = 10 * time.Minute // with a controller that has stopped answering
)

// Cluster says how a sweep becomes a Slurm job array. Every node must see the sweep's files at the same paths.
type Cluster struct {
	// Command returns a command that calls SweepTask with this folder and the same experiment.
	Command func(folder string) []string
	Tasks   int      // the most
	Options []string // for sbatch
	Say     func(news string)
}

// submission is a sweep that Slurm runs.
type submission struct {
	*sweep
	Cluster
	root, name string
	merged     map[string]int64 // how much of each task's journal the sweep's own has
}

// SweepOnSlurm is Sweep on a cluster, where Threads gives the CPUs of each task. An interrupt cancels the job.
func (h *Host) SweepOnSlurm(e Experiment, c Cluster, options ...Option) (*Runs, error) {
	var task request
	if err := errors.Join(slurm.Available(), task.apply(options), atLeast("tasks", c.Tasks, 1)); err != nil {
		return nil, err
	}
	if e.Journal == "" {
		return nil, errors.New("a sweep on Slurm needs a journal")
	}
	s, err := h.newSweep(e, options)
	if err != nil {
		return nil, err
	}
	defer s.abort(nil)
	if s.journal, err = journal.Open(s.journalPath); err != nil {
		return nil, err
	}
	root := filepath.Join(s.keys.base, filepath.Base(s.journalPath)+".slurm")
	b := &submission{sweep: s, Cluster: c, root: root, name: "quench-" + hashText(root)[:12], merged: map[string]int64{}}
	if err := b.run(max(task.settings.Threads, s.asked, 1)); err != nil {
		s.abort(err)
	}
	return s.collect()
}

func (b *submission) run(cpus int) error {
	if active, err := slurm.Active(b.ctx, b.name); err != nil {
		return err
	} else if active {
		b.Say("waiting for the job " + b.name + ", which an earlier sweep submitted")
	}
	if err := b.wait(); err != nil {
		return err
	}
	b.tidy(b.folders()...)
	b.done.Store(0)
	shares := b.deal()
	if len(shares) == 0 || b.ctx.Err() != nil {
		return nil
	}
	array, err := b.submit(shares, cpus)
	if err != nil {
		b.tidy(array.Folder)
		return err
	}
	stop := b.watch()
	err = b.wait()
	stop()
	if err == nil && b.account(array, shares) {
		b.tidy(array.Folder)
	}
	return err
}

// deal returns the numbers of each task's runs. They are adjacent, so that a task compiles few instances.
func (b *submission) deal() (shares [][]int) {
	missing := make([]bool, len(b.runs))
	b.each(b.all(), func(j job) error {
		missing[j.number] = true
		return nil
	})
	numbers := slices.DeleteFunc(b.all(), func(number int) bool { return !missing[number] })
	tasks := min(b.Tasks, len(numbers))
	for task := range tasks {
		shares = append(shares, numbers[task*len(numbers)/tasks:(task+1)*len(numbers)/tasks])
	}
	return shares
}

func taskFile(folder string, task int, extension string) string {
	return filepath.Join(folder, strconv.Itoa(task)+extension)
}

func (b *submission) submit(shares [][]int, cpus int) (array slurm.Array, err error) {
	array = slurm.Array{Name: b.name, Tasks: len(shares), CPUs: cpus, Options: b.Options}
	if array.Dir, err = filepath.Abs(b.host.Dir); err != nil {
		return array, err
	}
	if err := os.MkdirAll(b.root, 0o777); err != nil {
		return array, err
	}
	if array.Folder, err = os.MkdirTemp(b.root, "job-"); err != nil {
		return array, err
	}
	for task, share := range shares {
		if err := writeJSON(taskFile(array.Folder, task, ".runs"), share); err != nil {
			return array, err
		}
	}
	array.Command = b.Command(array.Folder)
	id, err := array.Submit()
	if err == nil {
		b.Say(fmt.Sprintf("submitted job %s as %s, with tasks 0 to %d", id, b.name, len(shares)-1))
	}
	return array, err
}

// wait gathers results until the job has left the queue. The longer that takes, the less often it asks.
func (b *submission) wait() error {
	began := time.Now()
	for answered := began; ; {
		active, err := slurm.Active(b.ctx, b.name)
		if err == nil {
			answered = time.Now()
		}
		if err := b.gather(); err != nil {
			return err
		}
		switch {
		case err == nil && !active:
			return nil
		case time.Since(answered) > patience:
			return fmt.Errorf("the job may still be running, and the same sweep will find it again: %w", err)
		case !waitUnless(min(fastestPoll+time.Since(began)/20, slowestPoll), b.ctx.Done()):
			return errors.Join(slurm.Cancel(context.WithoutCancel(b.ctx), b.name), b.gather(), b.ctx.Err())
		}
	}
}

func (b *submission) folders() []string { return filesIn(b.root, "job-", "") }

// filesIn does without a pattern, in which a folder's name would not stay text. A missing folder has no files.
func filesIn(folder, prefix, suffix string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

func (b *submission) gather() error {
	for _, folder := range b.folders() {
		for _, path := range filesIn(folder, "", ".jsonl") {
			next, added, err := b.journal.Merge(path, b.merged[path])
			if err != nil && !errors.Is(err, os.ErrNotExist) { // another sweep may have gathered and removed it
				return err
			}
			b.merged[path] = next
			b.done.Add(int64(added))
		}
	}
	return b.journal.Sync()
}

// tidy removes folders whose results have been gathered. One that stays does no harm.
func (b *submission) tidy(folders ...string) {
	for _, folder := range folders {
		_ = os.RemoveAll(folder)
	}
	_ = os.Remove(b.root) // only if it is empty
}

// account gives a reason for each run that is still missing, and reports whether there is none.
func (b *submission) account(array slurm.Array, shares [][]int) (complete bool) {
	complete = true
	for task, share := range shares {
		var messages map[int]string
		ended := readJSON(taskFile(array.Folder, task, ".failed"), &messages) == nil
		reason := fmt.Sprintf("task %d was cancelled or did not finish: see %s", task, array.Log(task))
		if ended {
			reason = fmt.Sprintf("task %d found another model, data or solver than was submitted", task)
		}
		for _, number := range share {
			if found, err := b.journal.Has(b.runs[number].key, b.labels); !found || err != nil {
				b.fail(number, cmp.Or(err, errors.New(cmp.Or(messages[number], reason))))
				complete = false
			}
		}
	}
	return complete
}

// SweepTask makes the runs of one task of the job that SweepOnSlurm submitted.
func (h *Host) SweepTask(e Experiment, folder string, options ...Option) error {
	task, cpus, err := slurm.Task()
	if err != nil {
		return err
	}
	var share []int
	if err := readJSON(taskFile(folder, task, ".runs"), &share); err != nil {
		return err
	}
	s, err := h.newSweep(e, append(options, Threads(cpus)))
	if err != nil {
		return err
	}
	defer s.abort(nil)
	if slices.ContainsFunc(share, func(number int) bool { return number < 0 || number >= len(s.runs) }) {
		return errors.New("the sweep has changed since it was submitted")
	}
	if s.journal, err = journal.Open(taskFile(folder, task, ".jsonl")); err != nil {
		return err
	}
	s.each(share, s.execute)
	if err := errors.Join(context.Cause(s.ctx), s.journal.Sync()); err != nil {
		return err
	}
	failed, messages := slices.DeleteFunc(slices.Clone(share), func(number int) bool { return s.runs[number].err == nil }), map[int]string{}
	for _, number := range failed {
		messages[number] = s.runs[number].err.Error()
	}
	return errors.Join(writeJSON(taskFile(folder, task, ".failed"), messages), s.failures(failed, len(share)))
}

func writeJSON(path string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(path, text)
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
