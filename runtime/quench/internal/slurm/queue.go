package slurm

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Job finds this user's jobs of one name, from any process.
type Job struct {
	Name     string
	Clusters string // "" for this one
}

func (j Job) filter() []string {
	return append(on(j.Clusters), "--name="+j.Name, "--user="+strconv.Itoa(os.Getuid()))
}

// State is what the queue has of a job.
type State struct {
	Active  bool   // some task is waiting, running or ending
	Pending string // why, if all of them are waiting and Slurm has a reason
}

// State asks the queue.
func (j Job) State(ctx context.Context) (state State, err error) {
	out, _, err := call(ctx, "squeue", append(j.filter(), "--all", "--noheader", "--format=%T|%r")...)
	for line := range strings.Lines(out) {
		code, reason, isTask := strings.Cut(strings.TrimSpace(line), "|")
		switch {
		case !isTask: // such as the name of a cluster, which older releases print in spite of --noheader
		case code != "PENDING":
			return State{Active: true}, nil
		case slices.Contains([]string{"None", "WaitingForScheduling", "JobArrayTaskLimit"}, reason): // the next task is about to start
			state.Active = true
		default:
			state = State{Active: true, Pending: explain(reason)}
		}
	}
	return state, err
}

// explain adds to a reason of squeue what a user can do about it.
func explain(reason string) string {
	meanings := [][2]string{
		{"Resources", "it waits for free nodes"},
		{"Priority", "other jobs come first"},
		{"BeginTime", "its time to begin has not come"},
		{"JobHeldUser", "it is held until scontrol release"},
		{"JobHeldAdmin", "an administrator holds it"},
		{"DependencyNeverSatisfied", "it will never start, since a job that it depends on has failed"},
		{"PartitionTimeLimit", "it will not start, since it asks for more time than the partition allows"},
		{"PartitionNodeLimit", "it asks for more nodes than the partition allows or has up"},
		{"PartitionConfig", "it will not start, since the partition cannot give what it asks for"},
		{"PartitionDown", "the partition is down"},
		{"ReqNodeNotAvail", "the nodes that it needs are down, busy or reserved"},
		{"QOS", "it is held back by a limit of its quality of service"},
		{"Assoc", "it is held back by a limit of your account"},
	}
	for _, meaning := range meanings {
		if strings.HasPrefix(reason, meaning[0]) {
			return meaning[1] + " (" + reason + ")"
		}
	}
	return reason
}

// Cancel ends the jobs.
func (j Job) Cancel(ctx context.Context) error {
	_, _, err := call(ctx, "scancel", j.filter()...)
	return err
}
