//go:build !amd64 || purego

package rows

func gather(dst, base []float32, s *Sparse, src []float32, stride int) {
	portableGather(dst, base, s, src, stride)
}

func scatter(dst []float32, s *Sparse, src []float32, stride int) {
	portableScatter(dst, s, src, stride)
}

func softmin(dst, costs []float32, labels []int32, stride int, slope float32) {
	portableSoftmin(dst, costs, labels, stride, slope)
}
