package serve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/quench-mrf/quench/runtime/display"
	"github.com/quench-mrf/quench/runtime/quench"
)

// call is one request under way.
type call struct {
	*server
	*request
	number    uint32
	ctx       context.Context
	interrupt context.CancelFunc
	answers   chan *request
}

// run makes the call, and sends its final frame.
func (c *call) run() {
	c.rest.begin()
	defer c.rest.end()
	final, err := c.perform()
	if err != nil {
		final.Error, final.Interrupted = err.Error(), errors.Is(err, context.Canceled)
	}
	c.calls.Delete(c.number)
	c.send(c.number, final)
}

func (c *call) perform() (final reply, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the other calls go on
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if err := c.prepare(); err != nil {
		return reply{}, err
	}
	switch c.Op {
	case "compile":
		return c.modelReply(quench.Compile(c.Text))
	case "load":
		return c.modelReply((&quench.Host{Format: c.Text}).Load(c.Path))
	case "solve":
		return c.resultReply(c.solve())
	case "infer":
		return c.distributionReply(c.infer())
	case "load distribution":
		return c.distributionReply(quench.LoadDistribution(c.Path))
	case "restore distribution":
		return c.restoreDistribution()
	case "evaluate":
		return c.resultReply(c.evaluate())
	case "export":
		return reply{}, c.export()
	case "load result":
		return c.resultReply(quench.LoadResult(c.Path))
	case "restore result":
		return c.restoreResult()
	case "replay":
		return c.resultReply(c.replay())
	case "record":
		return c.record()
	case "sweep":
		return c.sweep()
	case "learn":
		return c.fitReply(c.learn())
	case "load fit":
		return c.fitReply(quench.LoadFit(c.Path))
	case "restore fit":
		return c.fitReply(c.restoreFit())
	case "restore runs":
		return c.restoreRuns()
	case "format":
		return c.format()
	case "save plots":
		return reply{}, c.savePlots()
	case "save":
		return reply{}, c.save()
	case "card":
		return c.card()
	case "cell":
		return reply{}, c.cell()
	}
	return reply{}, fmt.Errorf("quench %s has no operation %q", quench.Version(), c.Op)
}

// prepare finds the payload, and moves to the client's directory, so that relative paths mean the same on both sides.
func (c *call) prepare() (err error) {
	if c.err != nil {
		return c.err
	}
	if c.Region != nil {
		if c.payload, err = c.shared.bytes(*c.Region); err != nil {
			return err
		}
	}
	if len(c.Directory) == 0 {
		return enterRemovedDirectory()
	}
	return os.Chdir(string(c.Directory))
}

// enterRemovedDirectory follows a client whose directory has been removed, so that no relative path leads to an earlier one.
func enterRemovedDirectory() error {
	if _, err := os.Getwd(); err != nil {
		return nil //nolint:nilerr // this one is removed already
	}
	dir, err := os.MkdirTemp("", "quench-")
	if err != nil {
		return err
	}
	return errors.Join(os.Chdir(dir), os.Remove(dir))
}

// modelReply describes a model. Source is set where a cell declared it.
type modelReply struct {
	Handle int64    `json:"handle"`
	Name   string   `json:"name"`
	Params []string `json:"params,omitempty"`
	Source string   `json:"source,omitempty"`
}

func (c *call) modelReply(model *quench.Model, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	return reply{Model: &modelReply{Handle: c.keep(model), Name: model.Name(), Params: model.Params()}}, nil
}

// options returns what the request says about solving.
func (c *call) options() ([]quench.Option, error) {
	options, err := c.Settings.options()
	options = append(options, quench.Context(c.ctx))
	if err != nil || c.Value == nil {
		return options, err
	}
	start, err := c.decode(*c.Value, c.payload)
	if err != nil {
		return nil, fmt.Errorf("start: %w", err)
	}
	return append(options, quench.Start(start)), nil
}

func (c *call) modelAndArgs() (*quench.Model, quench.Args, error) {
	model, err := kept[*quench.Model](c.server, c.Handle)
	if err != nil {
		return nil, nil, err
	}
	args, err := c.decodeArgs(c.Args, c.payload)
	return model, args, err
}

func (c *call) solve() (*quench.Result, error) {
	model, args, err := c.modelAndArgs()
	if err != nil {
		return nil, err
	}
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	if c.Progress != "" {
		options = append(options, quench.Watch(c.showSolve))
	}
	return model.Solve(args, c.Solver, options...)
}

func (c *call) instance() (*quench.Instance, error) {
	model, args, err := c.modelAndArgs()
	if err != nil {
		return nil, err
	}
	return model.Bind(args, quench.Context(c.ctx))
}

func (c *call) evaluate() (*quench.Result, error) {
	instance, err := c.instance()
	if err != nil {
		return nil, err
	}
	labeling, err := c.decode(*c.Value, c.payload)
	if err != nil {
		return nil, err
	}
	return instance.Evaluate(labeling)
}

func (c *call) export() error {
	instance, err := c.instance()
	if err != nil {
		return err
	}
	return instance.Export(c.Path)
}

func (c *call) replay() (*quench.Result, error) {
	args, err := c.decodeArgs(c.Args, c.payload)
	if err != nil {
		return nil, err
	}
	options, err := c.options()
	if err != nil {
		return nil, err
	}
	return c.host().Replay(c.Path, args, options...)
}

func (c *call) save() error {
	object, err := kept[interface{ Save(path string) error }](c.server, c.Handle)
	if err != nil {
		return err
	}
	return object.Save(c.Path)
}

func (c *call) card() (reply, error) {
	object, err := kept[display.Displayer](c.server, c.Handle)
	if err != nil {
		return reply{}, err
	}
	card, err := object.Display()
	return reply{Card: card}, err
}

// host connects the API to the client for the length of this call. The models of a cell keep their host for longer.
func (c *call) host() *quench.Host {
	server, number, ctx := c.server, c.number, c.ctx
	host := &quench.Host{
		Context: func() context.Context {
			if _, running := server.calls.Load(number); running {
				return ctx
			}
			return context.Background()
		},
		Output: func(card display.Bundle) { server.send(number, reply{Event: "show", Card: card}) },
	}
	if c.Progress != "" {
		host.Watch = func(time.Duration) (func(display.Progress), func()) { return c.showSolve, func() {} }
		host.WatchSweep = func() (func(quench.SweepProgress), func()) {
			return func(p quench.SweepProgress) { c.showProgress(p) }, func() {}
		}
	}
	return host
}

func (c *call) showSolve(p display.Progress) {
	if c.Progress == "line" {
		p.Labelings, p.Trace = nil, nil
	}
	c.showProgress(p)
}

func (c *call) showProgress(p display.Displayer) {
	// A picture that cannot be drawn is no reason to stop the work.
	if card, err := p.Display(); err == nil {
		c.send(c.number, reply{Event: "progress", Card: card})
	}
}
