//go:build !amd64

package gridflow

var kernels = &portable

// kernelSets returns every set that this machine can run.
func kernelSets() []*kernelSet { return []*kernelSet{&portable} }
