package slurm

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// Request is what a user's options for sbatch, and the variables that stand for them, mean for the other commands.
type Request struct {
	Clusters string // where the job may go, or "" for this one
	Indexes  string // of an array, which a sweep cannot follow
	Throttle int    // the most tasks that run at once, or 0
	TestOnly bool   // sbatch will only say when the job would start
}

// ReadRequest reads options as sbatch does: the last one wins, any wins over a variable, and a long name may be cut short.
func ReadRequest(options []string) (Request, error) {
	r, array := Request{Clusters: os.Getenv("SBATCH_CLUSTERS")}, os.Getenv("SBATCH_ARRAY_INX")
	if clusters := os.Getenv("SLURM_CLUSTERS"); clusters != "" {
		r.Clusters = clusters
	}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		switch {
		case name == "--cluster" || name == "--clusters":
			r.Clusters = value
		case strings.HasPrefix(option, "-M"):
			r.Clusters = option[len("-M"):]
		case abbreviates(name, "--array", "--ar"):
			array = value
		case strings.HasPrefix(option, "-a"):
			array = option[len("-a"):]
		case abbreviates(name, "--test-only", "--te"):
			r.TestOnly = true
		}
	}
	indexes, limit, throttled := strings.Cut(array, "%")
	r.Indexes = indexes
	if !throttled {
		return r, nil
	}
	throttle, err := strconv.Atoi(limit)
	if err != nil || throttle < 0 {
		return r, fmt.Errorf("sbatch's --array=%s must end in the most tasks that may run at once, such as %%4", array)
	}
	r.Throttle = throttle
	return r, nil
}

func abbreviates(name, whole, shortest string) bool {
	return strings.HasPrefix(whole, name) && strings.HasPrefix(name, shortest)
}

// ArrayLimit returns the most tasks that an array may have on all of these clusters, and the setting that says so.
// It is 0 where arrays are turned off. With no setting, Slurm did not say, and sbatch will be the judge.
func ArrayLimit(ctx context.Context, clusters string) (limit int, setting string) {
	pattern := regexp.MustCompile(`(?im)(^MaxArraySize|\bmax_array_tasks)\s*=\s*(\d+)`)
	if clusters == "all" {
		list, _, _ := call(ctx, "sacctmgr", "--noheader", "--parsable2", "list", "clusters", "format=cluster")
		clusters = strings.Join(strings.Fields(list), ",")
	}
	for cluster := range strings.SplitSeq(clusters, ",") { // scontrol takes one at a time
		config, _, _ := call(ctx, "scontrol", append(on(cluster), "show", "config")...)
		for _, match := range pattern.FindAllStringSubmatch(config, -1) {
			if value, _ := strconv.Atoi(match[2]); setting == "" || value < limit {
				limit, setting = value, match[1]
			}
		}
	}
	return limit, setting
}

// on returns the option that sends a command to other clusters.
func on(clusters string) []string {
	if clusters == "" {
		return nil
	}
	return []string{"--clusters=" + clusters}
}
