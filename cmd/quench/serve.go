package main

import (
	"os"
	"os/signal"

	"github.com/quench-mrf/quench/runtime/serve"
)

type serveCommand struct {
	Shared *uint `placeholder:"FD" help:"The inherited descriptor of the file that holds arrays."`
}

func (c *serveCommand) Run() error {
	// Ctrl-C reaches every process of the terminal or the kernel. Python decides which call it is meant for.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	var shared *os.File
	if c.Shared != nil {
		shared = os.NewFile(uintptr(*c.Shared), "shared memory")
	}
	return serve.Serve(os.Stdin, os.Stdout, shared)
}
