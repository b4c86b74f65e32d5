package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/quench-mrf/quench/runtime/quench"
)

// assignment is one --set or --fix.
type assignment struct{ name, value string }

func (a *assignment) UnmarshalText(text []byte) error {
	name, value, found := strings.Cut(string(text), "=")
	if strings.Contains(name, "[") && !strings.Contains(name, "]") { // the sign is part of a site's name, as in x[a=b]=1
		name, value, found = strings.Cut(string(text), "]=")
		name += "]"
	}
	if a.name, a.value = strings.TrimSpace(name), value; !found || a.name == "" || value == "" {
		return fmt.Errorf("%q is not NAME=VALUE", text)
	}
	return nil
}

// paramFlags binds params.
type paramFlags struct {
	Set []assignment `help:"Bind a param to a number, an array literal, a path or an expression, such as gray(\"cat.png\")." placeholder:"NAME=VALUE" sep:"none"`
}

func (f paramFlags) args() (quench.Args, error) {
	args := quench.Args{}
	for _, a := range f.Set {
		value, err := quench.ParseValue(a.value)
		if err != nil {
			return nil, fmt.Errorf("--set %s: %w", a.name, err)
		}
		args[a.name] = value
	}
	return args, nil
}

// newHost connects the API to the terminal.
func newHost() *quench.Host { return hostUntil(untilHangUp()) }

func hostUntil(ctx context.Context) *quench.Host {
	host := &quench.Host{Context: func() context.Context { return ctx }}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		host.Watch = watchOnTerminal
	}
	return host
}
