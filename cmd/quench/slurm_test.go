package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const slurmConfig = `ClusterName=quench
SlurmctldHost=HOST(ADDRESS)
SlurmctldPort=PORT1
SlurmdPort=PORT2
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=USER
SlurmdUser=USER
AuthType=auth/munge
AuthInfo=socket=DIR/munge.socket
StateSaveLocation=DIR/state
SlurmdSpoolDir=DIR/spool
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=1
MaxArraySize=LARGEST
NodeName=HOST NodeAddr=ADDRESS CPUs=4
PartitionName=main Nodes=HOST Default=YES State=UP MaxTime=60
`

// startSlurm runs a cluster of one node on loopback until the test ends, or skips the test.
func (l lab) startSlurm(largestArray int) {
	l.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+"/usr/sbin")
	for _, name := range []string{"munged", "slurmctld", "slurmd", "sbatch", "sinfo"} {
		if _, err := exec.LookPath(name); err != nil {
			l.Skip("Slurm is not installed: ", err)
		}
	}
	// The daemons listen at the address of the machine's name.
	host, err := os.Hostname()
	l.check(err)
	addresses, _ := net.LookupIP(host)
	if len(addresses) == 0 || slices.ContainsFunc(addresses, func(ip net.IP) bool { return !ip.IsLoopback() }) {
		l.Skip("Slurm would listen beyond loopback: ", host, " is ", addresses)
	}
	addresses = slices.DeleteFunc(addresses, func(ip net.IP) bool { return ip.To4() == nil })
	me, err := user.Current()
	if err != nil || len(addresses) == 0 {
		l.Skip("Slurm needs a user with a name, and an IPv4 address")
	}
	dir, err := os.MkdirTemp("", "slurm") // short, as the path of a socket must be
	l.check(err)
	l.Cleanup(func() { os.RemoveAll(dir) })
	address, ports := addresses[0].String(), l.freePorts(addresses[0])
	host, _, _ = strings.Cut(host, ".")
	config := strings.NewReplacer("HOST", host, "ADDRESS", address, "PORT1", ports[0], "PORT2", ports[1], "LARGEST", fmt.Sprint(largestArray), "USER", me.Username, "DIR", dir).Replace(slurmConfig)
	l.check(os.WriteFile(dir+"/slurm.conf", []byte(config), 0o600))
	l.check(os.WriteFile(dir+"/munge.key", []byte(rand.Text()+rand.Text()), 0o600))
	l.check(os.Mkdir(dir+"/spool", 0o700))
	l.Setenv("SLURM_CONF", dir+"/slurm.conf")

	l.daemon(func() bool { _, err := os.Stat(dir + "/munge.socket"); return err == nil },
		"munged", "--foreground", "--force", "--origin="+address, "--socket="+dir+"/munge.socket", "--key-file="+dir+"/munge.key",
		"--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed", "--log-file="+dir+"/munge.log")
	l.daemon(func() bool { _, err := os.Stat(dir + "/state/clustername"); return err == nil }, "slurmctld", "-D")
	l.daemon(func() bool { return l.slurm("sinfo", "--noheader", "--format=%t") == "idle" }, "slurmd", "-D")
	l.Cleanup(func() {
		l.slurm("scancel", "--partition=main")
		l.await("the queue to empty", func() bool { return l.slurm("squeue", "--noheader") == "" })
	})
}

func (l lab) freePorts(address net.IP) (ports []string) {
	for range 2 {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: address})
		l.check(err)
		defer listener.Close()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}

func (l lab) daemon(ready func() bool, name string, args ...string) {
	var log bytes.Buffer
	command, ended := exec.Command(name, args...), make(chan struct{})
	command.Stdout, command.Stderr, command.WaitDelay = &log, &log, time.Second
	l.check(command.Start())
	go func() {
		_ = command.Wait()
		close(ended)
	}()
	l.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(5*time.Second, func() { _ = command.Process.Kill() }).Stop()
		if <-ended; l.Failed() {
			l.Logf("%s:\n%s", name, &log)
		}
	})
	l.await(name, func() bool {
		select {
		case <-ended:
			l.Skipf("%s cannot run here:\n%s", name, &log)
		case <-time.After(50 * time.Millisecond):
		}
		return ready()
	})
}

func (l lab) slurm(name string, args ...string) string {
	out, _ := exec.Command(name, args...).Output()
	return strings.TrimSpace(string(out))
}

// stall stops a task after its first run, by holding the lock on its journal.
func (l lab) stall(journal string, task int) (release func()) {
	var shard string
	l.await("a task's first run", func() bool {
		folders, _ := os.ReadDir(filepath.Join(l.dir, journal+".slurm"))
		return slices.ContainsFunc(folders, func(folder os.DirEntry) bool {
			shard = filepath.Join(journal+".slurm", folder.Name(), fmt.Sprint(task, ".jsonl"))
			return l.lines(shard) > 0
		})
	})
	file, err := lockedfile.Edit(filepath.Join(l.dir, shard))
	l.check(err)
	l.Cleanup(func() { file.Close() })
	l.Logf("task %d stalled after %d runs", task, l.lines(shard))
	return func() { file.Close() }
}

