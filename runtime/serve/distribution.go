package serve

import (
	"bytes"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/runtime/quench"
)

// distributionReply describes a payload that holds all of a distribution: its arrays as float64, and then its JSON without them.
type distributionReply struct {
	Handle    int64        `json:"handle"`
	Directory string       `json:"directory"` // where the relative directory in its JSON starts
	Text      string       `json:"text"`
	Arrays    []arrayReply `json:"arrays"`
}

type arrayReply struct {
	Key      string `json:"key"` // marginals, samples or masks
	Variable string `json:"variable"`
	Shape    []int  `json:"shape"`
}

func (c *call) infer() (*quench.Distribution, error) {
	model, args, err := c.modelAndArgs()
	if err != nil {
		return nil, err
	}
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	return model.Infer(args, c.Solver, options...)
}

func (c *call) distributionReply(d *quench.Distribution, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	header := &distributionReply{Directory: string(c.Directory), Text: d.String(), Arrays: []arrayReply{}}
	var payload bytes.Buffer
	add := func(key, variable string, a quench.Array) {
		header.Arrays = append(header.Arrays, arrayReply{key, variable, append([]int{}, a.Shape...)})
		payload.Write(buffer.Bytes(a.Data))
	}
	for _, v := range d.Variables() {
		if d.HasMarginals() {
			add("marginals", v.Name, d.Marginals(v.Name))
		}
		if d.NumSamples() > 0 {
			add("samples", v.Name, d.Samples(v.Name))
		}
		if v.Mask != nil {
			add("masks", v.Name, d.Mask(v.Name))
		}
	}
	if err := d.WriteJSON(&payload, false); err != nil {
		return reply{}, err
	}
	header.Handle = c.keep(d)
	return reply{Distribution: header, payload: payload.Bytes()}, nil
}

// restoreDistribution takes back one that an earlier process made.
func (c *call) restoreDistribution() (reply, error) {
	d := new(quench.Distribution)
	if err := d.UnmarshalJSON([]byte(c.Text)); err != nil {
		return reply{}, err
	}
	return reply{Distribution: &distributionReply{Handle: c.keep(d)}}, nil
}
