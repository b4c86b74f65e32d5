package serve

import (
	"encoding/json"
	"fmt"

	"github.com/quench-mrf/quench/runtime/quench"
)

// training is a quench.Training whose examples are still values of the request.
type training struct {
	quench.Training
	Instances, Test []map[string]value
}

// fitReply is a fit, with the JSON that it is stored as.
type fitReply struct {
	Handle int64           `json:"handle"`
	Stored json.RawMessage `json:"stored"`
}

func (c *call) learn() (*quench.Fit, error) {
	model, args, err := c.modelAndArgs()
	if err != nil {
		return nil, err
	}
	t := c.Training.Training
	t.Args = args
	if t.Instances, err = c.decodeInstances("instance", c.Training.Instances); err != nil {
		return nil, err
	}
	if t.Test, err = c.decodeInstances("test instance", c.Training.Test); err != nil {
		return nil, err
	}
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	if c.Progress != "" {
		options = append(options, quench.WatchLearn(func(p quench.LearnProgress) { c.showProgress(p) }))
	}
	return model.Learn(t, options...)
}

func (c *call) decodeInstances(noun string, given []map[string]value) (instances []quench.Args, err error) {
	for i, values := range given {
		args, err := c.decodeArgs(values, c.payload)
		if err != nil {
			return nil, fmt.Errorf("%s %d: %w", noun, i+1, err)
		}
		instances = append(instances, args)
	}
	return instances, nil
}

// restoreFit takes back a fit that an earlier process made.
func (c *call) restoreFit() (*quench.Fit, error) {
	fit := new(quench.Fit)
	return fit, json.Unmarshal([]byte(c.Text), fit)
}

func (c *call) fitReply(fit *quench.Fit, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	stored, err := json.Marshal(fit)
	return reply{Text: fit.String(), Fit: &fitReply{c.keep(fit), stored}}, err
}
