package display

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

// Overlay tints and outlines the regions of a labeling on a photograph. The lowest of two labels is left dimmed,
// and a pixel whose label is NaN is left as it is.
type Overlay struct {
	Image  array.Array // [H, W] or [H, W, 3]
	Labels array.Array // [H, W]
}

// Display implements Displayer.
func (o Overlay) Display() (Bundle, error) { return show(o) }

func (o Overlay) view() (view, error) {
	if err := cmp.Or(o.Image.Check(), o.Labels.Check()); err != nil {
		return view{}, fmt.Errorf("cannot show the overlay: %w", err)
	}
	shape := o.Labels.Shape
	if len(shape) != 2 || len(o.Labels.Data) == 0 ||
		!slices.Equal(o.Image.Shape, shape) && !slices.Equal(o.Image.Shape, []int{shape[0], shape[1], 3}) {
		return view{}, fmt.Errorf("an overlay needs labels [H, W] and an image [H, W] or [H, W, 3], but the labels are %s and the image is %s",
			array.FormatShape(shape), array.FormatShape(o.Image.Shape))
	}
	text := "overlay " + array.FormatShape(shape)
	picture := newBitmap(text, somePhotograph, o.paint)
	picture.lossy = true
	return view{text, picture}, nil
}

func (o Overlay) paint() image.Image {
	low, high := extent(o.Labels.Data)
	binary := !slices.ContainsFunc(o.Labels.Data, func(x float64) bool { return finite(x) && x != low && x != high })
	img := scene.NRGBA(resized(photograph(o.Image)))
	outline(img, o.Labels, func(pixel color.NRGBA, label float64, border bool) color.NRGBA {
		switch {
		case !finite(label):
			return pixel
		case binary && border:
			return rgb(0xffe433)
		case binary && label == low && (low < high || low <= 0):
			return mix(pixel, rgb(0x14284b), 0.6)
		case binary:
			return pixel
		case border:
			return rgb(0xffffff)
		}
		return mix(pixel, distinct(int(label-min(low, 0))), 0.45)
	})
	return img
}

// outline recolours each pixel from the region that it lies in, and from whether another starts to its right or below.
func outline(img *image.NRGBA, regions array.Array, recolour func(pixel color.NRGBA, region float64, border bool) color.NRGBA) {
	size := img.Rect.Size()
	h, w := regions.Shape[0], regions.Shape[1]
	at := func(x, y int) float64 {
		return regions.Data[min(y, size.Y-1)*h/size.Y*w+min(x, size.X-1)*w/size.X]
	}
	for y := range size.Y {
		for x := range size.X {
			region := at(x, y)
			img.SetNRGBA(x, y, recolour(img.NRGBAAt(x, y), region, region != at(x+1, y) || region != at(x, y+1)))
		}
	}
}

// Levels draws the groups of each level of a V-cycle, finest first.
type Levels struct {
	Groups []array.Array // for each level, [H, W]: the group that each site of the original grid belongs to, or -1, drawn grey
}

// Display implements Displayer.
func (l Levels) Display() (Bundle, error) { return show(l) }

func (l Levels) view() (view, error) {
	if len(l.Groups) == 0 {
		return view{text: "no levels to draw"}, nil
	}
	var texts []string
	var row flow
	for level, groups := range l.Groups {
		if groups.Check() != nil || len(groups.Shape) != 2 || len(groups.Data) == 0 {
			return view{}, fmt.Errorf("levels are drawn on a grid [H, W], but level %d has the shape %s", level+1, array.FormatShape(groups.Shape))
		}
		count := len(slices.DeleteFunc(distinctValues(groups.Data, nil), func(group float64) bool { return group < 0 }))
		caption, alt := fmt.Sprintf("level %d: %s", level+1, plural(count, "group")), "grid "+array.FormatShape(groups.Shape)
		texts = append(texts, caption+": "+alt)
		row = append(row, stack{heading(caption), newBitmap(alt, someDrawing, func() image.Image { return paintGroups(groups) })})
	}
	return view{strings.Join(texts, "\n"), row}, nil
}

func paintGroups(groups array.Array) image.Image {
	img := paint(groups.Shape, func(site int) color.NRGBA {
		if groups.Data[site] < 0 {
			return rgb(0x808080)
		}
		const colours = 251 // a prime, and few enough for an indexed picture
		return distinct(int(groups.Data[site]) % colours)
	})
	if img.Rect.Dx() >= 4*groups.Shape[1] {
		outline(img, groups, func(pixel color.NRGBA, _ float64, border bool) color.NRGBA {
			if border {
				return rgb(0x202020)
			}
			return pixel
		})
	}
	return img
}
