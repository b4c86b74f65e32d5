package main

import (
	"errors"
	"fmt"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/atomicfile"
	"github.com/quench-mrf/quench/internal/textfile"
)

type fmtCommand struct {
	Files []string `arg:"" name:"file" help:"Models in the modelling language."`
	Write bool     `short:"w" help:"Replace each file, and print nothing."`
}

func (c *fmtCommand) Run() error {
	var errs []error
	for _, path := range c.Files {
		errs = append(errs, c.format(path))
	}
	return errors.Join(errs...)
}

func (c *fmtCommand) format(path string) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	formatted, err := grammar.Format(path, string(text))
	switch {
	case err != nil:
	case !c.Write:
		_, err = fmt.Print(formatted)
	case formatted != string(text):
		err = atomicfile.WriteFile(path, []byte(formatted))
	}
	return err
}
