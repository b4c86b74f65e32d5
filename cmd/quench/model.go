package main

import (
	"errors"
	"fmt"

	"github.com/quench-mrf/quench/runtime/quench"
)

// modelFlags name a model and its data.
type modelFlags struct {
	File string `arg:"" help:"A .mrf model, or a model in another format."`
	paramFlags
}

func (f modelFlags) instance(host *quench.Host) (*quench.Instance, error) {
	args, err := f.args()
	if err != nil {
		return nil, err
	}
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
	Out string `arg:"" help:"The file to write: .uai, .LG, .wcsp, .cfn, .qpbo, .mc or .max, with .gz or without."`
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
