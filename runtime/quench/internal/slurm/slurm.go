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
exec >>"$1/$SLURM_ARRAY_TASK_ID.log" 2>&1
cd "$2" || exit
shift 2
exec "$@"
`

// Array is a job that runs one command several times.
type Array struct {
	Name    string // finds the job again, from any process of this user
	Tasks   int
	CPUs    int      // for each task
	Options []string // for sbatch
	Folder  string   // takes the script and each task's log
	Dir     string   // where the command runs
	Command []string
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
	return filepath.Join(strings.ReplaceAll(a.Folder, "%", "%%"), "%a.log")
}

// Submit queues the job and returns its id.
func (a Array) Submit() (string, error) {
	path := filepath.Join(a.Folder, "task.sh")
	if err := os.WriteFile(path, []byte(script), 0o666); err != nil {
		return "", err
	}
	// Of two options, the later one wins.
	args := slices.Concat([]string{"--cpus-per-task=" + strconv.Itoa(a.CPUs)}, a.Options, []string{
		"--parsable", "--job-name=" + a.Name, fmt.Sprintf("--array=0-%d", a.Tasks-1), "--chdir=" + a.Folder,
		"--output=" + a.logPattern(), "--open-mode=append", path, a.Folder, a.Dir,
	}, a.Command)
	// Interrupting sbatch could leave a job that nobody knows of.
	out, err := call(context.Background(), "sbatch", args...)
	id, _, _ := strings.Cut(out, ";")
	return id, err
}

// Active reports whether a job of this name is waiting, running or ending.
func Active(ctx context.Context, name string) (bool, error) {
	out, err := call(ctx, "squeue", "--all", "--noheader", "--format=%i", "--name="+name, "--user="+strconv.Itoa(os.Getuid()))
	return out != "", err
}

// Cancel ends this user's jobs of this name.
func Cancel(ctx context.Context, name string) error {
	_, err := call(ctx, "scancel", "--name="+name, "--user="+strconv.Itoa(os.Getuid()))
	return err
}

// Task returns the index and the CPUs of the task that this process is.
func Task() (index, cpus int, err error) {
	if index, err = strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID")); err != nil {
		return 0, 0, errors.New("this is not a task of a Slurm job array")
	}
	cpus, _ = strconv.Atoi(os.Getenv("SLURM_CPUS_PER_TASK"))
	return index, max(cpus, 1), nil
}

func call(ctx context.Context, name string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, name, args...)
	// A user's defaults for these commands are filters, which would hide the job.
	command.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "SQUEUE_") || strings.HasPrefix(setting, "SCANCEL_")
	})
	var complaint bytes.Buffer
	command.Stderr = &complaint
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed (%w): %s", name, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return string(bytes.TrimSpace(out)), nil
}
