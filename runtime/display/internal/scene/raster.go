package scene

import (
	"bytes"
	"image"
	"image/color"
	"math"

	"golang.org/x/image/draw"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// maxPixels bounds the memory of a picture, to 128 MB.
const maxPixels = 1 << 25

// Raster draws the scene on white, with zoom pixels for each of its own, or fewer if it is very large.
func (s *Scene) Raster(zoom float64, ink color.NRGBA) *image.RGBA {
	width, height := max(s.Width, 1), max(s.Height, 1)
	zoom = min(zoom, math.Sqrt(maxPixels/width/height))
	bounds := image.Rect(0, 0, int(math.Ceil(zoom*width)), int(math.Ceil(zoom*height)))
	white := bytes.Repeat([]byte{255}, 4*bounds.Dx()*bounds.Dy())
	r := &rasterizer{zoom: zoom, img: &image.RGBA{Pix: white, Stride: 4 * bounds.Dx(), Rect: bounds}}
	s.paint(r, Point{}, ink)
	return r.img
}

// rasterizer turns every mark but a bitmap into polygons. Where two of one mark overlap they must turn the same way,
// or they would cancel.
type rasterizer struct {
	img    *image.RGBA
	zoom   float64
	filler vector.Rasterizer
	glyphs sfnt.Buffer
}

// fill costs the area of the polygons' bounding box.
func (r *rasterizer) fill(colour color.NRGBA, polygons ...[]Point) {
	var box image.Rectangle
	for _, polygon := range polygons {
		for _, p := range polygon {
			x, y := int(math.Floor(p.X*r.zoom)), int(math.Floor(p.Y*r.zoom))
			box = box.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	box = box.Intersect(r.img.Rect)
	if box.Empty() {
		return
	}
	r.filler.Reset(box.Dx(), box.Dy())
	for _, polygon := range polygons {
		for i, p := range polygon {
			x, y := float32(p.X*r.zoom-float64(box.Min.X)), float32(p.Y*r.zoom-float64(box.Min.Y))
			if i == 0 {
				r.filler.MoveTo(x, y)
			} else {
				r.filler.LineTo(x, y)
			}
		}
		r.filler.ClosePath()
	}
	r.filler.Draw(r.img, box, image.NewUniform(colour), image.Point{})
}

func disc(centre Point, radius float64) []Point {
	polygon := make([]Point, 8+4*int(radius))
	for i := range polygon {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(polygon)))
		polygon[i] = centre.plus(Point{radius * cos, radius * sin})
	}
	return polygon
}

func between(a, b Point, t float64) Point { return Point{a.X + t*(b.X-a.X), a.Y + t*(b.Y-a.Y)} }

func distance(a, b Point) float64 { return math.Hypot(b.X-a.X, b.Y-a.Y) }

// band is the straight line from a to b, which differ.
func band(a, b Point, width float64) []Point {
	scale := width / 2 / distance(a, b)
	left, right := Point{(b.Y - a.Y) * scale, (a.X - b.X) * scale}, Point{(a.Y - b.Y) * scale, (b.X - a.X) * scale}
	return []Point{a.plus(left), b.plus(left), b.plus(right), a.plus(right)}
}

func (r *rasterizer) stroke(m Stroke) {
	for _, line := range m.Lines {
		var polygons [][]Point
		travelled := 0.0
		for i, to := range line[1:] {
			from := line[i]
			length := distance(from, to)
			switch {
			case length == 0:
			case m.Dashed:
				polygons = append(polygons, dashes(from, to, travelled, m.Width)...)
			case i == 0:
				polygons = append(polygons, band(from, to, m.Width))
			default:
				polygons = append(polygons, disc(from, m.Width/2), band(from, to, m.Width))
			}
			travelled += length
		}
		r.fill(m.Colour, polygons...)
	}
}

// dashes returns those of one straight piece of a line, which starts when the line has travelled some way.
func dashes(from, to Point, travelled, width float64) (polygons [][]Point) {
	const period, shortest = dashLength + gapLength, 1e-6
	length := distance(from, to)
	for start := -math.Mod(travelled, period); start < length; start += period {
		first, last := max(start, 0), min(start+dashLength, length)
		if last-first > shortest {
			polygons = append(polygons, band(between(from, to, first/length), between(from, to, last/length), width))
		}
	}
	return polygons
}

func (r *rasterizer) dots(m Dots) {
	for _, centre := range m.Centres {
		r.fill(m.Colour, disc(centre, m.Radius))
	}
}

// pixels rounds a rectangle, so that neighbours meet without a seam.
func (r *rasterizer) pixels(at, size Point) image.Rectangle {
	round := func(x float64) int { return int(math.Round(x * r.zoom)) }
	return image.Rect(round(at.X), round(at.Y), round(at.X+size.X), round(at.Y+size.Y))
}

func (r *rasterizer) box(m Box) {
	draw.Draw(r.img, r.pixels(m.At, m.Size), image.NewUniform(m.Colour), image.Point{}, draw.Over)
}

func (r *rasterizer) bitmap(m Bitmap) {
	draw.NearestNeighbor.Scale(r.img, r.pixels(m.At, m.Size), m.Image, m.Image.Bounds(), draw.Over, nil)
}

func (r *rasterizer) text(m Text) {
	pen := -float64(m.Anchor) * m.Font.Width(m.Text)
	place := func(p fixed.Point26_6) Point {
		along, down := pen+m.Font.length(p.X), m.Font.length(p.Y)
		if m.Upward {
			return m.At.plus(Point{down, -along})
		}
		return m.At.plus(Point{along, down})
	}
	var polygons [][]Point
	for _, g := range m.Font.glyphs(m.Text) {
		segments, _ := g.face.parsed.LoadGlyph(&r.glyphs, g.index, fixed.I(em), nil) // the font is built in, and has the glyph
		polygons = append(polygons, outlines(segments, place)...)
		pen += g.width
	}
	r.fill(m.Colour, polygons...)
}

// outlines flattens a TrueType glyph, whose curves are all quadratic.
func outlines(segments sfnt.Segments, place func(fixed.Point26_6) Point) (polygons [][]Point) {
	const piecesOfACurve = 4
	for _, segment := range segments {
		if segment.Op == sfnt.SegmentOpMoveTo {
			polygons = append(polygons, nil)
		}
		polygon := &polygons[len(polygons)-1]
		if segment.Op != sfnt.SegmentOpQuadTo {
			*polygon = append(*polygon, place(segment.Args[0]))
			continue
		}
		start, control, end := (*polygon)[len(*polygon)-1], place(segment.Args[0]), place(segment.Args[1])
		for i := range piecesOfACurve {
			t := float64(i+1) / piecesOfACurve
			*polygon = append(*polygon, between(between(start, control, t), between(control, end, t), t))
		}
	}
	return polygons
}
