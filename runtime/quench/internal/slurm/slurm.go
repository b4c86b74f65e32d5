// Package slurm submits a job array and follows it, through Slurm's own commands.
package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// script is the same for every job. The folders and the command reach it as arguments, so no shell ever parses them.
const script = `#!/bin/sh
export SLURM_ARRAY_TASK_ID="${SLURM_ARRAY_TASK_ID:-0}"
exec >>"$1/$SLURM_ARRAY_TASK_ID.log" 2>&1
cd "$2" || exit
shift 2
exec "$@"
`

// Array is a job that runs one command several times.
type Array struct {
	Name     string // finds the job again, from any process of this user
	Tasks    int
	Throttle int      // the most that run at once, or 0
	Plain    bool     // the cluster has no arrays, so the one task is a job by itself
	CPUs     int      // for each task
	Options  []string // for sbatch
	Folder   string   // takes the script and each task's log
	Dir      string   // where the command runs
	Command  []string
}

// Available reports why no job can be submitted from this machine, if that is so.
func Available() error {
	for _, name := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("there is no %s on the PATH: run this on a machine that can submit jobs to Slurm", name)
		}
	}
	return nil
}

// Log returns the file that takes what a task prints.
func (a Array) Log(task int) string { return filepath.Join(a.Folder, strconv.Itoa(task)+".log") }

// logPattern has Slurm add its own messages, such as why it ended a task, to the log. It cannot spell a backslash.
func (a Array) logPattern() string {
	if strings.Contains(a.Folder, `\`) {
		return os.DevNull
	}
	folder := strings.ReplaceAll(a.Folder, "%", "%%")
	if a.Plain {
		return filepath.Join(folder, "0.log")
	}
	return filepath.Join(folder, "%a.log")
}

func (a Array) indexes() string {
	switch {
	case a.Plain:
		return ""
	case a.Throttle > 0:
		return fmt.Sprintf("0-%d%%%d", a.Tasks-1, a.Throttle)
	}
	return fmt.Sprintf("0-%d", a.Tasks-1)
}

// Receipt is what sbatch answers.
type Receipt struct {
	ID, Cluster string // both empty under --test-only, and the cluster where none was asked for
	Remarks     string // such as warnings, or when the job would start
}

// Submit queues the job.
func (a Array) Submit() (Receipt, error) {
	path := filepath.Join(a.Folder, "task.sh")
	if err := os.WriteFile(path, []byte(script), 0o666); err != nil {
		return Receipt{}, err
	}
	// Of two options, the later one wins.
	args := slices.Concat([]string{"--cpus-per-task=" + strconv.Itoa(a.CPUs)}, a.Options, []string{
		"--parsable", "--job-name=" + a.Name, "--array=" + a.indexes(), "--chdir=" + a.Folder,
		"--output=" + a.logPattern(), "--open-mode=append", path, a.Folder, a.Dir,
	}, a.Command)
	// Interrupting sbatch could leave a job that nobody knows of.
	out, remarks, err := call(context.Background(), "sbatch", args...)
	id, cluster, _ := strings.Cut(out, ";")
	return Receipt{ID: id, Cluster: cluster, Remarks: remarks}, err
}

// TaskIndex returns which task this process is.
func TaskIndex() (int, error) {
	index, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil {
		return 0, errors.New("this is not a task of a Slurm job array")
	}
	return index, nil
}

// TaskCPUs returns how many CPUs this task has.
func TaskCPUs() int {
	cpus, _ := strconv.Atoi(os.Getenv("SLURM_CPUS_PER_TASK"))
	return max(cpus, 1)
}

func call(ctx context.Context, name string, args ...string) (answer, remarks string, err error) {
	command := exec.CommandContext(ctx, name, args...)
	// A user's defaults for these commands are filters, which would hide the job.
	command.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "SQUEUE_") || strings.HasPrefix(setting, "SCANCEL_")
	})
	var complaint bytes.Buffer
	command.Stderr = &complaint
	out, err := command.Output()
	remarks = strings.TrimSpace(complaint.String())
	if err != nil {
		return "", "", fmt.Errorf("%s failed (%w): %s", name, err, remarks)
	}
	return string(bytes.TrimSpace(out)), remarks, nil
}
