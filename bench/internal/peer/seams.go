package peer

import (
	"slices"

	"github.com/quench-mrf/quench/bench/internal/descent"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Panorama is aligned photographs. An edge of the 4-connected grid costs, at both its pixels, the distance between the
// colours that its two labels have there.
type Panorama struct {
	Width, Height, Photos int32
	Colours               []uint8 // by photograph, pixel and channel
	Valid                 []uint8 // by photograph and pixel
}

// Stitch is Expand for a panorama and its model, by the program
//
//	expand-gco-seams PROBLEM ANSWER
//
// Its problem has three lists: the three sizes as int32, the colours, and which pixels are valid. It gives gco the valid
// labels as sparse data costs and the seams as a function, rounded up to sixteenths, and starts from each pixel's first valid
// label. Its answer is that of expand-gco, with energies that are not rounded.
func Stitch(p *Panorama, m *mrf.Model) (descent.Curve, error) {
	return runOn(m, slices.Concat(list([]int32{p.Width, p.Height, p.Photos}), list(p.Colours), list(p.Valid)), "expand-gco-seams")
}
