package scene

import (
	"bytes"
	"image"
	"image/color"
	"io"
	"strconv"
	"time"

	"codeberg.org/go-pdf/fpdf"
)

const pointsPerPixel = 72.0 / 96

// WritePDF writes the scene as one page of its own size, with its fonts embedded and no background.
// The same scene gives the same bytes.
func (s *Scene) WritePDF(w io.Writer, ink color.NRGBA) error {
	size := fpdf.SizeType{Wd: max(s.Width, 1) * pointsPerPixel, Ht: max(s.Height, 1) * pointsPerPixel}
	page := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size})
	page.SetCatalogSort(true)
	page.SetCreationDate(time.Unix(0, 0).UTC())
	page.SetModificationDate(time.Unix(0, 0).UTC())
	page.SetAutoPageBreak(false, 0)
	page.AddPage()
	page.SetLineJoinStyle("round")
	page.TransformBegin()
	page.TransformScale(100*pointsPerPixel, 100*pointsPerPixel, 0, 0)
	s.paint(&pdfWriter{page: page, opacity: 255, bitmapWidths: map[int]bool{}}, Point{}, ink)
	page.TransformEnd()
	return page.Output(w)
}

type pdfWriter struct {
	page         *fpdf.Fpdf
	opacity      uint8
	bitmapWidths map[int]bool
}

func (w *pdfWriter) use(c color.NRGBA) {
	w.page.SetDrawColor(int(c.R), int(c.G), int(c.B))
	w.page.SetFillColor(int(c.R), int(c.G), int(c.B))
	w.page.SetTextColor(int(c.R), int(c.G), int(c.B))
	if c.A != w.opacity {
		w.opacity = c.A
		w.page.SetAlpha(float64(c.A)/255, "Normal")
	}
}

func (w *pdfWriter) stroke(m Stroke) {
	w.use(m.Colour)
	w.page.SetLineWidth(m.Width)
	var dashes []float64
	if m.Dashed {
		dashes = []float64{dashLength, gapLength}
	}
	w.page.SetDashPattern(dashes, 0)
	for _, line := range m.Lines {
		w.page.MoveTo(line[0].X, line[0].Y)
		for _, p := range line[1:] {
			w.page.LineTo(p.X, p.Y)
		}
	}
	w.page.DrawPath("D")
}

func (w *pdfWriter) dots(m Dots) {
	w.use(m.Colour)
	for _, p := range m.Centres {
		w.page.Circle(p.X, p.Y, m.Radius, "F")
	}
}

func (w *pdfWriter) box(m Box) {
	w.use(m.Colour)
	w.page.Rect(m.At.X, m.At.Y, m.Size.X, m.Size.Y, "F")
}

func (w *pdfWriter) text(m Text) {
	w.use(m.Colour)
	if m.Upward {
		w.page.TransformBegin()
		w.page.TransformRotate(90, m.At.X, m.At.Y)
		defer w.page.TransformEnd()
	}
	pen := m.At.X - float64(m.Anchor)*m.Font.Width(m.Text)
	for rest := m.Font.glyphs(m.Text); len(rest) > 0; {
		face, start := rest[0].face, pen
		var run []rune // of one typeface
		for len(rest) > 0 && rest[0].face == face {
			run = append(run, rest[0].character)
			pen += rest[0].width
			rest = rest[1:]
		}
		w.page.AddUTF8FontFromBytes(face.name, "", face.file) // it does nothing the second time
		w.page.SetFont(face.name, "", m.Font.Size)
		w.page.Text(start, m.At.Y, string(run))
	}
}

// bitmap gives each picture a width of its own, and clips off what that adds. The PDF library orders pictures by their
// widths, and those of one width at random, so one figure would give different files.
func (w *pdfWriter) bitmap(m Bitmap) {
	w.use(color.NRGBA{A: 255})
	own := m.Image.Bounds().Dx()
	width := own
	for w.bitmapWidths[width] {
		width++
	}
	w.bitmapWidths[width] = true
	if width > own {
		m.Image = widened{m.Image, width}
		w.page.ClipRect(m.At.X, m.At.Y, m.Size.X, m.Size.Y, false)
		defer w.page.ClipEnd()
		m.Size.X *= float64(width) / float64(own)
	}
	name, options := strconv.Itoa(width), fpdf.ImageOptions{ImageType: "PNG"}
	w.page.RegisterImageOptionsReader(name, options, bytes.NewReader(EncodePNG(m.Image)))
	w.page.ImageOptions(name, m.At.X, m.At.Y, m.Size.X, m.Size.Y, false, options, 0, "")
}

// widened is a picture whose last column is repeated up to a width.
type widened struct {
	image.Image
	width int
}

func (w widened) Bounds() image.Rectangle {
	bounds := w.Image.Bounds()
	bounds.Max.X = bounds.Min.X + w.width
	return bounds
}

func (w widened) At(x, y int) color.Color { return w.Image.At(min(x, w.Image.Bounds().Max.X-1), y) }
