package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/quench-mrf/quench/runtime/quench"
)

// assignment is NAME=VALUE in a flag.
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

// binding is one --set: an assignment, or the path of a stored fit, which has no name.
type binding assignment

func (b *binding) UnmarshalText(text []byte) error {
	path := string(text)
	if strings.HasSuffix(strings.ToLower(path), ".json") && !strings.Contains(path, "=") {
		b.value = path
		return nil
	}
	return (*assignment)(b).UnmarshalText(text)
}

// assignments gives a stored fit's path to each of its params that no other --set names.
func assignments(bindings []binding) ([]assignment, error) {
	var list []assignment
	isNamed := map[string]bool{}
	for _, b := range bindings {
		isNamed[b.name] = true
	}
	for _, b := range bindings {
		if b.name != "" {
			list = append(list, assignment(b))
			continue
		}
		fit, err := quench.LoadFit(b.value)
		if err != nil {
			return nil, fmt.Errorf("--set takes NAME=VALUE or a fit: %w", err)
		}
		for name := range fit.Params {
			if !isNamed[name] {
				list = append(list, assignment{name, b.value})
			}
		}
	}
	return list, nil
}

// paramFlags binds params.
type paramFlags struct {
	Set []binding `help:"Bind a param to a number, an array literal, a path or an expression, such as gray(\"cat.png\"). FIT.json alone binds all that learn fitted." placeholder:"NAME=VALUE" sep:"none"`
}

func (f paramFlags) args() (quench.Args, error) {
	list, err := assignments(f.Set)
	if err != nil {
		return nil, err
	}
	args := quench.Args{}
	for _, a := range list {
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
