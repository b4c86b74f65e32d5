package display

// What can be drawn is laid out once, as a tree of parts. A front end gets the tree as HTML, which wraps to its page.
// Write, and the picture that every bundle carries for nbconvert's PDF, get it as one scene.

import (
	"encoding/base64"
	"fmt"
	"image"
	"strings"
	"sync"

	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

// view is a value that has been checked and laid out. Its pictures are not yet drawn, so its text is cheap.
type view struct {
	text string
	part part // nil where there is only the text
}

// viewer is a Displayer of this package that has a layout.
type viewer interface {
	view() (view, error)
}

// part is a picture, a table, a line of text, or an arrangement of them.
type part interface {
	html() string
	// draw wraps text and rows at a width. A picture or a table may be wider.
	draw(width float64) *scene.Scene
	content() content
}

// content says what the richest thing in a part is.
type content int

const (
	onlyText content = iota
	someDrawing
	somePhotograph
)

const (
	pageWidth = 860.0 // where the picture of a bundle wraps
	gutter    = 16.0  // between parts that stand side by side
	leading   = 4.0   // between parts that stand one above another
)

// show is the Display method of a viewer.
func show(value viewer) (Bundle, error) {
	v, err := value.view()
	if err != nil {
		return nil, err
	}
	return v.bundle(), nil
}

func (v view) bundle() Bundle {
	if v.part == nil {
		return Bundle{MIMEText: v.text}
	}
	if picture, ok := v.part.(*bitmap); ok {
		kind, data := picture.encoded()
		return Bundle{MIMEText: v.text, kind: data}
	}
	b := Bundle{MIMEText: v.text, MIMEHTML: v.part.html()}
	switch v.part.content() {
	case someDrawing:
		const zoom = 1.5 // enough for print; each solve pays for it
		b[MIMEPNG] = base64.StdEncoding.EncodeToString(scene.EncodeDrawing(v.part.draw(pageWidth).Raster(zoom, paperInk)))
	case somePhotograph:
		const quality = 70 // a second copy as PNG would double the size of a notebook
		b[MIMEJPEG] = base64.StdEncoding.EncodeToString(scene.EncodeJPEG(v.part.draw(pageWidth).Raster(1, paperInk), quality))
	}
	return b
}

// body returns the view's part, or its text as one.
func (v view) body() part {
	if v.part == nil {
		return printout(v.text)
	}
	return v.part
}

func richest(parts []part) (most content) {
	for _, p := range parts {
		most = max(most, p.content())
	}
	return most
}

// stack is parts one above another.
type stack []part

func (s stack) content() content { return richest(s) }

func (s stack) html() string {
	var b strings.Builder
	for _, p := range s {
		b.WriteString(p.html())
	}
	return b.String()
}

func (s stack) draw(width float64) *scene.Scene { return drawStacked(s, width, leading) }

func drawStacked(parts []part, width, gap float64) *scene.Scene {
	drawn, top := &scene.Scene{}, 0.0
	for _, p := range parts {
		drawn.Place(p.draw(width), scene.Point{Y: top})
		top = drawn.Height + gap
	}
	return drawn
}

// flow is parts from left to right, wrapping where the page ends.
type flow []part

func (f flow) content() content { return richest(f) }

func (f flow) html() string {
	var b strings.Builder
	for _, p := range f {
		b.WriteString(`<div style="display:inline-block;vertical-align:top;max-width:100%;margin:6px 16px 6px 0">` + p.html() + "</div>")
	}
	return "<div>" + b.String() + "</div>"
}

func (f flow) draw(width float64) *scene.Scene {
	drawn := &scene.Scene{}
	var at scene.Point
	for _, p := range f {
		item := p.draw(width)
		if at.X > 0 && at.X+item.Width > width {
			at = scene.Point{Y: drawn.Height + gutter}
		}
		drawn.Place(item, at)
		at.X += item.Width + gutter
	}
	return drawn
}

// wrapping is a part that wraps at the page's width even in a figure that has none.
type wrapping struct{ part }

func (w wrapping) draw(width float64) *scene.Scene { return w.part.draw(min(width, pageWidth)) }

// column is parts one above another, with room between them.
type column []part

func (c column) content() content { return richest(c) }

func (c column) html() string {
	var b strings.Builder
	for _, p := range c {
		b.WriteString(`<div style="margin:6px 0">` + p.html() + "</div>")
	}
	return b.String()
}

func (c column) draw(width float64) *scene.Scene { return drawStacked(c, width, gutter) }

// bitmap is a picture that is made of pixels.
type bitmap struct {
	alt   string
	kind  content
	image func() image.Image // never empty
	lossy bool               // it is opaque, and no reader needs its exact pixels
}

func newBitmap(alt string, kind content, paint func() image.Image) *bitmap {
	return &bitmap{alt: alt, kind: kind, image: sync.OnceValue(paint)}
}

func (b *bitmap) content() content { return b.kind }

func (b *bitmap) encoded() (mimeType, base64Data string) {
	const quality = 85
	if b.lossy {
		return MIMEJPEG, base64.StdEncoding.EncodeToString(scene.EncodeJPEG(b.image(), quality))
	}
	return MIMEPNG, base64.StdEncoding.EncodeToString(scene.EncodePNG(b.image()))
}

func (b *bitmap) html() string {
	mimeType, data := b.encoded()
	return imageTag(mimeType, data, b.alt)
}

func (b *bitmap) draw(float64) *scene.Scene {
	size := sizeOf(b.image())
	drawn := &scene.Scene{Width: size.X, Height: size.Y}
	drawn.Add(scene.Bitmap{Size: size, Image: b.image()})
	return drawn
}

func sizeOf(img image.Image) scene.Point {
	return scene.Point{X: float64(img.Bounds().Dx()), Y: float64(img.Bounds().Dy())}
}

// drawing is a picture that is made of lines and text.
type drawing struct {
	alt   string
	scene func() *scene.Scene
}

func newDrawing(alt string, draw func() *scene.Scene) drawing {
	return drawing{alt, sync.OnceValue(draw)}
}

func (drawing) content() content { return someDrawing }

func (d drawing) html() string {
	return imageTag(MIMESVG, base64.StdEncoding.EncodeToString([]byte(d.scene().SVG(screenInk))), d.alt)
}

func (d drawing) draw(float64) *scene.Scene { return d.scene() }

// explained is a picture over its legend, which wraps at the picture's width.
type explained struct {
	picture part
	legend  []phrase
}

func (e explained) content() content { return e.picture.content() }

func (e explained) legendWidth() float64 {
	const narrowest = 240
	return max(e.picture.draw(0).Width, narrowest)
}

func (e explained) html() string {
	return fmt.Sprintf(`%s<div style="max-width:%.0fpx">%s</div>`, e.picture.html(), e.legendWidth(), note(e.legend...).html())
}

func (e explained) draw(float64) *scene.Scene {
	return stack{e.picture, note(e.legend...)}.draw(e.legendWidth())
}

// foreign is the bundle of a Displayer that has no layout. It is drawn as its picture, if it has one, or else as its text.
type foreign Bundle

func (f foreign) html() string { return Bundle(f).HTML() }

func (f foreign) content() content {
	switch {
	case f[MIMEJPEG] != "":
		return somePhotograph
	case f[MIMEPNG] != "":
		return someDrawing
	}
	return onlyText
}

func (f foreign) draw(width float64) *scene.Scene {
	for _, kind := range []string{MIMEPNG, MIMEJPEG} {
		img, _, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(f[kind])))
		if err == nil && !img.Bounds().Empty() {
			return newBitmap("", f.content(), func() image.Image { return img }).draw(width)
		}
	}
	return printout(f[MIMEText]).draw(width)
}
