package gridflow

import "golang.org/x/sys/cpu"

var (
	avx512  = kernelSet{discharge512, relax512, restart512, fetch512, classify512, keepPositive512}
	kernels = fastest()
)

func fastest() *kernelSet {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasBMI2 {
		return &avx512
	}
	return &portable
}

// kernelSets returns every set that this machine can run.
func kernelSets() []*kernelSet { return []*kernelSet{&portable, kernels} }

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
func fetch512(graph *Graph, cell int)
