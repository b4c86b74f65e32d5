package display

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Estimate is a named number with its standard error, which is 0 if it is exact and NaN if it is not known.
type Estimate struct {
	Name         string
	Value, Error float64
}

// WithError writes a number to the digits that its standard error leaves, as in 0.912 ± 0.004.
func WithError(value, standardError float64) string {
	const usualDigits, rounding = 6, 1e-10
	switch {
	case standardError <= rounding*math.Abs(value) || value == 0 && standardError <= rounding || !finite(value):
		return Number(value)
	case !finite(standardError):
		return withDecimals(value, usualDigits)
	}
	decimals := 1 - int(math.Floor(math.Log10(standardError)))
	if decimals < -3 || decimals > 9 {
		return Number(value) + " ± " + rounded(standardError, 2)
	}
	return strconv.FormatFloat(value, 'f', max(decimals, 0), 64) + " ± " + strconv.FormatFloat(standardError, 'f', max(decimals, 0), 64)
}

// withDecimals rounds to so many digits, or to two decimals if that keeps more. In a logarithm they matter at any size.
func withDecimals(value float64, digits int) string {
	const decimals, mostDigits = 2, 15
	whole := 1 + int(math.Log10(max(math.Abs(value), 1)))
	return rounded(value, max(digits, min(whole+decimals, mostDigits)))
}

// Inference shows a distribution.
type Inference struct {
	Name, Method, Stopped string
	Exact                 bool
	Temperature, Seconds  float64
	LogZ                  Estimate
	Lower, Upper          float64 // of LogZ; one that is not finite is no bound
	MarginalError         float64
	Mixing                string // a sampler's diagnostic
	IsDoubtful            bool   // that diagnostic is bad
	Samples               int
	Means                 []Estimate
	Notes                 []string
	Marginals             []Marginals
}

// Inferred is a distribution, which is shown as its Inference.
type Inferred interface {
	Inference() Inference
}

// Display implements Displayer.
func (s Inference) Display() (Bundle, error) { return show(s) }

func (s Inference) view() (view, error) {
	status := phrase{text: "approximate", bold: true, colour: statusColour("feasible")}
	if s.Exact {
		status.text, status.colour = "exact", statusColour("optimal")
	} else if s.IsDoubtful {
		status.text, status.colour = "approximate, not mixed", statusColour("unknown")
	}
	figures, remarks := s.figures(), s.remarks()
	lines := append([]string{"status: " + status.text + ", " + figures}, remarks...)
	head := stack{line{phrases: []phrase{status, {text: figures}}}}
	for _, text := range remarks {
		head = append(head, note(phrase{text: text}))
	}
	means := Table{Header: []string{"mean of", "value"}}
	for _, mean := range s.Means {
		text := WithError(mean.Value, mean.Error)
		lines, means.Rows = append(lines, "mean "+mean.Name+": "+text), append(means.Rows, []any{mean.Name, text})
	}
	var row flow
	var scalars Table
	for _, m := range s.Marginals {
		v, err := m.view()
		if err != nil {
			return view{}, err
		}
		lines = append(lines, v.text)
		switch panels, isRow := v.part.(flow); {
		case len(m.sites()) == 0:
			scalars.Rows = append(scalars.Rows, []any{Bold{m.Likeliest.Name}, m.siteText(0)})
		case isRow:
			row = append(row, panels...)
		default:
			row = append(row, v.body())
		}
	}
	for _, table := range []Table{scalars, means} {
		if len(table.Rows) > 0 {
			row = append(row, table)
		}
	}
	return view{strings.Join(lines, "\n"), wrapping{append(head, row)}}, nil
}

func (s Inference) figures() string {
	text := "log Z " + WithError(s.LogZ.Value, s.LogZ.Error)
	if math.IsNaN(s.LogZ.Value) {
		text = "log Z unknown"
	}
	const digits = 8
	if !s.Exact && finite(s.Lower) {
		text += ", at least " + withDecimals(s.Lower, digits)
	}
	if !s.Exact && finite(s.Upper) {
		text += ", at most " + withDecimals(s.Upper, digits)
	}
	return text
}

func (s Inference) remarks() []string {
	how := fmt.Sprintf("%s at temperature %s by %s, %s", s.Name, Number(s.Temperature), s.Method, Seconds(s.Seconds))
	if s.Samples > 0 {
		how += ", " + plural(s.Samples, "sample")
	}
	if s.Stopped != "converged" {
		how += ", stopped: " + s.Stopped
	}
	remarks := []string{how}
	if s.Mixing != "" {
		remarks = append(remarks, "mixing: "+s.Mixing)
	}
	if s.MarginalError > 0 {
		remarks = append(remarks, "the marginals are off by about "+rounded(s.MarginalError, 2)+" through chance")
	}
	for _, text := range s.Notes {
		remarks = append(remarks, "note: "+text)
	}
	return remarks
}
