package display_test

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/display"
)

func upTo(n int) []float64 { return filled(func(i int) float64 { return float64(i) }, n).Data }

// stripes has one column for each of the labels, and is too tall for a board.
func stripes(labels ...float64) array.Array {
	return filled(func(i int) float64 { return labels[i%len(labels)] }, 640, len(labels))
}

// columnColours returns the colour in which each column of a labeling is drawn.
func columnColours(t *testing.T, l display.Labeling) (colours []color.NRGBA) {
	img, columns := embedded(t, show(t, l)), l.Values.Shape[1]
	for j := range columns {
		colours = append(colours, color.NRGBAModel.Convert(img.At(j*img.Bounds().Dx()/columns, 0)).(color.NRGBA))
	}
	return colours
}

// words returns the texts of a value's drawing, in order.
func words(t *testing.T, value any) string {
	var found []string
	for _, match := range regexp.MustCompile(`>([^<]+)</text>`).FindAllStringSubmatch(saved(t, ".svg", value), -1) {
		found = append(found, match[1])
	}
	return strings.Join(found, " ")
}

func cielab(c color.NRGBA) [3]float64 {
	linear := func(channel uint8) float64 { return math.Pow((float64(channel)/255+0.055)/1.055, 2.4) }
	r, g, b := linear(c.R), linear(c.G), linear(c.B)
	x, y, z := math.Cbrt((0.4124*r+0.3576*g+0.1805*b)/0.9505), math.Cbrt(0.2126*r+0.7152*g+0.0722*b), math.Cbrt((0.0193*r+0.1192*g+0.9505*b)/1.089)
	return [3]float64{116*y - 16, 500 * (x - y), 200 * (y - z)}
}

func TestNoTwoLabelsLookAlike(t *testing.T) {
	for count, least := range map[int]float64{12: 30, 32: 24} {
		l := display.Labeling{Values: stripes(upTo(count)...)}
		for i := range count {
			l.Names = append(l.Names, fmt.Sprint("class", i))
		}
		colours := columnColours(t, l)
		for i := range colours {
			for j := range i {
				a, b := cielab(colours[i]), cielab(colours[j])
				if apart := math.Hypot(math.Hypot(a[0]-b[0], a[1]-b[1]), a[2]-b[2]); apart < least {
					t.Errorf("labels %d and %d are only %.1f apart", i, j, apart)
				}
			}
		}
		if got := words(t, l); got != strings.Join(l.Names, " ") {
			t.Errorf("the legend of %d labels is %s", count, got)
		}
	}
}

func TestALabelHasOneColourInEveryVariable(t *testing.T) {
	for _, size := range []int{5, 1000} {
		pair := []display.Labeling{{Values: stripes(0, 3), Labels: upTo(size)}, {Values: stripes(3, 4), Labels: upTo(size)}}
		display.ShareColours(pair)
		if x, y := columnColours(t, pair[0]), columnColours(t, pair[1]); x[1] != y[0] || x[0] == y[0] || x[0] == y[1] {
			t.Errorf("of %d labels, 0 and 3 are %v, and 3 and 4 are %v", size, x, y)
		}
	}
}

func TestLabelsNamedAfterColoursHaveThem(t *testing.T) {
	c := columnColours(t, display.Labeling{Values: stripes(0, 1, 2), Names: []string{"Red", "other", "blue"}})
	if red, blue := c[0], c[2]; red.R < 200 || max(red.G, red.B) > 80 || blue.B < 200 || blue.R > 80 || c[1].B > 150 {
		t.Errorf("Red, other and blue are %v", c)
	}
}

func TestWhatADrawingSays(t *testing.T) {
	days := array.Axis{Names: []string{"mon", "tue", "wed"}}
	three := array.Array{Shape: []int{3}, Data: []float64{1, 2, 1}}
	for _, test := range []struct {
		labeling   display.Labeling
		text, says string
	}{
		{display.Labeling{Values: stripes(upTo(30)...), Labels: upTo(40)}, "x[640, 30]: 30 labels, from 0 to 29", "x 0 39"},
		{display.Labeling{Values: array.Array{Shape: []int{1, 3}, Data: []float64{7, 0, 9}}, Mask: []bool{true, false, true}, Axes: []array.Axis{{First: 1}, days}},
			"x[1..1, mon..wed] = [[mon: 7, tue: -, wed: 9]]", "mon tue wed 1 7 9 x masked"},
		{display.Labeling{Values: three, Axes: []array.Axis{{First: 1}}}, "x[1..3] = [1, 2, 1]", "x[1..3] 1 2 1"},
		{display.Labeling{Values: three, Axes: []array.Axis{days}, Labels: []float64{1, 2}, Names: []string{"cloud", "rain"}, Chain: true},
			"x = [mon: cloud, tue: rain, wed: cloud]", "mon tue wed cloud rain site x"},
		{display.Labeling{Values: three, Axes: []array.Axis{{First: 5}}, Mask: []bool{true, false, true}, Edges: [][2]int{{0, 2}}},
			"x[5..7] = [1, -, 1]", "5 7 x 1"},
	} {
		test.labeling.Name = "x"
		if text, says := show(t, test.labeling).Text(), words(t, test.labeling); text != test.text || says != test.says {
			t.Errorf("the text is %q and the drawing says %q, want %q and %q", text, says, test.text, test.says)
		}
	}
}

func TestMaskedSitesAreNoLabel(t *testing.T) {
	l := display.Labeling{Name: "x", Values: stripes(0, 1, 0), Mask: make([]bool, 640*3)}
	for site := range l.Mask {
		l.Mask[site] = site%3 != 2
	}
	b := show(t, l)
	if want := "x[640, 3]: 0 at 640 sites, 1 at 640 sites, 640 sites masked"; b.Text() != want {
		t.Errorf("the text is %s", b.Text())
	}
	if img := embedded(t, b); opaque(img, 2, 0) || !opaque(img, 0, 0) {
		t.Error("the masked column is painted, or its neighbour is not")
	}
}

func opaque(img image.Image, x, y int) bool {
	_, _, _, alpha := img.At(x, y).RGBA()
	return alpha == 0xffff
}

func TestEveryVariableIsShown(t *testing.T) {
	var s display.Summary
	for i := range 30 {
		s.Labelings = append(s.Labelings, display.Labeling{Name: fmt.Sprint("v", i), Values: array.New(2, 2)})
	}
	if page := show(t, s).HTML(); strings.Count(page, "image/svg") != 30 || !strings.Contains(page, "v29") {
		t.Errorf("the page has %d pictures", strings.Count(page, "image/svg"))
	}
}
