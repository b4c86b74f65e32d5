// Package scene holds a drawing as a list of marks, and writes it as SVG, PDF or PNG, so that a figure is laid out once
// for all three. Lengths are in CSS pixels, 96 to the inch, from the top left.
package scene

import (
	"image"
	"image/color"
)

// Point is a place in a scene.
type Point struct{ X, Y float64 }

func (p Point) plus(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

// Scene is a drawing. A mark whose colour is the zero value is drawn in the ink that the writer is given.
type Scene struct {
	Width, Height float64
	marks         []Mark
}

// Mark is a Stroke, Dots, Box, Text or Bitmap.
type Mark interface {
	paint(p painter, origin Point, ink color.NRGBA)
}

// painter is one file format. The marks that it gets have their final places and colours.
type painter interface {
	stroke(Stroke)
	dots(Dots)
	box(Box)
	text(Text)
	bitmap(Bitmap)
}

// Add draws marks over those that are there.
func (s *Scene) Add(marks ...Mark) { s.marks = append(s.marks, marks...) }

// Place draws another scene with its top left corner at a point, and grows to hold it.
func (s *Scene) Place(other *Scene, at Point) {
	s.Add(placed{other, at})
	s.Width, s.Height = max(s.Width, at.X+other.Width), max(s.Height, at.Y+other.Height)
}

func (s *Scene) paint(p painter, origin Point, ink color.NRGBA) {
	for _, mark := range s.marks {
		mark.paint(p, origin, ink)
	}
}

type placed struct {
	scene *Scene
	at    Point
}

func (m placed) paint(p painter, origin Point, ink color.NRGBA) {
	m.scene.paint(p, origin.plus(m.at), ink)
}

func orInk(colour, ink color.NRGBA) color.NRGBA {
	if colour == (color.NRGBA{}) {
		return ink
	}
	return colour
}

func moved(points []Point, by Point) []Point {
	out := make([]Point, len(points))
	for i, point := range points {
		out[i] = point.plus(by)
	}
	return out
}

// The lengths of a dash, and of the gap after it.
const dashLength, gapLength = 5.0, 3.0

// Stroke is lines, each through its points in turn.
type Stroke struct {
	Lines  [][]Point
	Colour color.NRGBA
	Width  float64
	Dashed bool
}

func (m Stroke) paint(p painter, origin Point, ink color.NRGBA) {
	var lines [][]Point
	for _, line := range m.Lines {
		if len(line) > 1 {
			lines = append(lines, moved(line, origin))
		}
	}
	m.Lines, m.Colour = lines, orInk(m.Colour, ink)
	if len(lines) > 0 {
		p.stroke(m)
	}
}

// Dots is discs of one size.
type Dots struct {
	Centres []Point
	Radius  float64
	Colour  color.NRGBA
}

func (m Dots) paint(p painter, origin Point, ink color.NRGBA) {
	m.Centres, m.Colour = moved(m.Centres, origin), orInk(m.Colour, ink)
	if len(m.Centres) > 0 {
		p.dots(m)
	}
}

// Box is a filled rectangle.
type Box struct {
	At, Size Point
	Colour   color.NRGBA
}

func (m Box) paint(p painter, origin Point, ink color.NRGBA) {
	m.At, m.Colour = m.At.plus(origin), orInk(m.Colour, ink)
	p.box(m)
}

// Anchor is the share of a text's width that lies before its point.
type Anchor float64

// The anchors.
const (
	Start  Anchor = 0
	Middle Anchor = 0.5
	End    Anchor = 1
)

// Text is one line of text. Its point lies on the baseline.
type Text struct {
	At     Point
	Text   string
	Font   Font
	Anchor Anchor
	Upward bool // it reads from the bottom to the top
	Colour color.NRGBA
}

func (m Text) paint(p painter, origin Point, ink color.NRGBA) {
	m.At, m.Colour = m.At.plus(origin), orInk(m.Colour, ink)
	if m.Text != "" {
		p.text(m)
	}
}

// Bitmap is a picture, stretched to a size without smoothing.
type Bitmap struct {
	At, Size Point
	Image    image.Image
}

func (m Bitmap) paint(p painter, origin Point, _ color.NRGBA) {
	m.At = m.At.plus(origin)
	p.bitmap(m)
}
