package sweep

import (
	"cmp"
	"context"
	"crypto/sha256"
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
// The file "clusters" says where the job went.
// Only the submitting process writes to the sweep's own journal. If it dies the job goes on, and the next one finds it by name.

const clustersFile = "clusters"

const (
	fastestPoll = 250 * time.Millisecond
	slowestPoll = 30 * time.Second
	patience    = 10 * time.Minute // with a controller that has stopped answering
)

// Cluster says how a sweep becomes a job array.
type Cluster struct {
	Command func(folder string) []string // leads to RunTask
	Tasks   int                          // the most
	CPUs    int                          // for each
	Dir     string                       // where they run
	Options []string                     // for sbatch
	Say     func(news string)
	Watch   func() (stop func()) // is called while the job is waited for
}

// submission is a sweep that Slurm runs.
type submission struct {
	*Sweep
	Cluster
	request    slurm.Request
	root, name string
	merged     map[string]int64 // how much of each task's journal the sweep's own has
}

// Submit is Run on Slurm. An interrupt cancels the job.
func (s *Sweep) Submit(journalPath string, c Cluster) (*Outcome, error) {
	defer s.abort(nil)
	request, err := slurm.ReadRequest(c.Options)
	if err = errors.Join(err, slurm.Available()); err != nil {
		return nil, err
	}
	root, err := filepath.Abs(journalPath + ".slurm")
	if err != nil {
		return nil, err
	}
	if s.journal, err = journal.Open(journalPath); err != nil {
		return nil, err
	}
	if c.Say == nil {
		c.Say = func(string) {}
	}
	hash := sha256.Sum256([]byte(root))
	b := &submission{Sweep: s, Cluster: c, request: request, root: root, name: fmt.Sprintf("quench-%x", hash[:6]), merged: map[string]int64{}}
	if err := b.run(); err != nil {
		s.abort(err)
	}
	return s.collect()
}

func (b *submission) run() error {
	if !b.request.TestOnly {
		if err := b.finishEarlierJobs(); err != nil {
			return err
		}
	}
	missing := b.missing()
	if len(missing) == 0 || b.ctx.Err() != nil {
		return nil
	}
	array := b.newArray(len(missing))
	shares := deal(missing, array.Tasks)
	job, err := b.submit(&array, shares)
	if err != nil || b.request.TestOnly {
		b.tidy(array.Folder)
		return err
	}
	stop := b.Watch()
	err = b.wait(job)
	stop()
	if err == nil && b.account(array, shares) {
		b.tidy(array.Folder)
	}
	return err
}

// finishEarlierJobs waits for the jobs of sweeps that died, wherever they went, and gathers their runs.
func (b *submission) finishEarlierJobs() error {
	folders := b.folders()
	for _, folder := range folders {
		job := slurm.Job{Name: b.name}
		_ = readJSON(filepath.Join(folder, clustersFile), &job.Clusters) // 0.1.0 wrote none
		state, err := job.State(b.ctx)
		if err != nil {
			return err
		}
		if state.Active {
			b.Say("waiting for the job " + b.name + ", which an earlier sweep submitted")
		}
		if err := b.wait(job); err != nil {
			return err
		}
	}
	b.tidy(folders...)
	b.done.Store(0)
	return nil
}

func (b *submission) missing() []int {
	lacks := make([]bool, len(b.runs))
	b.each(b.all(), func(number int, _ Job) error {
		lacks[number] = true
		return nil
	})
	return slices.DeleteFunc(b.all(), func(number int) bool { return !lacks[number] })
}

// newArray has as many tasks as the runs, the user and the cluster allow.
func (b *submission) newArray(runs int) slurm.Array {
	array := slurm.Array{Name: b.name, Tasks: min(b.Tasks, runs), Throttle: b.request.Throttle, CPUs: b.CPUs, Options: b.Options, Dir: b.Dir}
	if b.request.Indexes != "" {
		b.Say("the sweep numbers its own tasks, so it does not use the indexes " + b.request.Indexes + " of --array; --tasks sets how many there are")
	}
	if limit, setting := slurm.ArrayLimit(b.ctx, b.request.Clusters); setting != "" && limit < array.Tasks {
		b.Say(fmt.Sprintf("the cluster's %s is %d, so the runs are split among fewer tasks than %d", setting, limit, array.Tasks))
		array.Tasks, array.Plain = max(limit, 1), limit == 0
	}
	return array
}

// deal returns the numbers of each task's runs. They are adjacent, so that a task compiles few instances.
func deal(numbers []int, tasks int) (shares [][]int) {
	for task := range tasks {
		shares = append(shares, numbers[task*len(numbers)/tasks:(task+1)*len(numbers)/tasks])
	}
	return shares
}

func taskFile(folder string, task int, extension string) string {
	return filepath.Join(folder, strconv.Itoa(task)+extension)
}

func (b *submission) submit(array *slurm.Array, shares [][]int) (job slurm.Job, err error) {
	job = slurm.Job{Name: b.name, Clusters: b.request.Clusters}
	if err := os.MkdirAll(b.root, 0o777); err != nil {
		return job, err
	}
	if array.Folder, err = os.MkdirTemp(b.root, "job-"); err != nil {
		return job, err
	}
	for task, share := range shares {
		if err := writeJSON(taskFile(array.Folder, task, ".runs"), share); err != nil {
			return job, err
		}
	}
	if err := writeJSON(filepath.Join(array.Folder, clustersFile), job.Clusters); err != nil {
		return job, err
	}
	array.Command = b.Command(array.Folder)
	receipt, err := array.Submit()
	if err != nil {
		return job, err
	}
	if receipt.Remarks != "" {
		b.Say(receipt.Remarks)
	}
	if b.request.TestOnly {
		b.Say(fmt.Sprintf("nothing was submitted, since that was a test; the job would have tasks 0 to %d", len(shares)-1))
		return job, nil
	}
	news := fmt.Sprintf("submitted job %s as %s, with tasks 0 to %d", receipt.ID, b.name, len(shares)-1)
	if receipt.Cluster != "" {
		job.Clusters, news = receipt.Cluster, news+", on the cluster "+receipt.Cluster
		_ = writeJSON(filepath.Join(array.Folder, clustersFile), job.Clusters) // failing that, it still lists this one
	}
	b.Say(news)
	return job, nil
}

// wait gathers results until the job has left the queue. The longer that takes, the less often it asks.
func (b *submission) wait(job slurm.Job) error {
	began, told := time.Now(), map[string]bool{"": true}
	for answered := began; ; {
		state, err := job.State(b.ctx)
		if err == nil {
			answered = time.Now()
		}
		if !told[state.Pending] {
			told[state.Pending] = true
			b.Say("the job is pending: " + state.Pending)
		}
		if err := b.gather(); err != nil {
			return err
		}
		if err == nil && !state.Active {
			return nil
		}
		if time.Since(answered) > patience {
			return fmt.Errorf("the job may still be running, and the same sweep will find it again: %w", err)
		}
		select {
		case <-time.After(min(fastestPoll+time.Since(began)/20, slowestPoll)):
		case <-b.ctx.Done():
			return errors.Join(job.Cancel(context.WithoutCancel(b.ctx)), b.gather(), b.ctx.Err())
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
			if found, err := b.journal.Has(b.runs[number].key, b.Labels); !found || err != nil {
				b.fail(number, cmp.Or(err, errors.New(cmp.Or(messages[number], reason))))
				complete = false
			}
		}
	}
	return complete
}

// RunTask makes the runs that Submit left in a folder for the task that this process is.
func (s *Sweep) RunTask(folder string) error {
	defer s.abort(nil)
	task, err := slurm.TaskIndex()
	if err != nil {
		return err
	}
	var share []int
	if err := readJSON(taskFile(folder, task, ".runs"), &share); err != nil {
		return err
	}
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
