package search

import (
	"math/rand/v2"
	"reflect"
	"sync"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// Constructor makes a search. It does no work: that starts with the first round.
type Constructor func(Setup) Search

// Setup is what every search is made from.
type Setup struct {
	Model *mrf.Model
	Seed  uint64 // differs from copy to copy
	// Copy counts the searches of one kind in a solve, from 0. Even and odd ones may complement each other.
	Copy int
	// Threads is how many the search may use itself; 0 means all.
	Threads int
	// Workers is that of the solve, for a search that calls other solvers. It may be 0, as in mrf.Settings.
	Workers int

	shared *sync.Map
}

// NewSetup returns the setup of a solve's first search.
func NewSetup(m *mrf.Model, seed uint64, threads int) Setup {
	return Setup{Model: m, Seed: seed, Threads: threads, shared: &sync.Map{}}
}

// ForCopy returns the setup of one of several searches that run side by side, each on one thread.
func (s Setup) ForCopy(index int) Setup {
	const seedBits = 53 // of the seeds that users can write
	s.Seed, s.Copy, s.Threads = s.Seed+uint64(index)<<seedBits, index, 1
	return s
}

// Rng returns the search's source of randomness.
func (s Setup) Rng() *rand.Rand { return rand.New(rand.NewPCG(s.Seed, 0x1a95)) }

// Shared returns the solve's one value of type T, such as a layout of the model, which nobody may change. The first
// caller builds it while the others wait. So build must not pause, and the work that a caller counts for it must not
// depend on who built it.
func Shared[T any](s Setup, build func() T) T {
	once, _ := s.shared.LoadOrStore(reflect.TypeFor[T](), sync.OnceValue(build))
	return once.(func() T)()
}
