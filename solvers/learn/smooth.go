package learn

// The smooth losses are minimised by L-BFGS (Nocedal, "Updating Quasi-Newton Matrices with Limited Storage"), on the weights that
// no sign holds at 0, with a backtracking search along the path that the signs allow. gonum's has no bounds.
//
// Invariant: each step lowers the objective. A step costs one pass over the examples, and seldom more.

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// summand is a part of a smooth loss. It returns its value, and adds to the gradient.
type summand func(weights, gradient []float64) (float64, error)

// smoothLoss is the sum of its summands, which explain so many variables.
type smoothLoss struct {
	summands  []summand
	variables int
}

func (l *learner) newSmoothLoss() (smoothLoss, error) {
	if l.Method == Likelihood {
		return l.likelihood()
	}
	return l.pseudoLikelihood()
}

// MeanLoss returns minus the logarithm of the examples' likelihood, or pseudo-likelihood, for each variable that it explains.
func MeanLoss(ctx context.Context, examples []Example, weights []float64, settings Settings) (float64, error) {
	l := &learner{Settings: settings, ctx: ctx, examples: examples}
	loss, err := l.newSmoothLoss()
	if err != nil {
		return math.NaN(), err
	}
	value, _, err := l.sum(loss, weights)
	return value / float64(loss.variables), err
}

// sum adds up a loss and its gradient in lanes, whose number only the problem decides.
func (l *learner) sum(loss smoothLoss, weights []float64) (value float64, gradient []float64, err error) {
	const fewestLanes, mostLanes, laneMemory = 8, 256, 1 << 20
	lanes := min(len(loss.summands), max(fewestLanes, min(mostLanes, laneMemory/max(len(weights), 1))))
	values, gradients, errs := make([]float64, lanes), make([][]float64, lanes), make([]error, lanes)
	parallel.For(l.Threads, lanes, func(_, lane int) {
		gradients[lane] = make([]float64, len(weights), len(weights)+8) // apart from the others' cache lines
		for i := lane; i < len(loss.summands) && errs[lane] == nil && l.ctx.Err() == nil; i += lanes {
			part, err := loss.summands[i](weights, gradients[lane])
			values[lane], errs[lane] = values[lane]+part, err
		}
	})
	gradient = make([]float64, len(weights))
	for _, err := range append([]error{l.ctx.Err()}, errs...) {
		if err != nil {
			return math.NaN(), nil, err
		}
	}
	for _, part := range gradients {
		floats.Add(gradient, part)
	}
	return floats.Sum(values), gradient, nil
}

// iterate is some weights, with the objective there.
type iterate struct {
	weights, gradient []float64
	objective         float64
}

func (l *learner) evaluate(loss smoothLoss, weights []float64) (iterate, error) {
	objective, gradient, err := l.sum(loss, weights)
	if err != nil {
		return iterate{}, err
	}
	for j, scale := range l.scales {
		pull := l.Regularisation * scale * scale * (weights[j] - l.Start[j])
		objective, gradient[j] = objective+pull*(weights[j]-l.Start[j])/2, gradient[j]+pull
	}
	return iterate{weights, gradient, objective}, nil
}

func (l *learner) fitSmooth() error {
	const remembered = 12
	// The fit ends when so many steps in a row have each gained less than this share of the objective.
	const quietSteps, quietShare = 3, 1e-7
	loss, err := l.newSmoothLoss()
	if err != nil {
		return err
	}
	current, err := l.evaluate(loss, l.Weights)
	if err != nil || !l.endPass(current.objective) {
		return err
	}
	var history []secant
	for quiet := 0; quiet < quietSteps && l.Stopped == mrf.Converged; {
		next, err := l.search(loss, current, l.direction(current, history))
		if err != nil || next.objective >= current.objective {
			return err
		}
		quiet++
		if current.objective-next.objective > quietShare*next.objective {
			quiet = 0
		}
		s := secant{slices.Clone(next.weights), slices.Clone(next.gradient)}
		floats.Sub(s.step, current.weights)
		floats.Sub(s.change, current.gradient)
		history = append(history[max(0, len(history)+1-remembered):], s)
		current, l.Weights = next, next.weights
	}
	return nil
}

// search returns a point along a direction that gains enough, or the current one if there is none.
func (l *learner) search(loss smoothLoss, current iterate, direction []float64) (iterate, error) {
	const enough, rounding = 1e-4, 1e-13
	slope := floats.Dot(direction, current.gradient)
	for length := 1.0; -slope*length > rounding*(1+math.Abs(current.objective)); {
		weights, expected := make([]float64, len(direction)), 0.0
		for j, from := range current.weights {
			weights[j] = l.Signs[j].limit(from + length*direction[j])
			expected += (weights[j] - from) * current.gradient[j]
		}
		next, err := l.evaluate(loss, weights)
		if err != nil {
			return current, err
		}
		if next.objective < current.objective+enough*min(expected, 0) {
			l.endPass(next.objective)
			return next, nil
		}
		if !l.endPass(current.objective) {
			break
		}
		// The minimum of the parabola through the two points, within reason.
		shortened := -slope * length / (2 * (next.objective - current.objective - slope*length))
		length *= min(max(shortened, 0.1), 0.5)
	}
	return current, nil
}

// secant is a step, and the change of the gradient along it.
type secant struct{ step, change []float64 }

// direction returns the quasi-Newton step of the weights that are free to move.
func (l *learner) direction(current iterate, history []secant) []float64 {
	var held []int
	for j, weight := range current.weights {
		if weight == 0 && l.Signs[j].limit(-current.gradient[j]) != -current.gradient[j] {
			held = append(held, j)
		}
	}
	withoutHeld := func(vector []float64) []float64 {
		if held != nil {
			vector = slices.Clone(vector)
		}
		for _, j := range held {
			vector[j] = 0
		}
		return vector
	}
	var usable []secant
	for _, s := range history {
		if s := (secant{withoutHeld(s.step), withoutHeld(s.change)}); floats.Dot(s.step, s.change) > 0 {
			usable = append(usable, s)
		}
	}
	direction, shares := slices.Clone(withoutHeld(current.gradient)), make([]float64, len(usable))
	for i, s := range slices.Backward(usable) {
		shares[i] = floats.Dot(s.step, direction) / floats.Dot(s.step, s.change)
		floats.AddScaled(direction, -shares[i], s.change)
	}
	l.precondition(direction, usable)
	for i, s := range usable {
		floats.AddScaled(direction, shares[i]-floats.Dot(s.change, direction)/floats.Dot(s.step, s.change), s.step)
	}
	floats.Scale(-1, direction)
	return direction
}

// precondition divides by the guessed curvatures, at the size that fits the latest secant.
func (l *learner) precondition(vector []float64, history []secant) {
	curvature := func(j int) float64 { return l.curvatures[j] + l.Regularisation*l.scales[j]*l.scales[j] }
	factor := 1.0
	if len(history) > 0 {
		latest, weighted := history[len(history)-1], 0.0
		for j, change := range latest.change {
			weighted += change * change / curvature(j)
		}
		factor = floats.Dot(latest.step, latest.change) / weighted
	}
	for j := range vector {
		vector[j] *= factor / curvature(j)
	}
}
