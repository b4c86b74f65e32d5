package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/quench-mrf/quench/kernel"
	"github.com/quench-mrf/quench/kernel/wire"
	"github.com/quench-mrf/quench/runtime"
	"github.com/quench-mrf/quench/runtime/quench"
)

type kernelCommand struct {
	Connection string   `arg:"" name:"connection-file" help:"Where to listen, as Jupyter writes it."`
	Ignored    []string `arg:"" optional:"" passthrough:"" hidden:"" help:"Some front ends add arguments of their own."`
}

func (c *kernelCommand) Run() error {
	connection, err := wire.ReadConnection(c.Connection)
	if err != nil {
		return err
	}
	info := kernel.Info{
		Name: runtime.KernelName, Version: quench.Version(), Language: runtime.LanguageInfo(),
		Banner: "quench " + quench.Version() + ": discrete energy models, with Go cells. %help shows a guide.",
	}
	return kernel.Serve(context.Background(), connection, info, runtime.New(), os.Stderr)
}

type jupyterFlags struct {
	Prefix string `type:"path" placeholder:"DIR" help:"Use DIR/share/jupyter, as for a Python environment, instead of this user's folder."`
}

func (f jupyterFlags) dataDir() (string, error) {
	if f.Prefix != "" {
		return filepath.Join(f.Prefix, "share", "jupyter"), nil
	}
	return kernel.DataDir()
}

type installCommand struct{ jupyterFlags }

func (c *installCommand) Run() error {
	data, err := c.dataDir()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := kernel.Spec{
		Name: runtime.KernelName, DisplayName: runtime.KernelName, Language: runtime.LanguageName,
		Command: []string{self, "kernel"}, LabScript: runtime.LabScript(),
	}.Install(data)
	if err == nil {
		fmt.Printf("Registered the Jupyter kernel %s in %s\n", runtime.KernelName, dir)
	}
	return err
}

type uninstallCommand struct{ jupyterFlags }

func (c *uninstallCommand) Run() error {
	data, err := c.dataDir()
	if err != nil {
		return err
	}
	dir, found, err := kernel.Spec{Name: runtime.KernelName}.Uninstall(data)
	switch {
	case err != nil:
		return err
	case found:
		fmt.Println("Removed the Jupyter kernel in", dir)
	default:
		fmt.Println("No Jupyter kernel is registered in", dir)
	}
	return nil
}
