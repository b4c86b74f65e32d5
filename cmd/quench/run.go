package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/quench-mrf/quench/runtime/notebook"
)

type runCommand struct {
	Notebook string       `arg:"" help:"An .ipynb file."`
	Set      []assignment `sep:"none" placeholder:"NAME=VALUE" help:"Override a variable of the cell that is tagged parameters."`
	Check    bool         `help:"Replay each stored solve by its steps, and fail if an energy or a labeling differs."`
	Output   string       `short:"o" type:"path" placeholder:"OUT" help:"Write the notebook with its outputs, as .ipynb or one self-contained .html."`
}

func (c *runCommand) Run() error {
	out := newOutput(c.Output != "")
	return errors.Join(c.run(out), out.err)
}

func (c *runCommand) run(out *output) error {
	if c.Output != "" {
		if err := notebook.Writable(c.Output); err != nil {
			return err
		}
	}
	file, err := notebook.Read(c.Notebook)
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
	err = file.Run(interruptible(), notebook.Options{Parameters: parameters, Check: c.Check, Stdout: out, Stderr: os.Stderr})
	if _, began := errors.AsType[notebook.CellError](err); c.Output == "" || err != nil && !began {
		return err
	}
	output := c.Output
	if _, missing := os.Stat(output); err != nil && missing == nil { // a failed run must not replace a good one
		extension := filepath.Ext(output)
		output = strings.TrimSuffix(output, extension) + ".failed" + extension
	}
	if writeErr := file.Write(output); writeErr != nil {
		return errors.Join(err, writeErr)
	}
	fmt.Fprintln(os.Stderr, "wrote", output)
	return err
}
