package portfolio

// Each candidate that is likely to gain has one job, as far as the machine allows. The other candidates, and all further
// jobs, must fit a budget that depends only on the model and the workers, so that runs repeat on another machine.

import (
	"cmp"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// The budget is so many bytes, and so many times the model's, for each worker.
const bytesPerWorker, modelsPerWorker = 192 << 20, 4

// fitInMemory drops the candidates that have no room, and notes what is left for further jobs.
func (p *Portfolio) fitInMemory() {
	m := p.setup.Model
	slices.SortStableFunc(p.arms, func(a, b *arm) int {
		return cmp.Or(cmp.Compare(b.rank(), a.rank()), cmp.Compare(a.Bytes, b.Bytes))
	})
	p.budget = int64(max(len(p.slices), mrf.DefaultWorkers)) * int64(bytesPerWorker+modelsPerWorker*m.Bytes())
	var fitting []*arm
	for i, a := range p.arms {
		if i == 0 || p.hasRoom(a.Bytes, a.Prior >= 1) {
			fitting, p.used = append(fitting, a), p.used+a.Bytes
			continue
		}
		p.TooLarge = append(p.TooLarge, a.Name)
		a.Source.Close()
	}
	p.arms = fitting
}

// rank orders the claims on memory.
func (a *arm) rank() int {
	switch {
	case a.hasHeadStart():
		return 2
	case a.Prior >= 1:
		return 1
	}
	return 0
}

// hasRoom reports whether one more job fits.
func (p *Portfolio) hasRoom(bytes int64, mayPassBudget bool) bool {
	const withGarbage = 1.5
	total := p.used + bytes
	return bytes == 0 || (mayPassBudget || total <= p.budget) && mrf.Affords(p.setup.Model, int(withGarbage*float64(total)))
}

// Bytes returns the memory that is set aside for the jobs.
func (p *Portfolio) Bytes() int64 { return p.used }
