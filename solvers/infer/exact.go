package infer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/quench-mrf/quench/solvers/infer/internal/sumproduct"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// usualExactWork is the most work that Auto gives an elimination with no time limit, and mostExactWork what Exact does.
	usualExactWork, mostExactWork = 60e9, 1e13
	// usualOrderWork is the most that is spent on the order.
	usualOrderWork = 6e9
	// mostMessageBytes bounds the messages on any machine, since conditioning is about as fast as filling more memory.
	mostMessageBytes = 2 << 30
	// hopeless is the entries of a greedy order from which none that is better can be worth the search.
	hopeless = 0x1p100
	// hugeLog is the size of a logarithm at which rounding reaches the sixth digit of a probability.
	hugeLog = 1e10
)

// tooWide is the error of an exact method that does not fit.
type tooWide struct{ reason string }

func (e tooWide) Error() string { return "exact inference does not fit: " + e.reason }

// elimination is a model that is ready for its variables to be summed out.
type elimination struct {
	*job
	network *sumproduct.Network
	order   sumproduct.Order
}

// messageBytes returns the memory that messages may take.
func (j *job) messageBytes() float64 {
	return float64(min(mrf.MemoryLeft(j.model)/2, mostMessageBytes))
}

// metered runs a stage that counts its work, and ends it at an interrupt or when a share of the time left is gone.
func (j *job) metered(share float64, stage func(*search.Meter)) error {
	ctx, cancel := j.within(share)
	defer cancel()
	if search.RunTask(ctx, stage) {
		return nil
	}
	return cmp.Or[error](j.ctx.Err(), tooWide{"it would take longer than the time limit"})
}

// prepare writes the model as tables, and finds an order.
func (j *job) prepare() (*elimination, error) {
	const bytesOfEntry = 24 // a cost, its weight and its logarithm
	if j.isPlainlyWide() {
		return nil, tooWide{"the model's graph is too wide"}
	}
	e := &elimination{job: j}
	var err error
	stopped := j.metered(0.6, func(meter *search.Meter) {
		e.network, err = sumproduct.NewNetwork(j.model, j.Temperature, j.Scopes, int(j.messageBytes()/bytesOfEntry), meter)
		if err == nil && !math.IsInf(e.network.LogScale, -1) {
			e.order = sumproduct.QuickOrder(e.network, hopeless, meter)
		}
	})
	switch {
	case stopped != nil:
		return nil, stopped
	case errors.Is(err, sumproduct.ErrTooLarge):
		return nil, tooWide{err.Error()}
	case err != nil:
		return nil, err
	case e.network.Counts == nil && math.IsInf(e.network.LogScale, -1):
		return nil, ErrInfeasible
	case math.IsInf(e.network.LogScale, 0):
		return nil, j.tooCold()
	case math.IsInf(e.order.Entries, 1):
		return nil, tooWide{"the model's graph is too wide"}
	}
	const orderShare = 0.35 // of the time
	limit := j.newStage(orderShare)
	goOn := func(float64) bool { return limit.goOn() }
	orderWork := min(j.work(orderShare, usualOrderWork), orderShare*e.mostWork())
	e.order = sumproduct.Improve(e.network, e.order, orderWork, e.mostWork(), j.Threads, goOn)
	return e, j.ctx.Err()
}

// mostWork returns the work that an exact answer may take.
func (e *elimination) mostWork() float64 {
	const optimism = 1.5 // a pass that turns out too slow is abandoned early
	if e.Method == Exact {
		return e.work(optimism, cmp.Or(e.MostWork, mostExactWork))
	}
	return e.work(optimism, usualExactWork)
}

// solve sums exactly.
func (e *elimination) solve() (*Result, error) {
	var tree *sumproduct.Tree
	err := e.metered(0.6, func(meter *search.Meter) {
		draws := e.Samples > 0 || e.Statistics != nil
		limits := sumproduct.Limits{Bytes: e.messageBytes(), Work: e.mostWork(), Draws: draws, Threads: e.Threads}
		tree = sumproduct.Condition(e.network, e.order.Sequence, limits, meter)
	})
	if err != nil {
		return nil, err
	}
	if tree == nil {
		return nil, tooWide{fmt.Sprintf("the best order that was found sums over %.2g labelings", e.order.Entries)}
	}
	s := &summation{elimination: e, tree: tree, sums: sumproduct.NewMarginals(e.network), logSum: math.Inf(-1)}
	s.draws = e.newDraws(tree)
	if !s.run() {
		return nil, cmp.Or[error](e.ctx.Err(), tooWide{"it would take longer than the time limit"})
	}
	if math.IsInf(s.logSum, -1) {
		return nil, ErrInfeasible
	}
	return s.result(), e.ctx.Err()
}

