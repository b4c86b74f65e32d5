package display

// Vector labels. Two components are a flow picture, in which the hue is the direction and the saturation the length. As
// in a site, the first component runs down the rows and the second along them. Other vectors are shown component by
// component, unless they are few enough to write out.

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

// VectorName writes a vector label as a model does.
func VectorName(vector []float64) string {
	words := make([]string, len(vector))
	for k, x := range vector {
		words[k] = Number(x)
	}
	return "[" + strings.Join(words, ", ") + "]"
}

func (l Labeling) width() int { return l.Values.Shape[len(l.Values.Shape)-1] }

func (l Labeling) sites() []int { return l.Values.Shape[:len(l.Values.Shape)-1] }

func (l Labeling) vector(site int) []float64 { return l.Values.Data[site*l.width():][:l.width()] }

func (l Labeling) checkVectors() error {
	if len(l.Values.Shape) == 0 || l.width() == 0 || slices.ContainsFunc(l.Vectors, func(v []float64) bool { return len(v) != l.width() }) {
		return errors.New("the last axis of its values must be the components of its vectors")
	}
	if err := l.Values.Check(); err != nil {
		return err
	}
	return l.component(0).check()
}

func (l Labeling) vectorView() (view, error) {
	if err := l.checkVectors(); err != nil {
		return view{}, fmt.Errorf("cannot show the labeling %s: %w", l.Name, err)
	}
	sites := l.sites()
	if array.Size(sites) <= fewValues {
		return l.byPosition().view()
	}
	text := l.vectorText()
	if l.width() == 2 && (len(sites) == 2 || len(sites) == 3) {
		radius, plain := l.flowRadius(), l.component(0)
		plain.Name = l.Name
		picture := newBitmap(text, someDrawing, func() image.Image { return paint(sites, l.flowColour(radius)) })
		wheel := newDrawing("the colour of each vector", func() *scene.Scene { return drawWheel(radius) })
		return view{text, flow{plain.explain(picture, plain.axesNote()), wheel}}, nil
	}
	var row flow
	for k := range l.width() {
		v, err := l.component(k).view()
		if err != nil {
			return view{}, err
		}
		row = append(row, v.body())
	}
	return view{text, row}, nil
}

// byPosition returns the labeling with a name for each vector in use.
func (l Labeling) byPosition() Labeling {
	named := l
	named.Values, named.Vectors, named.Labels, named.Names = array.New(l.sites()...), nil, nil, nil
	for site := range named.Values.Data {
		name := VectorName(l.vector(site))
		if !slices.Contains(named.Names, name) {
			named.Names = append(named.Names, name)
		}
		named.Values.Data[site] = float64(slices.Index(named.Names, name))
	}
	return named
}

// component returns one component of every site as a labeling of its own.
func (l Labeling) component(k int) Labeling {
	one := l
	one.Name = fmt.Sprintf("%s[%s%d]", l.Name, strings.Repeat(":, ", len(l.sites())), k)
	one.Values, one.Vectors, one.Labels, one.Names = array.New(l.sites()...), nil, nil, nil
	for site := range one.Values.Data {
		one.Values.Data[site] = l.vector(site)[k]
	}
	for _, vector := range l.Vectors {
		one.Labels = append(one.Labels, vector[k])
	}
	one.Labels = distinctValues(one.Labels, nil)
	return one
}

// vectorText gives the range of each component.
func (l Labeling) vectorText() string {
	ranges := make([]string, l.width())
	for k := range ranges {
		low, high := extent(l.component(k).used())
		ranges[k] = Number(low) + ".." + Number(high)
	}
	plain := l.component(0)
	plain.Name = l.Name
	return plain.declaration() + ": vectors in [" + strings.Join(ranges, ", ") + "]"
}

// flowRadius returns the length that has the full colour: the largest component in the set, so that results can be
// compared, unless the vectors in use would then all look white.
func (l Labeling) flowRadius() float64 {
	inSet, inUse := 1.0, 1.0
	for _, vector := range l.Vectors {
		inSet = max(inSet, math.Abs(vector[0]), math.Abs(vector[1]))
	}
	for i, x := range l.Values.Data {
		if l.exists(i/2) && finite(x) {
			inUse = max(inUse, math.Abs(x))
		}
	}
	if inUse < inSet/3 {
		return inUse
	}
	return max(inSet, inUse)
}

func (l Labeling) flowColour(radius float64) func(site int) color.NRGBA {
	return func(site int) color.NRGBA {
		if !l.exists(site) {
			return color.NRGBA{}
		}
		return wheelColour(l.vector(site)[0]/radius, l.vector(site)[1]/radius)
	}
}

// FlowColours returns the flow picture of vector labels with two components, with red, green and blue in their place.
// A masked site is black.
func (l Labeling) FlowColours() array.Array {
	colours, colourOf := array.New(append(slices.Clone(l.sites()), 3)...), l.flowColour(l.flowRadius())
	for site := range array.Size(l.sites()) {
		c := colourOf(site)
		copy(colours.Data[3*site:], []float64{float64(c.R), float64(c.G), float64(c.B)})
	}
	return colours
}

// wheelColour is white at rest and pure at length 1, beyond which it darkens. Right is red, and down is yellow.
func wheelColour(down, right float64) color.NRGBA {
	length := math.Hypot(down, right)
	if !finite(length) {
		return rgb(0x000000)
	}
	hues := [...]uint32{0xff0000, 0xff7400, 0xffe500, 0x20e000, 0x00d0ff, 0x0040ff, 0x5800ff, 0xe000ff}
	turn := math.Mod(math.Atan2(down, right)/(2*math.Pi)+1, 1) * float64(len(hues))
	hue := mix(rgb(hues[int(turn)%len(hues)]), rgb(hues[(int(turn)+1)%len(hues)]), turn-math.Floor(turn))
	if length > 1 {
		return mix(hue, rgb(0x000000), min(length-1, 0.5))
	}
	return mix(rgb(0xffffff), hue, length)
}

// drawWheel is the legend: each vector's colour, at the place that it points to from the middle.
func drawWheel(radius float64) *scene.Scene {
	const side, gap, toBaseline = 81, 4.0, 4.0
	colours := framed(side, side, func(x, y int) color.NRGBA {
		return wheelColour(float64(2*y)/(side-1)-1, float64(2*x)/(side-1)-1)
	})
	left, right := VectorName([]float64{0, -radius}), VectorName([]float64{0, radius})
	corner := scene.Point{X: math.Ceil(boardFont.Width(left)) + gap, Y: lineHeight}
	middle := scene.Point{X: corner.X + side/2, Y: corner.Y + side/2 + toBaseline}
	wheel := &scene.Scene{Width: 2*corner.X + side, Height: 2*corner.Y + side}
	wheel.Add(
		scene.Bitmap{At: corner, Size: scene.Point{X: side, Y: side}, Image: colours},
		scene.Text{At: scene.Point{X: middle.X, Y: corner.Y - gap}, Text: VectorName([]float64{-radius, 0}), Font: boardFont, Anchor: scene.Middle},
		scene.Text{At: scene.Point{X: middle.X, Y: wheel.Height - gap}, Text: VectorName([]float64{radius, 0}), Font: boardFont, Anchor: scene.Middle},
		scene.Text{At: scene.Point{X: corner.X - gap, Y: middle.Y}, Text: left, Font: boardFont, Anchor: scene.End},
		scene.Text{At: scene.Point{X: corner.X + side + gap, Y: middle.Y}, Text: right, Font: boardFont},
	)
	return wheel
}
