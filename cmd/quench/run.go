package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/quench-mrf/quench/runtime/notebook"
)

type runCommand struct {
	Notebook string       `arg:"" help:"An .ipynb file."`
	Set      []assignment `sep:"none" placeholder:"NAME=VALUE" help:"Override a variable of the cell that is tagged parameters."`
	Check    bool         `help:"Repeat each stored solve, and fail if the stored outputs are no longer true of the cells."`
	Output   string       `short:"o" type:"path" placeholder:"OUT" help:"Write the notebook with its outputs, as .ipynb or one self-contained .html."`
}

func (c *runCommand) Run() error {
	out := newOutput(c.Output != "")
	return errors.Join(c.run(out), out.err)
}

func (c *runCommand) run(out *output) error {
	file, err := notebook.Read(c.Notebook)
	if err == nil && c.Output != "" {
		err = file.CheckOutput(c.Output)
	}
	if err != nil {
		return err
	}
	var parameters []notebook.Parameter
	for _, a := range c.Set {
		parameters = append(parameters, notebook.Parameter{Name: a.name, Value: file.Resolve(a.value)})
	}
	if err := os.Chdir(file.Dir()); err != nil { // as Jupyter does
		return err
	}
	err = file.Run(untilHangUp(), notebook.Options{Parameters: parameters, Check: c.Check, Stdout: out, Stderr: os.Stderr})
	if _, began := errors.AsType[notebook.CellError](err); c.Output == "" || err != nil && !began {
		return err
	}
	news, saveErr := file.Save(c.Output, err != nil)
	if saveErr == nil {
		fmt.Fprintln(os.Stderr, news)
	}
	return errors.Join(err, saveErr)
}
