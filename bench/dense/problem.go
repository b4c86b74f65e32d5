package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/bench/internal/peer"
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/runtime/quench"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// scene is the size of a problem, and the widths of its Gaussians.
type scene struct {
	width, labels     int
	near, far, colour float64
}

func (s scene) height() int { return s.width * 3 / 4 }

// What each kernel's weights sum to for a pixel, on average: the compat of pydensecrf's example.
const smoothSum, alikeSum = 3, 10

// problem is a photograph whose true labels are clusters of its colours and places, and a poor classifier's costs for them.
type problem struct {
	scene
	image, cost quench.Array
	truth       []float64
	args        quench.Args
	model       *mrf.Model
}

func newProblem(s scene, photo string) *problem {
	p := &problem{scene: s, cost: quench.Zeros(s.height(), s.width, s.labels)}
	p.image = quench.Must(quench.Resize(quench.Must(quench.Read(photo)), s.height(), s.width))
	points := quench.Zeros(s.height()*s.width, 5)
	for i := range s.height() * s.width {
		for channel := range 3 {
			p.image.Data[3*i+channel] = math.Round(p.image.Data[3*i+channel])
		}
		place := 250 / float64(s.width) // so that crossing the picture counts as much as going from black to white
		copy(points.Data[5*i:], append([]float64{place * float64(i/s.width), place * float64(i%s.width)}, p.image.Data[3*i:3*i+3]...))
	}
	_, clusters, err := quench.KMeans(points, s.labels, 0)
	p.truth = quench.Must(clusters, err).Data
	p.classify()

	p.args = quench.Args{"cost": p.cost, "image": p.image, "smooth": 1, "alike": 1, "near": s.near, "far": s.far, "colour": s.colour}
	model := quench.Must(quench.Compile(source))
	unit := quench.Must(model.Bind(p.args)).MRF().DenseTerms()
	p.args["smooth"], p.args["alike"] = smoothSum/meanSum(unit[0]), alikeSum/meanSum(unit[1])
	p.model = quench.Must(model.Bind(p.args)).MRF()
	return p
}

// classify favours the true label, with errors in blotches and in single pixels.
func (p *problem) classify() {
	const blotch = 16
	across, rng := p.width/blotch+1, rand.New(rand.NewPCG(1, 1))
	blotches := quench.Normal(1, across, across, p.labels).Data
	for i, label := range p.truth {
		costs := p.cost.Data[i*p.labels:][:p.labels]
		for l := range costs {
			costs[l] = blotches[(i/p.width/blotch*across+i%p.width/blotch)*p.labels+l] + 0.5*rng.NormFloat64()
		}
		costs[int(label)] -= 2
	}
}

// meanSum returns the mean over the points of the sum of their weights, with the 1 that each has with itself.
func meanSum(t *mrf.DenseTerm) float64 {
	total, _ := t.Census(0)
	return 1 + 2*total/float64(t.Points)
}

// forPeer returns the same model.
func (p *problem) forPeer(iterations int) *peer.DenseCRF {
	c := &peer.DenseCRF{
		Width: int32(p.width), Height: int32(p.height()), Labels: int32(p.labels), Iterations: int32(iterations),
		Kernels: [5]float64{smoothSum, p.near, alikeSum, p.far, p.colour},
	}
	for _, cost := range p.cost.Data {
		c.Unary = append(c.Unary, float32(cost))
	}
	for _, level := range p.image.Data {
		c.Colours = append(c.Colours, uint8(level))
	}
	return c
}

// belief is the marginal of one pixel.
type belief struct {
	pixel  int
	shares []float64
}

// exactUpdate returns the beliefs of some random pixels after one update, summed over all the other pixels.
func (p *problem) exactUpdate() []belief {
	const sampledPixels, negligible = 300, 1e-9
	first := slices.Clone(p.cost.Data)
	for row := range slices.Chunk(first, p.labels) {
		boltzmann(row)
	}
	beliefs := make([]belief, sampledPixels)
	parallel.For(0, len(beliefs), func(_, job int) {
		i := rand.New(rand.NewPCG(2, uint64(job))).IntN(len(p.truth))
		costs := slices.Clone(p.model.Unary(int32(i)))
		for _, t := range p.model.DenseTerms() {
			for j := range t.Points {
				weight := t.Table.Apart * t.Gaussian(i, j)
				if j == i || weight < negligible {
					continue
				}
				for label, share := range first[j*p.labels:][:p.labels] {
					costs[label] += weight * (1 - share)
				}
			}
		}
		boltzmann(costs)
		beliefs[job] = belief{i, costs}
	})
	return beliefs
}

func boltzmann(costs []float64) {
	least, total := slices.Min(costs), 0.0
	for label, cost := range costs {
		costs[label] = math.Exp(least - cost)
		total += costs[label]
	}
	for label := range costs {
		costs[label] /= total
	}
}

// distance returns the mean total variation between exact beliefs and some marginals.
func distance[T float32 | float64](exact []belief, marginals []T) (total float64) {
	for _, b := range exact {
		for label, share := range b.shares {
			total += math.Abs(share-float64(marginals[b.pixel*len(b.shares)+label])) / 2
		}
	}
	return total / float64(len(exact))
}

func likeliest(marginals []float32, labels int) (best []int) {
	for row := range slices.Chunk(marginals, labels) {
		best = append(best, slices.Index(row, slices.Max(row)))
	}
	return best
}

func (p *problem) accuracy(labels []int) float64 {
	right := 0.0
	for i, label := range labels {
		if float64(label) == p.truth[i] {
			right++
		}
	}
	return right / float64(len(labels))
}
