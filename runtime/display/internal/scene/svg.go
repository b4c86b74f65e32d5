package scene

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"image/color"
	"math"
	"strconv"
	"strings"
)

// SVG returns the scene as a file, with no background.
func (s *Scene) SVG(ink color.NRGBA) string {
	var w svgWriter
	fmt.Fprintf(&w, `<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="%.0f" height="%.0f" `+
		`viewBox="0 0 %.0[1]f %.0[2]f" font-family="%[3]s">`, math.Ceil(s.Width), math.Ceil(s.Height), fontFamily)
	s.paint(&w, Point{}, ink)
	return w.String() + "</svg>"
}

type svgWriter struct{ strings.Builder }

// short writes a length to a tenth of a pixel.
func short(x float64) string { return strconv.FormatFloat(math.Round(10*x)/10, 'f', -1, 64) }

// paintAttributes colours the fill or the stroke.
func paintAttributes(name string, c color.NRGBA) string {
	attributes := fmt.Sprintf(`%s="#%02x%02x%02x"`, name, c.R, c.G, c.B)
	if c.A < 255 {
		attributes += fmt.Sprintf(` %s-opacity="%.2f"`, name, float64(c.A)/255)
	}
	return attributes
}

func (w *svgWriter) stroke(m Stroke) {
	fmt.Fprintf(w, `<path fill="none" stroke-linejoin="round" %s stroke-width="%g"`, paintAttributes("stroke", m.Colour), m.Width)
	if m.Dashed {
		fmt.Fprintf(w, ` stroke-dasharray="%g %g"`, dashLength, gapLength)
	}
	w.WriteString(` d="`)
	for _, line := range m.Lines {
		for i, p := range line {
			switch {
			case i == 0:
				w.WriteString("M" + short(p.X) + " " + short(p.Y))
			case p.Y == line[i-1].Y:
				w.WriteString("H" + short(p.X))
			case p.X == line[i-1].X:
				w.WriteString("V" + short(p.Y))
			default:
				w.WriteString("L" + short(p.X) + " " + short(p.Y))
			}
		}
	}
	w.WriteString(`"/>`)
}

func (w *svgWriter) dots(m Dots) {
	fmt.Fprintf(w, `<g %s>`, paintAttributes("fill", m.Colour))
	for _, p := range m.Centres {
		fmt.Fprintf(w, `<circle cx="%s" cy="%s" r="%s"/>`, short(p.X), short(p.Y), short(m.Radius))
	}
	w.WriteString("</g>")
}

func rectangle(at, size Point) string {
	return fmt.Sprintf(`x="%s" y="%s" width="%s" height="%s"`, short(at.X), short(at.Y), short(size.X), short(size.Y))
}

func (w *svgWriter) box(m Box) {
	fmt.Fprintf(w, `<rect %s %s/>`, rectangle(m.At, m.Size), paintAttributes("fill", m.Colour))
}

func (w *svgWriter) text(m Text) {
	x, y := short(m.At.X), short(m.At.Y)
	fmt.Fprintf(w, `<text x="%s" y="%s" font-size="%g" %s`, x, y, m.Font.Size, paintAttributes("fill", m.Colour))
	if m.Font.Bold {
		w.WriteString(` font-weight="bold"`)
	}
	switch m.Anchor {
	case Middle:
		w.WriteString(` text-anchor="middle"`)
	case End:
		w.WriteString(` text-anchor="end"`)
	}
	if m.Upward {
		fmt.Fprintf(w, ` transform="rotate(-90 %s %s)"`, x, y)
	}
	w.WriteString(">")
	_ = xml.EscapeText(w, []byte(m.Text)) // a Builder does not fail
	w.WriteString("</text>")
}

func (w *svgWriter) bitmap(m Bitmap) {
	fmt.Fprintf(w, `<image %s preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" `+
		`xlink:href="data:image/png;base64,%s"/>`, rectangle(m.At, m.Size), base64.StdEncoding.EncodeToString(EncodePNG(m.Image)))
}
