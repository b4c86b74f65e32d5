package quench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// replay rebuilds the inputs of a stored result.
type replay struct {
	host   *Host
	stored *Result
	*provenance
	dirs     []string // where its files may be, nearest first
	evidence *input   // as it was found
}

var errEditedLabels = errors.New("the labeling has changed since the result was stored")

// Replay is the function Replay.
func (h *Host) Replay(path string, args Args, options ...Option) (*Result, error) {
	stored, err := h.LoadResult(path)
	if err != nil {
		return nil, err
	}
	if stored.origin == nil {
		return nil, fmt.Errorf("%s does not record a solve", path)
	}
	file := resolve(h.Dir, path)
	folder := folderOf(file)
	r := replay{host: h, stored: stored, provenance: stored.origin, dirs: []string{stored.origin.Directory, folder, h.Dir}}
	// Output that a shell sent to a folder below the working directory cannot know where it went.
	for ; filepath.Dir(folder) != folder; folder = filepath.Dir(folder) {
		r.dirs = append(r.dirs, filepath.Dir(folder))
	}
	result, err := r.run(args, append(slices.Clip(options), Seed(stored.Seed), reading(file)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return result, nil
}

func (r replay) run(args Args, options []Option) (*Result, error) {
	model, err := r.model()
	if err != nil {
		return nil, err
	}
	if args, err = r.args(model, args); err != nil {
		return nil, err
	}
	if r.Evidence != nil {
		path, err := locate(r, "the evidence", r.Evidence.Path, r.Evidence.Hash, func(path string) (string, string, error) {
			absolute, err := filepath.Abs(path)
			return absolute, hashFile(path), err
		})
		if err != nil {
			return nil, err
		}
		options, r.evidence = append(options, Evidence(path)), &input{Path: r.host.publish(path), Hash: r.Evidence.Hash}
	}
	for variable, label := range r.Fixed {
		options = append(options, Fix(variable, label))
	}
	instance, err := model.Bind(args, options...)
	if err != nil {
		return nil, err
	}
	if r.Solver == "" || r.Release() != running().Release() {
		return r.confirm(instance, options)
	}
	// Most builds of one release take the same steps, and the same build must.
	result, err := r.repeat(instance, options)
	if r.Build != running() && err != nil && !isInterrupt(err) {
		return r.confirm(instance, options)
	}
	return result, err
}

func (r replay) repeat(instance *Instance, options []Option) (*Result, error) {
	options = append(slices.Clip(options), Steps(r.stored.Steps), Workers(cmp.Or(r.stored.Workers, mrf.DefaultWorkers)))
	if r.Start != nil {
		options = append(options, Start(positions(r.Start)))
	}
	result, err := instance.Solve(r.Solver, options...)
	switch {
	case err != nil:
		return nil, err
	case result.Stopped == "interrupted":
		return nil, fmt.Errorf("after %d of %d steps: %w", result.Steps, r.stored.Steps, context.Canceled)
	case result.origin.Labels != r.Labels || result.Energy != r.stored.Energy:
		return nil, fmt.Errorf("the same inputs gave another result: the energy is %v, and %v is stored (labelings equal: %v)",
			result.Energy, r.stored.Energy, result.origin.Labels == r.Labels)
	case r.stored.Labels != nil && hashLabels(r.stored.Labels) != r.Labels:
		return nil, errEditedLabels
	}
	if err := result.checkRepeated(r.stored); err != nil {
		return nil, err
	}
	result.Solver, result.Replayed = r.stored.Solver, "repeated exactly: the same energy and labeling"
	return result, nil
}

func (r replay) model() (*Model, error) {
	switch origin := r.Model; {
	case origin.Source != "" && hashText(origin.Source) != origin.Hash:
		return nil, fmt.Errorf("the model %s has changed: its stored source no longer has its hash", origin.Name)
	case origin.Source != "":
		return r.host.Compile(origin.Source)
	case origin.Path == "":
		return nil, fmt.Errorf("the model %s was built by Go code, so only that code can repeat it", origin.Name)
	}
	return locate(r, "the model", r.Model.Path, r.Model.Hash, func(path string) (*Model, string, error) {
		model, err := r.host.loadAs(path, r.Model.Format, r.Model.Name)
		if err != nil {
			return nil, "", err
		}
		return model, model.origin.Hash, nil
	})
}

func (r replay) args(model *Model, given Args) (Args, error) {
	args, errs := Args{}, []error{}
	for name := range given {
		if _, stored := r.Data[name]; !stored {
			errs = append(errs, fmt.Errorf("the stored run had no argument %s", name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Data)) {
		param, err := model.param(name, nil)
		if err == nil {
			args[name], err = r.argument(param, r.Data[name], given[name])
		}
		errs = append(errs, err)
	}
	return args, errors.Join(errs...)
}

func (r replay) argument(param dsl.Param, stored input, given any) (value dsl.Value, err error) {
	switch {
	case given != nil:
		if value, err = toValue(r.host.context(), given, param, r.host.Dir); err != nil {
			return value, fmt.Errorf("%s: %w", param.Name, err)
		}
	case stored.Path != "":
		return locate(r, "the data for "+param.Name, stored.Path, stored.Hash, func(path string) (dsl.Value, string, error) {
			value, err := loadValue(r.host.context(), path, param)
			if err == nil && hashValue(value) != stored.Hash {
				value, err = loadValue(r.host.context(), path, anyParam()) // as an expression would have read it
			}
			return value, hashValue(value), err
		})
	default:
		value = dsl.Value{Array: Array{Shape: stored.Shape, Data: stored.Data}, Sets: stored.Sets, Columns: stored.Columns}
		if value.Sets == nil && value.Columns == nil && value.Array.Check() != nil {
			return value, fmt.Errorf("%s came from a Go value that the result does not hold: give it again, as with --set %[1]s=FILE", param.Name)
		}
	}
	if value.Image = stored.Image; value.Func == nil && hashValue(value) != stored.Hash {
		return value, fmt.Errorf("the data for %s has changed since the result was stored", param.Name)
	}
	return value, nil
}

// locate loads the first file at a stored path that still has its hash.
func locate[T any](r replay, what, path, hash string, load func(path string) (T, string, error)) (T, error) {
	var changed error
	var none T
	for _, dir := range r.dirs {
		candidate := resolveSource(dir, path)
		if slices.ContainsFunc(filesOf(candidate), isMissing) {
			continue
		}
		switch value, found, err := load(candidate); {
		case err != nil:
			changed = cmp.Or(changed, fmt.Errorf("%s has changed since the result was stored, or this release refuses it: %s", what, publishText(r.host.workingDir(), err.Error())))
		case found != hash:
			changed = cmp.Or(changed, fmt.Errorf("%s has changed since the result was stored: %s", what, r.host.publish(candidate)))
		default:
			return value, nil
		}
	}
	return none, cmp.Or(changed, fmt.Errorf("%s is missing: there is no file %s", what, strings.Join(filesOf(path), " or ")))
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}
