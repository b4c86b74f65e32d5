package sets

// SLIC, from Achanta, Shaji, Smith, Lucchi, Fua and Süsstrunk, "SLIC superpixels compared to state-of-the-art superpixel
// methods": k-means in colour and position, with each centre compared only to the sites within one grid step of it.
// Colours are used as given, scaled so that they span 100. Every superpixel is connected, and the cost is linear in the sites.

import (
	"math"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/parallel"
)

const (
	slicRounds = 6
	slicBand   = 32 // rows in one job
)

// slic sees a picture as rows along its last axis.
type slic struct {
	*Picture
	colours []float32
	steps   []float64 // of the grid of centres, by axis
	spatial float32   // what a squared distance in sites costs
	centres [][]float32
	nearest []int32
}

// Superpixels cuts a picture into about count connected regions. Greater compactness makes them more regular.
func Superpixels(p *Picture, count int, compactness float64, run Runner) *Family {
	sites := array.Size(p.Shape)
	if sites == 0 {
		return NewFamily()
	}
	s := &slic{Picture: p, nearest: make([]int32, sites)}
	present := s.scaleColours()
	s.plant(min(float64(count)*float64(sites)/float64(max(present, 1)), float64(sites)), compactness)
	rows := sites / p.Shape[len(p.Shape)-1]
	sums := make([]map[int32][]float64, (rows+slicBand-1)/slicBand)
	for range slicRounds {
		parallel.For(run.Threads, len(sums), func(_, band int) {
			run.Poll()
			sums[band] = s.assign(band*slicBand, min((band+1)*slicBand, rows))
		})
		s.move(sums)
	}
	return s.connect(sites/len(s.centres)/4, run.Poll)
}

// scaleColours fills colours, and returns the number of sites that are not missing.
func (s *slic) scaleColours() int {
	low, high, present := math.Inf(1), math.Inf(-1), 0
	for site := range s.nearest {
		if !s.has(site) {
			s.nearest[site] = -1
			continue
		}
		present++
		for _, x := range s.Colour(site) {
			if x < low {
				low = x
			}
			if x > high {
				high = x
			}
		}
	}
	scale := 0.0
	if high > low {
		scale = 100 / (high - low)
	}
	s.colours = make([]float32, len(s.Data))
	for i, x := range s.Data {
		s.colours[i] = float32((x - low) * scale)
	}
	return present
}

// plant puts about count centres on a regular grid, and gives each site to the centre of its cell.
func (s *slic) plant(count, compactness float64) {
	rank := len(s.Shape)
	cells := make([]int, rank)
	// The shortest axes are settled first, since they may be thinner than a cell.
	for left, volume := rank, float64(len(s.nearest)); left > 0; left-- {
		shortest := -1
		for axis, n := range s.Shape {
			if cells[axis] == 0 && (shortest < 0 || n < s.Shape[shortest]) {
				shortest = axis
			}
		}
		n := float64(s.Shape[shortest])
		cells[shortest] = int(min(max(math.Round(n/math.Pow(volume/count, 1/float64(left))), 1), n))
		volume, count = volume/n, count/float64(cells[shortest])
	}
	widest := 0.0
	for axis, n := range s.Shape {
		s.steps = append(s.steps, float64(n)/float64(cells[axis]))
		widest = max(widest, s.steps[axis])
	}
	s.spatial = float32(compactness * compactness / (widest * widest))
	cell := make([]int, rank)
	for c := range array.Size(cells) {
		locate(c, cells, cell)
		centre, site := make([]float32, rank, rank+s.Channels), 0
		for axis, n := range s.Shape {
			x := (float64(cell[axis])+0.5)*s.steps[axis] - 0.5
			centre[axis], site = float32(x), site*n+int(math.Round(x))
		}
		centre = append(centre, s.colours[site*s.Channels:][:s.Channels]...)
		if !s.has(site) {
			clear(centre[rank:])
		}
		s.centres = append(s.centres, centre)
	}
}

// reach returns the coordinates along an axis that are within a step of a centre.
func (s *slic) reach(centre []float32, axis int) (from, to int) {
	x := float64(centre[axis])
	return max(int(math.Ceil(x-s.steps[axis])), 0), min(int(x+s.steps[axis])+1, s.Shape[axis])
}

