package main

import (
	"os"
	"os/signal"
	"runtime"

	"github.com/quench-mrf/quench/internal/memory"
	"github.com/quench-mrf/quench/runtime/serve"
)

// The ballast is at most this size, and at most one part in so many of the memory limit.
const (
	ballastBytes = 32 << 20
	ballastShare = 32
)

type serveCommand struct {
	Shared *uint `placeholder:"FD" help:"The inherited descriptor of the file that holds arrays."`
}

func (c *serveCommand) Run() error {
	// Ctrl-C reaches every process of the terminal or the kernel. Python decides which call it is meant for.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	os.Unsetenv("PWD") // calls change the directory, and each result would check this against it
	// With so little alive, the collector would run for each small solve, and give back the pages that the next one needs.
	// It counts this memory, which is never touched and so takes none of the machine's.
	ballast := make([]byte, min(ballastBytes, memory.Limit()/ballastShare))
	defer runtime.KeepAlive(ballast)
	var shared *os.File
	if c.Shared != nil {
		shared = os.NewFile(uintptr(*c.Shared), "shared memory")
	}
	return serve.Serve(requests(), os.Stdout, shared)
}