// summation adds up the slices of a tree: one for each labeling of the variables that it holds.
type summation struct {
	*elimination
	tree    *sumproduct.Tree
	sums    *sumproduct.Marginals // of the slices so far, as a distribution
	logSum  float64
	ofSlice []float64 // the logarithm of each one's sum
	draws   *draws
}

// run reports false if it was stopped.
func (s *summation) run() bool {
	const negligible = 1e-17 // a slice's share that changes no digit
	count := s.tree.Slices()
	pace := s.pace(s.tree.Work * float64(count))
	for slice := range count {
		s.tree.Hold(slice)
		logSum, finished := s.tree.Up(pace)
		if !finished {
			return false
		}
		s.ofSlice = append(s.ofSlice, logSum)
		if math.IsInf(logSum, -1) {
			continue
		}
		if count == 1 {
			s.draws.fromSlice(0)
		}
		share := 1 / (1 + math.Exp(s.logSum-logSum))
		s.logSum = addLogs(s.logSum, logSum)
		if share < negligible {
			continue
		}
		s.sums.Scale(1 - share)
		if !s.tree.Down(s.sums, share, pace) {
			return false
		}
	}
	return count == 1 || math.IsInf(s.logSum, -1) || s.draws.fromSlices(s.ofSlice)
}

// pace returns what ends a pass at an interrupt, or once it is clear that so much work will not end in time.
func (e *elimination) pace(total float64) sumproduct.Pace {
	const (
		lookEvery = 1e6 // work between looks at the clock
		// The rate is judged after a trial, which is a share of the time. It starts low, while memory is being touched for the
		// first time, so the end may seem late by a factor that shrinks to 1 as the last chance of a fallback nears.
		trial, lastChance, allowance = 0.3, 0.8, 1.5
	)
	began, allowed := time.Now(), float64(e.left())
	done, next := 0.0, lookEvery
	return func(work float64) bool {
		done += work
		if done < next {
			return true
		}
		next = done + lookEvery
		spent := float64(time.Since(began))
		isLate := e.Time > 0 && spent > trial*allowed && spent/done*total > allowed*(1+allowance*max(lastChance-spent/allowed, 0))
		if e.Method == Exact { // there is nothing to fall back on
			isLate = e.left() < 0
		}
		return e.ctx.Err() == nil && !isLate
	}
}

func (s *summation) result() *Result {
	logZ := s.network.LogScale + s.logSum
	r := &Result{
		Method: "elimination", Exact: true, Stopped: mrf.Converged,
		Marginals: s.sums.OfLabels(), Joints: s.sums.OfScopes(),
		LogZ: Estimate{Value: logZ}, Bounds: mrf.Span{Low: logZ, High: logZ},
		Energy: Estimate{Value: 0 - s.Temperature*(s.network.LogScale+s.sums.MeanLogWeight)},
	}
	if len(s.tree.Held) > 0 {
		r.Method = "conditioning"
	}
	r.Samples, r.Expectations = s.draws.samples, s.draws.expectations()
	if s.logSum < -hugeLog {
		r.Exact, r.Bounds = false, unbounded()
		r.MarginalError, r.LogZ.Error, r.Energy.Error = math.NaN(), math.NaN(), math.NaN()
		r.Notes = append(r.Notes, fmt.Sprintf("every labeling pays %.3g times the temperature, so rounding may hide the small costs", -s.logSum))
		for i := range r.Expectations {
			r.Expectations[i].Error = math.NaN()
		}
	}
	return r
}

func unbounded() mrf.Span { return mrf.Span{Low: math.Inf(-1), High: math.Inf(1)} }

// addLogs returns log(exp(a) + exp(b)).
func addLogs(a, b float64) float64 {
	high, low := max(a, b), min(a, b)
	if math.IsInf(low, -1) {
		return high
	}
	return high + math.Log1p(math.Exp(low-high))
}
