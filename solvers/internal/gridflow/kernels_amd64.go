package gridflow

import "golang.org/x/sys/cpu"

var (
	avx2    = kernelSet{discharge256, relax256, restart256, fetch, classify, keepPositive}
	avx512  = kernelSet{discharge512, relax512, restart512, fetch, classify512, keepPositive512}
	kernels = kernelSets()[0]
)

// kernelSets returns every set that this machine can run, the fastest first.
func kernelSets() []*kernelSet {
	sets := []*kernelSet{&avx512, &avx2, &portable}
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2:
		return sets[2:]
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ:
		return sets[1:]
	}
	return sets
}

// For AVX2: the bit of each lane, in lanes as wide as labels and as amounts, and the orders that rotate eight lanes.
//
//nolint:unused // the assembly reads them
var (
	labelBits  = [lanes]uint32{1, 2, 4, 8, 16, 32, 64, 128, 1 << 8, 2 << 8, 4 << 8, 8 << 8, 16 << 8, 32 << 8, 64 << 8, 128 << 8}
	amountBits = [lanes]uint64{1, 2, 4, 8, 16, 32, 64, 128, 1 << 8, 2 << 8, 4 << 8, 8 << 8, 16 << 8, 32 << 8, 64 << 8, 128 << 8}
	rotations  = [lanes]uint32{0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7}
)

//go:noescape
func discharge256(graph *Graph, cell int) bool

//go:noescape
func relax256(graph *Graph, cell int)

//go:noescape
func restart256(labels []int32, filled, labelled []uint16)

//go:noescape
func discharge512(graph *Graph, cell int) bool

//go:noescape
func relax512(graph *Graph, cell int)

//go:noescape
func restart512(labels []int32, filled, labelled []uint16)

//go:noescape
func classify512(excess []float64, sign, limit float64, positive, filled []uint16)

//go:noescape
func keepPositive512(words []uint16, values []float64, factor float64)

//go:noescape
func fetch(graph *Graph, cell int)
