package serve

import (
	"errors"
	"fmt"

	"github.com/quench-mrf/quench/runtime/quench"
)

// experiment is a quench.Experiment, whose Args are those of the request. Runs keep their arguments, so the client
// sends them in the frame and not in shared memory.
type experiment struct {
	Files        []string
	Models       []int64
	Instances    []map[string]value
	Vary         map[string][]value
	Solvers      []string
	By, Average  []string
	Seeds        int
	Labels       bool
	Journal      string
	Infer        bool
	Temperatures []float64
}

// runsReply counts the runs of a sweep. An event "run" has come before it for each that finished.
// The payload is the summary, which so outlives this process.
type runsReply struct {
	Handle int64 `json:"handle"`
	Total  int   `json:"total"`
	Reused int   `json:"reused"`
	Failed int   `json:"failed"`
}

func (c *call) sweep() (reply, error) {
	e, err := c.experiment()
	if err != nil {
		return reply{}, err
	}
	options, err := c.options()
	if err != nil {
		return reply{}, err
	}
	runs, failures := c.host().Sweep(e, options...)
	if runs == nil {
		return reply{}, failures
	}
	all, err := runs.All()
	if err != nil {
		return reply{}, errors.Join(failures, err)
	}
	for _, run := range all {
		var event reply
		if run.Distribution != nil {
			event, err = c.distributionReply(run.Distribution, nil)
		} else {
			event, err = c.resultReply(run.Result, nil)
		}
		if err != nil {
			return reply{}, err
		}
		event.Event, event.Name, event.Instance = "run", run.File, run.Instance
		c.send(c.number, event)
	}
	summary, err := runs.MarshalBinary()
	if err != nil {
		return reply{}, errors.Join(failures, err)
	}
	return reply{Text: runs.String(), Runs: &runsReply{c.keep(runs), runs.Total, runs.Reused, runs.Failed}, payload: summary}, failures
}

// restoreRuns takes back the summary of a sweep that an earlier process ran.
func (c *call) restoreRuns() (reply, error) {
	runs := new(quench.Runs)
	if err := runs.UnmarshalBinary([]byte(c.Text)); err != nil {
		return reply{}, err
	}
	return reply{Runs: &runsReply{Handle: c.keep(runs)}}, nil
}

func (c *call) experiment() (quench.Experiment, error) {
	given := c.Sweep
	e := quench.Experiment{
		Files: given.Files, Solvers: given.Solvers, Seeds: given.Seeds, Labels: given.Labels, Journal: given.Journal,
		By: given.By, Average: given.Average, Vary: map[string]any{}, Infer: given.Infer, Temperatures: given.Temperatures,
	}
	var err error
	if e.Args, err = c.decodeArgs(c.Args, c.payload); err != nil {
		return e, err
	}
	for _, handle := range given.Models {
		model, err := kept[*quench.Model](c.server, handle)
		if err != nil {
			return e, err
		}
		e.Models = append(e.Models, model)
	}
	if e.Instances, err = c.decodeInstances("instance", given.Instances); err != nil {
		return e, err
	}
	for name, values := range given.Vary {
		list := make([]any, len(values))
		for i, v := range values {
			if list[i], err = c.decode(v, c.payload); err != nil {
				return e, fmt.Errorf("%s: %w", name, err)
			}
		}
		e.Vary[name] = list
	}
	return e, nil
}

// format writes the summary of a sweep in the format that the request's text names.
func (c *call) format() (reply, error) {
	runs, err := kept[*quench.Runs](c.server, c.Handle)
	if err != nil {
		return reply{}, err
	}
	text, err := runs.Format(c.Text)
	return reply{Text: text}, err
}

func (c *call) savePlots() error {
	runs, err := kept[*quench.Runs](c.server, c.Handle)
	if err != nil {
		return err
	}
	return runs.SavePlots(c.Plots.Anytime, c.Plots.Profile)
}
