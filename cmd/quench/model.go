package main

import (
	"errors"
	"fmt"

	"github.com/quench-mrf/quench/runtime/quench"
)

// modelFlags name a model and its data.
type modelFlags struct {
	File string `arg:"" help:"A .mrf model, or a model in another format."`
	formatFlag
	paramFlags
}

type formatFlag struct {
	Format string `placeholder:"FORMAT" help:"The model's format, where its name does not say: uai, LG, wcsp, cfn, bif, qubo, qpbo, mc, max or h5."`
}

func (f modelFlags) instance(host *quench.Host) (*quench.Instance, error) {
	args, err := f.args()
	if err != nil {
		return nil, err
	}
	host.Format = f.Format
	model, err := host.Load(f.File)
	if err != nil {
		return nil, err
	}
	return model.Bind(args)
}

type checkCommand struct{ modelFlags }

func (c *checkCommand) Run() error {
	instance, err := c.instance(newHost())
	if err != nil {
		return err
	}
	out := newOutput(false)
	return errors.Join(out.show(instance), out.err)
}

type convertCommand struct {
	modelFlags
	Out string `arg:"" help:"The file to write: .uai, .LG, .wcsp, .cfn, .qpbo, .mc or .max, with .gz, .xz or neither."`
}

func (c *convertCommand) Run() error {
	instance, err := c.instance(newHost())
	if err != nil {
		return err
	}
	return instance.Export(c.Out)
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("quench", quench.Version())
	return err
}