func testOnSlurm(l lab, want map[string]string) {
	l.startSlurm(3)

	command, output := l.start("slurm.jsonl", "--slurm", "--tasks=2", "--sbatch=--time=10")
	release := l.stall("slurm.jsonl", 1)
	job, _, _ := strings.Cut(l.slurm("squeue", "--noheader", "--format=%F"), "\n")
	l.slurm("scancel", job+"_1")
	err := command.Wait()
	release()
	if err == nil || !strings.Contains(output.String(), "task 1 was cancelled") || l.lines("slurm.jsonl") <= 500 {
		l.Fatalf("after a task was cancelled: %v, %d runs\n%s", err, l.lines("slurm.jsonl"), output)
	}

	// The job outlives the sweep that submitted it, and the next sweep gathers it and submits nothing.
	command, _ = l.start("slurm.jsonl", "--slurm", "--tasks=1", "--sbatch=--begin=now+2")
	l.await("the job", func() bool { return l.slurm("squeue", "--noheader") != "" })
	l.check(command.Process.Signal(syscall.SIGHUP))
	_ = command.Wait()
	if output := l.sweep("slurm.jsonl", "--slurm"); strings.Contains(output, "submitted job") {
		l.Errorf("runs were submitted twice:\n%s", output)
	}
	l.compare(want, "slurm.jsonl")
	for _, litter := range []string{"slurm.jsonl.slurm", "x", "y"} {
		if _, err := os.Stat(filepath.Join(l.dir, litter)); err == nil {
			l.Errorf("%s was left behind", litter)
		}
	}

	command, output = l.start("slurm.jsonl", "--slurm", "--tasks=1", "--solver=maxflow")
	if command.Wait() == nil || !regexp.MustCompile(`(?s)500 of 1500 runs failed.*maxflow cannot solve`).MatchString(output.String()) {
		l.Errorf("the runs that a solver refused were not reported:\n%s", output)
	}

	command, output = l.start("slurm.jsonl", "--slurm", "--solver=flipper", "--sbatch=--hold")
	l.await("the job", func() bool { return l.slurm("squeue", "--noheader") != "" })
	l.check(command.Process.Signal(os.Interrupt))
	if command.Wait() == nil || l.slurm("squeue", "--noheader") != "" {
		l.Errorf("an interrupt did not cancel the job:\n%s", output)
	}
}

// otherCluster stands in for Slurm's commands at a site where the test's cluster is "far", and the default one is empty.
// Real ones need an accounting database for --clusters.
const otherCluster = `#!/bin/sh
name=${0##*/} far=
for argument; do
	shift
	case $argument in
	--clusters=*far* | -M*far*) far=1 ;;
	--clusters=*) exit 0 ;;
	*) set -- "$@" "$argument" ;;
	esac
done
[ -n "$far" ] || exit 0
[ "$name" != squeue ] || echo "CLUSTER: far"
answer=$(PATH=${PATH#*:} "$name" "$@") || exit
[ "$name" != sbatch ] || answer="$answer;far"
echo "$answer"
`

func fiveRunsOnSlurm(t *testing.T, largestArray int) lab {
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	l := newLab(t)
	l.args = []string{"sweep", l.args[1], "--instances", "instances.csv", "--solver", "icm", "--slurm"}
	l.startSlurm(largestArray)
	return l
}

func TestSlurmOptions(t *testing.T) {
	l := fiveRunsOnSlurm(t, 3)
	says := func(output string, patterns ...string) {
		t.Helper()
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(output) {
				t.Errorf("%q is not in:\n%s", pattern, output)
			}
		}
	}
	queued := func(format string) string { return l.slurm("squeue", "--noheader", "--format="+format) }

	says(l.sweep("tested.jsonl", "--sbatch=--test-only"), "to start at", "nothing was submitted", "0 of 5 runs finished\n$")
	if _, err := os.Stat(filepath.Join(l.dir, "tested.jsonl.slurm")); err == nil || queued("%i") != "" {
		t.Error("a test left a folder or a job")
	}

	// More time than the partition gives keeps a job pending for ever.
	command, output := l.start("runs.jsonl", "--sbatch=--array=%2", "--sbatch=--time=90")
	l.await("a reason", func() bool { return strings.Contains(output.String(), "PartitionTimeLimit") })
	says(queued("%K"), "^0-2%2$")
	l.slurm("scontrol", "update", "JobId="+queued("%F"), "TimeLimit=10")
	l.check(command.Wait())
	says(output.String(), "MaxArraySize is 3", `pending: .*more time than the partition allows \(PartitionTimeLimit\)`, "5 of 5 runs finished")

	shims := t.TempDir()
	for _, name := range []string{"sbatch", "squeue", "scancel", "scontrol"} {
		l.check(os.WriteFile(filepath.Join(shims, name), []byte(otherCluster), 0o700))
	}
	path := os.Getenv("PATH")
	startFar := func(options ...string) (*exec.Cmd, *transcript) {
		l.Setenv("PATH", shims+":"+path)
		defer l.Setenv("PATH", path)
		return l.start("far.jsonl", options...)
	}
	command, _ = startFar("--sbatch=-Mfar", "--sbatch=--hold")
	l.await("the job", func() bool { return queued("%i") != "" })
	l.check(command.Process.Signal(os.Interrupt))
	if command.Wait() == nil || queued("%i") != "" {
		t.Error("an interrupt did not cancel the job on the other cluster")
	}
	command, _ = startFar("--sbatch=--clusters=near,far", "--sbatch=--begin=now+2")
	l.await("the job", func() bool { return queued("%i") != "" })
	l.check(command.Process.Kill())
	_ = command.Wait()
	command, output = startFar() // which must remember where the job went
	l.check(command.Wait())
	says(output.String(), "waiting for the job", "5 of 5 runs finished")
}

func TestSlurmWithoutArrays(t *testing.T) {
	l := fiveRunsOnSlurm(t, 0)
	if output := l.sweep("runs.jsonl"); !strings.Contains(output, "5 of 5 runs finished") {
		t.Error(output)
	}
}
