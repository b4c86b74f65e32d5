package quench

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/atomicfile"
	"github.com/quench-mrf/quench/internal/paths"
	"github.com/quench-mrf/quench/internal/textfile"
)

// Fit is what Learn found.
type Fit struct {
	Model  string
	Method string
	Params Args // the fitted params, each a float64 or an Array

	Train, HeldOut FitErrors

	Regularisation float64
	Trace          []float64 // the least objective after each pass
	Stopped        string    // converged, passes, time or interrupted
	Seconds        float64
	Notes          []string

	order  []fittedParam
	dir    string
	inputs []string
}

// FitErrors is how a fit does on some examples. A figure that was not measured is NaN.
type FitErrors struct {
	Instances  []int   // which examples, counting from 0
	Labels     int     // how many variables their truths label
	Error      float64 // the share of those that a solve with the fitted params gets wrong
	StartError float64 // the same with the params that the fit started from
	Loss       float64 // minus the logarithm of the likelihood or pseudo-likelihood, for each label
}

// fittedParam is what a fit knows of a param beside its value.
type fittedParam struct {
	Name string       `json:"name"`
	Axes []array.Axis `json:"axes,omitempty"`
}

func (f *Fit) add(param fittedParam, value Array) {
	f.order, f.Params[param.Name] = append(f.order, param), value
	if len(value.Shape) == 0 {
		f.Params[param.Name] = value.Data[0]
	}
}

// Param returns a fitted param as an array, which for a number has no axes. A name that was not fitted panics.
func (f *Fit) Param(name string) Array {
	if _, isFitted := f.Params[name]; !isFitted {
		panic(fmt.Errorf("%s was not fitted: the fit has %s", name, strings.Join(mapScope(f.Params).Names(), ", ")))
	}
	return Must(ToArray(f.Params[name]))
}

// With returns some arguments together with the fitted params, for a solve.
func (f *Fit) With(args Args) Args {
	all := Args{}
	maps.Copy(all, args)
	maps.Copy(all, f.Params)
	return all
}

// Save writes the fit to a .json file, atomically, unless the fit read that file. Its path is then an argument for each fitted param.
func (f *Fit) Save(path string) error {
	path = resolve(f.dir, path)
	if err := checkFitOutput(path, f.inputs); err != nil {
		return err
	}
	return atomicfile.Write(path, f.WriteJSON)
}

func checkFitOutput(path string, inputs []string) error {
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		return fmt.Errorf("%s: a fit is saved as .json", path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder", path)
	}
	if err := CheckOutput(path); err != nil {
		return err
	}
	return paths.Spare(path, inputs)
}

// fitFormat is the number of the format in which fits are stored.
const fitFormat = 1

type storedFit struct {
	Format         int            `json:"format"`
	Version        string         `json:"version"`
	Model          string         `json:"model"`
	Method         string         `json:"method"`
	Params         map[string]any `json:"params"`
	Fitted         []fittedParam  `json:"fitted"`
	Train          *storedErrors  `json:"train"`
	HeldOut        *storedErrors  `json:"held_out"`
	Regularisation float64        `json:"regularisation"`
	Trace          []float64      `json:"trace"`
	Stopped        string         `json:"stopped"`
	Seconds        float64        `json:"seconds"`
	Notes          []string       `json:"notes,omitempty"`
}

type storedErrors struct {
	Error      finite `json:"error"`
	StartError finite `json:"start_error"`
	Loss       finite `json:"loss"`
	Labels     int    `json:"labels"`
	Instances  []int  `json:"instances"`
}

func (e FitErrors) stored() *storedErrors {
	if len(e.Instances) == 0 {
		return nil
	}
	return &storedErrors{finite(e.Error), finite(e.StartError), finite(e.Loss), e.Labels, e.Instances}
}

func (s *storedErrors) loaded() FitErrors {
	if s == nil {
		return FitErrors{Error: math.NaN(), StartError: math.NaN(), Loss: math.NaN()}
	}
	return FitErrors{s.Instances, s.Labels, float64(s.Error), float64(s.StartError), float64(s.Loss)}
}

// WriteJSON writes the fit as one line of JSON.
func (f *Fit) WriteJSON(w io.Writer) error { return writeJSONLine(w, f) }

// MarshalJSON gives the object that `quench learn --json` prints.
func (f *Fit) MarshalJSON() ([]byte, error) {
	params := map[string]any{}
	for name, value := range f.Params {
		a, err := ToArray(value)
		if err != nil {
			return nil, fmt.Errorf("param %s: %w", name, err)
		}
		params[name] = json.RawMessage(literalText(a.Data, a.Shape))
	}
	return json.Marshal(storedFit{
		fitFormat, Version(), f.Model, f.Method, params, f.order, f.Train.stored(), f.HeldOut.stored(),
		f.Regularisation, f.Trace, f.Stopped, f.Seconds, f.Notes,
	})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (f *Fit) UnmarshalJSON(text []byte) error {
	var s storedFit
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	if s.Format > fitFormat {
		return fmt.Errorf("the fit has format %d, and this release reads up to %d", s.Format, fitFormat)
	}
	*f = Fit{
		Model: s.Model, Method: s.Method, Params: Args{}, Train: s.Train.loaded(), HeldOut: s.HeldOut.loaded(),
		Regularisation: s.Regularisation, Trace: s.Trace, Stopped: s.Stopped, Seconds: s.Seconds, Notes: s.Notes,
	}
	for _, param := range s.Fitted {
		value, err := ToArray(s.Params[param.Name])
		if err != nil {
			return fmt.Errorf("param %s: %w", param.Name, err)
		}
		f.add(param, value)
	}
	return nil
}

// LoadFit reads a fit that Fit.Save or `quench learn` stored.
func LoadFit(path string) (*Fit, error) { return new(Host).LoadFit(path) }

// LoadFit is the function LoadFit.
func (h *Host) LoadFit(path string) (*Fit, error) {
	text, err := textfile.Read(resolve(h.Dir, path))
	if err != nil {
		return nil, err
	}
	fit := new(Fit)
	if err := json.Unmarshal(text, fit); err != nil {
		return nil, fmt.Errorf("%s: this is no fit that learn wrote: %w", path, err)
	}
	if len(fit.order) == 0 {
		return nil, fmt.Errorf("%s: this is no fit that learn wrote: it lists no fitted params", path)
	}
	fit.dir = h.Dir
	return fit, nil
}

// storedParam returns a param's value from a stored fit, and whether the path holds an object as a fit does.
func storedParam(path string, param dsl.Param) (value Array, isStored bool, err error) {
	if param.Kind != dsl.NumberParam && param.Kind != dsl.ArrayParam || !holdsJSONObject(path) {
		return value, false, nil
	}
	fit, err := LoadFit(path)
	if err != nil {
		return value, true, fmt.Errorf("%w; a file of data should hold only nested arrays of numbers", err)
	}
	if _, isFitted := fit.Params[param.Name]; !isFitted {
		return value, true, fmt.Errorf("%s: the fit has no %s, but only %s", path, param.Name, strings.Join(mapScope(fit.Params).Names(), ", "))
	}
	return fit.Param(param.Name), true, nil
}
