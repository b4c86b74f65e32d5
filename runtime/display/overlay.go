package display

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
)

// Overlay tints and outlines the regions of a labeling on a photograph. The lowest of two labels is left dimmed.
type Overlay struct {
	Image  array.Array // [H, W] or [H, W, 3]
	Labels array.Array // [H, W]
}

// Display implements Displayer.
func (o Overlay) Display() (Bundle, error) {
	if err := cmp.Or(o.Image.Check(), o.Labels.Check()); err != nil {
		return nil, fmt.Errorf("cannot show the overlay: %w", err)
	}
	shape := o.Labels.Shape
	if len(shape) != 2 || len(o.Labels.Data) == 0 ||
		!slices.Equal(o.Image.Shape, shape) && !slices.Equal(o.Image.Shape, []int{shape[0], shape[1], 3}) {
		return nil, fmt.Errorf("an overlay needs labels [H, W] and an image [H, W] or [H, W, 3], but the labels are %s and the image is %s",
			array.FormatShape(shape), array.FormatShape(o.Image.Shape))
	}
	low, high := extent(o.Labels.Data)
	binary := !slices.ContainsFunc(o.Labels.Data, func(x float64) bool { return x != low && x != high })
	img, _ := resized(photograph(o.Image)).(*image.NRGBA)
	outline(img, o.Labels, func(pixel color.NRGBA, label float64, border bool) color.NRGBA {
		switch {
		case binary && border:
			return rgb(0xffe433)
		case binary && label == low && (low < high || low <= 0):
			return mix(pixel, rgb(0x14284b), 0.6)
		case binary:
			return pixel
		case border:
			return rgb(0xffffff)
		}
		return mix(pixel, distinct(int(label-low)), 0.45)
	})
	return pictureBundle(img, "overlay "+array.FormatShape(shape), "")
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
func (l Levels) Display() (Bundle, error) {
	if len(l.Groups) == 0 {
		return Bundle{MIMEText: "no levels to draw"}, nil
	}
	var row Row
	for level, groups := range l.Groups {
		if groups.Check() != nil || len(groups.Shape) != 2 || len(groups.Data) == 0 {
			return nil, fmt.Errorf("levels are drawn on a grid [H, W], but level %d has the shape %s", level+1, array.FormatShape(groups.Shape))
		}
		img := paint(groups, func(group float64) color.NRGBA {
			if group < 0 {
				return rgb(0x808080)
			}
			return distinct(int(group))
		})
		if img.Rect.Dx() >= 4*groups.Shape[1] {
			outline(img, groups, func(pixel color.NRGBA, _ float64, border bool) color.NRGBA {
				if border {
					return rgb(0x202020)
				}
				return pixel
			})
		}
		count := len(slices.DeleteFunc(usedLabels(groups.Data), func(group float64) bool { return group < 0 }))
		picture, err := pictureBundle(img, "grid "+array.FormatShape(groups.Shape), "")
		if err != nil {
			return nil, err
		}
		row = append(row, Panel{Caption: fmt.Sprintf("level %d: %s", level+1, plural(count, "group")), Value: picture})
	}
	return row.Display()
}