// assign gives each site of some rows to its nearest centre, and returns each centre's count, position and colour summed.
func (s *slic) assign(fromRow, toRow int) map[int32][]float64 {
	last := len(s.Shape) - 1
	width, place := s.Shape[last], make([]int, last+1)
	var near []int32
	for c, centre := range s.centres {
		from, to := s.reach(centre, 0)
		if rowsPerSlice := len(s.nearest) / width / max(s.Shape[0], 1); last == 0 || from*rowsPerSlice < toRow && to*rowsPerSlice > fromRow {
			near = append(near, int32(c))
		}
	}
	sums, best := map[int32][]float64{}, make([]uint64, width)
	for row := fromRow; row < toRow; row++ {
		locate(row*width, s.Shape, place)
		nearest, colours := s.nearest[row*width:][:width], s.colours[row*width*s.Channels:][:width*s.Channels]
		for x, c := range nearest {
			best[x] = math.MaxUint32<<32 | uint64(uint32(c))
		}
		for _, c := range near {
			s.offer(c, place, colours, best)
		}
		for x := range nearest {
			if nearest[x] >= 0 {
				nearest[x] = int32(best[x])
			}
		}
		s.gather(place, nearest, colours, sums)
	}
	return sums
}

// offer lowers best, which holds distance<<32 | centre for each site of a row, where centre c is nearer.
func (s *slic) offer(c int32, place []int, colours []float32, best []uint64) {
	centre, last := s.centres[c], len(place)-1
	var across float32
	for axis, x := range place[:last] {
		d := float32(x) - centre[axis]
		if math.Abs(float64(d)) > s.steps[axis] {
			return
		}
		across += float32(d * d)
	}
	from, to := s.reach(centre, last)
	middle, target, spatial := centre[last], centre[last+1:], s.spatial
	if len(target) == 3 {
		r, g, b := target[0], target[1], target[2]
		for x := from; x < to; x++ {
			colour := colours[3*x : 3*x+3]
			d, dr, dg, db := float32(x)-middle, colour[0]-r, colour[1]-g, colour[2]-b
			distance := float32(spatial*(across+float32(d*d))) + float32(dr*dr) + float32(dg*dg) + float32(db*db)
			best[x] = min(best[x], uint64(math.Float32bits(distance))<<32|uint64(c))
		}
		return
	}
	for x := from; x < to; x++ {
		d := float32(x) - middle
		distance := float32(spatial * (across + float32(d*d)))
		for channel, value := range colours[x*len(target):][:len(target)] {
			distance += float32((value - target[channel]) * (value - target[channel]))
		}
		best[x] = min(best[x], uint64(math.Float32bits(distance))<<32|uint64(c))
	}
}

// gather adds the runs of a row to the sums of their centres.
func (s *slic) gather(place []int, nearest []int32, colours []float32, sums map[int32][]float64) {
	last := len(place) - 1
	for from, to := 0, 1; from < len(nearest); from, to = to, to+1 {
		c := nearest[from]
		for to < len(nearest) && nearest[to] == c {
			to++
		}
		if c < 0 {
			continue
		}
		sum := sums[c]
		if sum == nil {
			sum = make([]float64, len(s.centres[c])+1)
			sums[c] = sum
		}
		for axis, x := range place[:last] {
			sum[axis] += float64(x * (to - from))
		}
		sum[last] += float64((from + to - 1) * (to - from) / 2)
		for channel := range s.Channels {
			var total float32
			for i := from*s.Channels + channel; i < to*s.Channels; i += s.Channels {
				total += colours[i]
			}
			sum[last+1+channel] += float64(total)
		}
		sum[len(sum)-1] += float64(to - from)
	}
}

// move takes each centre to the mean of its sites.
func (s *slic) move(bands []map[int32][]float64) {
	size := len(s.centres[0])
	totals := make([]float64, len(s.centres)*(size+1))
	for _, sums := range bands {
		for c, sum := range sums {
			for i, x := range sum {
				totals[int(c)*(size+1)+i] += x
			}
		}
	}
	for c, centre := range s.centres {
		total := totals[c*(size+1):]
		for i := 0; i < size && total[size] > 0; i++ {
			centre[i] = float32(total[i] / total[size])
		}
	}
}

// connect numbers the connected pieces, and joins each one of fewer than least sites to a neighbour met before it.
func (s *slic) connect(least int, poll func()) *Family {
	const unseen, missing = -2, -1
	piece := make([]int32, len(s.nearest))
	for site, c := range s.nearest {
		piece[site] = unseen
		if c < 0 {
			piece[site] = missing
		}
	}
	var queue []int32
	pieces := int32(0)
	for start := range piece {
		if piece[start] != unseen {
			continue
		}
		poll()
		beside := int32(missing)
		meet := func(site int) {
			if piece[site] == unseen && s.nearest[site] == s.nearest[start] {
				piece[site], queue = pieces, append(queue, int32(site))
			} else if beside < 0 && piece[site] >= 0 && piece[site] != pieces {
				beside = piece[site]
			}
		}
		queue = queue[:0]
		meet(start)
		for i := 0; i < len(queue); i++ {
			eachNeighbour(int(queue[i]), s.Shape, meet)
		}
		if len(queue) >= least || beside < 0 {
			pieces++
			continue
		}
		for _, site := range queue {
			piece[site] = beside
		}
	}
	return Group(piece, int(pieces))
}
