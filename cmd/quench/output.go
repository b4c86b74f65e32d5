package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/quench-mrf/quench/runtime/display"
)

// output is standard output. A write that fails does not stop the command, which may have files left to save:
// the command reports err when it ends.
type output struct{ err error }

// newOutput lets a command that saves files outlive the reader of its pipe, such as head.
func newOutput(savesFiles bool) *output {
	if savesFiles {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // Ignore would pass on to child processes
	}
	return &output{}
}

func (o *output) Write(text []byte) (int, error) {
	if _, err := os.Stdout.Write(text); err != nil && !errors.Is(err, syscall.EPIPE) {
		o.err = err
	}
	return len(text), nil
}

func (o *output) show(value any) error {
	text, err := display.Text(value)
	if err == nil {
		_, err = fmt.Fprintln(o, text)
	}
	return err
}
