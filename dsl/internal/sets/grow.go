package sets

// Seeded region growing, after Adams and Bischof, "Seeded region growing", with each region grown alone so that regions
// overlap. A region is connected, and always takes the site on its border whose colour is nearest to its seed's.
// A region of s sites costs O(s log s), whatever the size of the picture.

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/parallel"
)

// Runner says how much of the machine to use, and lets long work be interrupted.
type Runner struct {
	Threads int
	Poll    func() // panics to stop the work
}

// Grow returns count regions around random sites. Each has size sites, or all that it can reach.
func Grow(p *Picture, count, size int, seed uint64, run Runner) *Family {
	seeds := drawSites(p, count, seed)
	regions := make([][]int32, len(seeds))
	growers := make([]grower, parallel.Workers(run.Threads, len(seeds)))
	parallel.For(run.Threads, len(seeds), func(worker, c int) {
		regions[c] = growers[worker].grow(p, seeds[c], size, run.Poll)
	})
	f := NewFamily()
	f.Members = slices.Grow(f.Members, len(regions)*min(size, array.Size(p.Shape)))
	for _, region := range regions {
		f.Members = append(f.Members, region...)
		f.Close()
	}
	return f
}

// drawSites picks sites at random, none twice until all have been picked.
func drawSites(p *Picture, count int, seed uint64) []int {
	var sites []int32
	for site := range array.Size(p.Shape) {
		if p.has(site) {
			sites = append(sites, int32(site))
		}
	}
	if len(sites) == 0 {
		return nil
	}
	random := rand.New(rand.NewPCG(seed, 0x67726f77))
	drawn := make([]int, count)
	for c := range drawn {
		i := c % len(sites)
		j := i + random.IntN(len(sites)-i)
		sites[i], sites[j] = sites[j], sites[i]
		drawn[c] = int(sites[i])
	}
	return drawn
}

// grower is one thread's memory.
type grower struct {
	met    []uint64 // a bit for each site
	order  []int32  // the sites met
	border []uint64 // a heap of distance<<32 | place in order, so that ties go to the site met first
}

func (g *grower) grow(p *Picture, seed, size int, poll func()) []int32 {
	if g.met == nil {
		g.met = make([]uint64, array.Size(p.Shape)/64+1)
	}
	target := p.Colour(seed)
	meet := func(site int) {
		if g.met[site/64]&(1<<(site%64)) != 0 || !p.has(site) {
			return
		}
		g.met[site/64] |= 1 << (site % 64)
		distance := 0.0
		for c, x := range p.Colour(site) {
			distance += float64((x - target[c]) * (x - target[c]))
		}
		g.push(math.Float64bits(distance)>>32<<32 | uint64(len(g.order)))
		g.order = append(g.order, int32(site))
	}
	g.order, g.border = g.order[:0], g.border[:0]
	region := make([]int32, 0, min(size, array.Size(p.Shape)))
	for meet(seed); len(region) < size && len(g.border) > 0; {
		if len(region)%4096 == 0 {
			poll()
		}
		site := g.order[uint32(g.pop())]
		region = append(region, site)
		eachNeighbour(int(site), p.Shape, meet)
	}
	for _, site := range g.order {
		g.met[site/64] = 0
	}
	slices.Sort(region)
	return region
}

func (g *grower) push(key uint64) {
	g.border = append(g.border, key)
	g.raise(len(g.border)-1, key)
}

func (g *grower) raise(i int, key uint64) {
	for ; i > 0 && g.border[(i-1)/2] > key; i = (i - 1) / 2 {
		g.border[i] = g.border[(i-1)/2]
	}
	g.border[i] = key
}

// pop moves the hole at the top down to a leaf, which takes no unpredictable branch, and fills it with the last key.
func (g *grower) pop() uint64 {
	heap := g.border
	top, last := heap[0], len(heap)-1
	hole := 0
	for child := 1; child < last; child = 2*hole + 1 {
		if heap[child+1] < heap[child] {
			child++
		}
		heap[hole], hole = heap[child], child
	}
	key := heap[last]
	g.border = heap[:last]
	if hole < last {
		g.raise(hole, key)
	}
	return top
}
