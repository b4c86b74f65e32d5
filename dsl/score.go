package dsl

// What a model says of one labeling, and whether a solver's claims about it stand.

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/dsl/internal/written"
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Figure is a named number.
type Figure struct {
	Name  string
	Value float64
}

// Score is the energy of a labeling, whole and term by term, and the model's reports, in the order declared.
type Score struct {
	Energy         float64
	Terms, Reports []Figure
	// EnergyError is the standard error of an energy whose dense terms are estimated, and otherwise 0.
	EnergyError float64

	magnitude float64 // the sum of the sizes of the costs
}

// Score evaluates a solver's labeling, from the terms as they are written. A report that has no value, such as the mean of
// nothing, is NaN.
func (c *Compiled) Score(ctx context.Context, labels []int32) (Score, error) {
	return c.score(ctx, labels, false)
}

func (c *Compiled) score(ctx context.Context, labels []int32, exactly bool) (Score, error) {
	if err := c.model.CheckLabels(labels); err != nil {
		return Score{}, err
	}
	env := &vm.Env{Context: ctx, Threads: c.threads, Labels: labels}
	costs, errs := make([]vm.Cost, len(c.terms)), make([]error, len(c.terms)+len(c.reports))
	score := Score{Reports: make([]Figure, len(c.reports))}
	parallel.For(c.threads, len(errs), func(_, i int) {
		if i < len(c.terms) {
			errs[i] = env.Catch(func() { costs[i] = c.terms[i].cost(env, exactly) })
		} else {
			score.Reports[i-len(c.terms)], errs[i] = c.reports[i-len(c.terms)].evaluate(env)
		}
	})
	var total vm.Cost
	for i, cost := range costs {
		total.Join(cost)
		score.Terms = append(score.Terms, Figure{c.terms[i].unit.Name, cost.Value()})
	}
	score.Energy, score.magnitude = total.Value(), total.Magnitude
	if !exactly && !math.IsInf(score.Energy, 1) {
		score.EnergyError = c.model.EnergyError(labels)
	}
	return score, cmp.Or(append(errs, c.Err())...)
}

func (t *term) cost(env *vm.Env, exactly bool) vm.Cost {
	if t.piece.IsSlowAsWritten() && exactly {
		return t.piece.EnergyWith(env.Labels, (*mrf.DenseTerm).ExactScore)
	}
	if t.piece.IsVerbatim || t.piece.IsSlowAsWritten() {
		return t.piece.Energy(env.Labels)
	}
	cost := written.Evaluate(env, t.instances)
	if !ir.IsCost(cost.Value()) {
		t.piece.Energy(env.Labels) // whose functions then say which cost is invalid
	}
	return cost
}

// evaluate returns the report's figure, or the error of an index that is out of range.
func (r report) evaluate(env *vm.Env) (Figure, error) {
	figure := Figure{Name: r.name}
	err := env.Catch(func() {
		figure.Value = env.Eval(r.value, vm.Binding{})
		if !math.IsNaN(figure.Value) {
			return
		}
		if why := env.Explain(&vm.Fault{Node: r.value}, nil); why.IsIndex {
			panic(why.Error.WithContext("in report %s", r.name))
		}
	})
	return figure, err
}

// Confirm makes a solver's result one about the model as it is written, given the score of its labeling. The energy becomes
// the score's. A bound or a proof, which is about the compiled model, stays only if the two agree and rounding cannot hide a cost.
// The solver may have had a model with more constraints, such as evidence.
func (c *Compiled) Confirm(result *mrf.Result, score Score) {
	compiled, magnitude := result.Energy, score.magnitude
	cancelled := c.cancelled()
	result.EnergyError = score.EnergyError
	wasListed := c.model.IsEstimated() && score.EnergyError == 0 // so the model's own energy is worse than the solver's
	if !wasListed && (cancelled > 0 || !c.agree(compiled, score.Energy, magnitude)) {
		compiled, magnitude = c.model.ScoreOn(c.threads, result.Labels)
	}
	claim := func(energy, bound float64) {
		result.Energy, result.Bound, result.Status = energy, bound, mrf.StatusOf(energy, bound)
		for i := range result.Trace {
			result.Trace[i].Bound = min(result.Trace[i].Bound, bound)
		}
		if last := len(result.Trace) - 1; last >= 0 {
			result.Trace[last].Energy, result.Trace[last].Bound = energy, bound
		}
	}
	blur, reason := c.blur(magnitude, score)
	switch {
	case !c.agree(compiled, score.Energy, score.magnitude+(magnitude+cancelled)/widening):
		result.Notes = append(result.Notes, c.disagreement(result.Labels, score, compiled))
		if !ir.IsCost(score.Energy) {
			score.Energy = math.Inf(1)
		}
		claim(score.Energy, math.Inf(-1))
	case math.IsInf(result.Energy, 1):
	case blur > 0:
		result.Notes = append(result.Notes, fmt.Sprintf("%s, so the bound allows %.3g for rounding", reason, blur))
		claim(score.Energy, min(result.Bound, score.Energy)-blur)
	case result.Status == mrf.Optimal:
		claim(score.Energy, score.Energy)
	default:
		claim(score.Energy, min(result.Bound, math.Nextafter(score.Energy, math.Inf(-1))))
	}
}

// blur returns what a proof may be off by, and why, where that is not already true of the costs as they are written.
// The magnitude is that of the labeling's compiled costs.
func (c *Compiled) blur(magnitude float64, score Score) (blur float64, reason string) {
	if c.hidden > negligibleHidden*c.typicalCost {
		blur, reason = c.hidden, "small costs or weights are added to huge ones that then cancel"
	}
	isWidened := c.cancelled() > 0 && magnitude > widening*score.magnitude
	if isWidened && mrf.ProofTolerance*magnitude > negligible*c.typicalCost {
		blur, reason = blur+mrf.ProofTolerance*magnitude, fmt.Sprintf("costs of %.3g cancel in this model", magnitude)
	}
	return blur, reason
}

const (
	// agreement is the share of the summed costs by which two evaluations may differ. A root can magnify a rounding.
	agreement = 1e-9
	// widening is how much larger than the written costs the compiled ones may be, before their rounding is looked at.
	widening = 1e3
	// negligible is the share of a typical cost that rounding may hide.
	negligible = 1e-2
	// negligibleHidden is the same for what is known to be lost, where negligible is for a solver's tolerance.
	negligibleHidden = 1e-4
)

func (c *Compiled) agree(a, b, magnitude float64) bool {
	difference, allowed := math.Abs(a-b), agreement*(magnitude+c.typicalCost)+c.hidden
	for i := range c.terms {
		allowed += c.terms[i].piece.Rounding
	}
	return a == b || difference <= allowed && !math.IsInf(difference, 0)
}

// cancelled returns about the greatest size of the costs that the compiler's rewrites may make cancel.
func (c *Compiled) cancelled() (size float64) {
	for i := range c.terms {
		size = max(size, c.terms[i].piece.Cancelled)
	}
	return size
}

// disagreement words an internal error, with the term that differs most.
func (c *Compiled) disagreement(labels []int32, score Score, compiled float64) string {
	name, worst := "", 0.0
	for i, figure := range score.Terms {
		sum := c.terms[i].piece.Energy(labels)
		if difference := math.Abs(sum.Value() - figure.Value); sum.Value() != figure.Value && !(difference <= worst) {
			name, worst = ", in term "+figure.Name, difference
		}
	}
	return fmt.Sprintf("internal error: this labeling costs %v as the model is written and %v as it was compiled%s, so nothing is proved; "+
		"please report the model", score.Energy, compiled, name)
}
