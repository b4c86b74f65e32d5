package main

import (
	"errors"

	"github.com/quench-mrf/quench/runtime/quench"
)

type inferCommand struct {
	File string `arg:"" help:"A .mrf model, or a model in another format."`
	formatFlag
	Method string `placeholder:"TEXT" aliases:"solver" help:"auto, exact, importance, gibbs, tempering, bp or meanfield. The default is auto, which is exact wherever that fits."`
	paramFlags
	Temperature *float64 `placeholder:"T" help:"The T of the distribution exp(-energy / T) / Z. The default is 1."`
	Samples     *int     `placeholder:"N" help:"Draw this many labelings."`
	Steps       *int     `placeholder:"N" help:"The sweeps of each chain, the draws of importance, or the iterations of bp and meanfield."`
	settingFlags
	runFlags
	JSON   bool     `help:"Print the marginals, log Z and the samples as one JSON object."`
	Output []string `short:"o" sep:"none" placeholder:"OUT" help:"Save all as .json, the marginals as .MAR, .npy, .npz or .csv, log10 Z as .PR, or the pictures as .png, .svg or .pdf. Repeat the flag for more."`
}

func (c *inferCommand) Validate() error { return quench.CheckMethod("", c.options()...) }

func (c *inferCommand) options() []quench.Option {
	options := append(c.settingFlags.options(), c.runFlags.options()...)
	if c.Temperature != nil {
		options = append(options, quench.Temperature(*c.Temperature))
	}
	if c.Steps != nil {
		options = append(options, quench.Steps(*c.Steps))
	}
	if c.Samples != nil {
		options = append(options, quench.Samples(*c.Samples))
	}
	return options
}

func (c *inferCommand) Run() error {
	args, err := c.args()
	options := c.options()
	for _, path := range c.Output {
		err, options = errors.Join(err, quench.CheckDistributionOutput(path)), append(options, quench.SavableAs(path))
	}
	if err != nil {
		return err
	}
	host, out := newHost(), newOutput(len(c.Output) > 0)
	host.Format = c.Format
	var last *quench.Distribution
	err = host.InferFile(c.File, args, c.Method, func(d *quench.Distribution) error {
		last = d
		if c.JSON {
			return d.WriteJSON(out, true)
		}
		return out.show(d)
	}, options...)
	if err != nil {
		return err
	}
	for _, path := range c.Output {
		err = errors.Join(err, last.Save(path))
	}
	return errors.Join(err, out.err)
}
