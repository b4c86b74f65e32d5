package display

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// Style says how a series is drawn.
type Style int

// The styles.
const (
	Line    Style = iota // points joined by straight lines
	Step                 // each value held until the next
	Scatter              // points alone
)

// Series is one curve or cloud of a plot. Points that the axes cannot hold, such as NaN, are left out.
type Series struct {
	Name   string
	X, Y   []float64 // a nil X counts 0, 1, ...
	Style  Style
	Dashed bool
}

// Plot draws series on shared axes.
type Plot struct {
	Title, XLabel, YLabel string
	LogX, LogY            bool
	Series                []Series
	Width, Height         int // in pixels, without the legend; 0 gives the usual size
}

const (
	charWidth  = 7.0 // at the font size of svgOpen, on the generous side
	lineHeight = 17.0
)

func svgOpen(width, height float64) string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f" `+
		`font-family="sans-serif" font-size="12" fill="%[3]s">`, width, height, ink)
}

func textWidth(text string) float64 { return charWidth * float64(utf8.RuneCountInString(text)) }

// Display implements Displayer.
func (p Plot) Display() (Bundle, error) {
	series := make([]Series, len(p.Series))
	var xs, ys []float64
	lines := []string{"plot: " + cmp.Or(p.Title, cmp.Or(p.YLabel, "y")+" against "+cmp.Or(p.XLabel, "x"))}
	for i, s := range p.Series {
		name := cmp.Or(s.Name, fmt.Sprint("series ", i+1))
		if s.X != nil && len(s.X) != len(s.Y) {
			return nil, fmt.Errorf("cannot plot %s: it has %d values of x but %d of y", name, len(s.X), len(s.Y))
		}
		series[i] = p.visible(s)
		xs, ys = append(xs, series[i].X...), append(ys, series[i].Y...)
		low, high := extent(series[i].Y)
		lines = append(lines, fmt.Sprintf("  %s: %s, from %s to %s", name, plural(len(series[i].Y), "point"), rounded(low, 6), rounded(high, 6)))
	}
	p.Series = series
	b := Bundle{MIMEText: strings.Join(lines, "\n"), MIMESVG: p.svg(newAxis(xs, p.LogX), newAxis(ys, p.LogY))}
	b[MIMEHTML] = b.HTML() // JupyterLab hides SVG outputs until a notebook is trusted
	return b, nil
}

// visible keeps the points that the axes can hold.
func (p Plot) visible(s Series) Series {
	kept := s
	kept.X, kept.Y = nil, nil
	for i, y := range s.Y {
		x := float64(i)
		if s.X != nil {
			x = s.X[i]
		}
		if drawable(x, p.LogX) && drawable(y, p.LogY) {
			kept.X, kept.Y = append(kept.X, x), append(kept.Y, y)
		}
	}
	return kept
}

type canvas struct{ strings.Builder }

func (c *canvas) text(x, y float64, attributes, text string) {
	if text != "" {
		fmt.Fprintf(c, `<text x="%.1f" y="%.1f" %s>`, x, y, attributes)
		_ = xml.EscapeText(c, []byte(text)) // a Builder does not fail
		c.WriteString("</text>")
	}
}

func (p Plot) svg(x, y axis) string {
	const centred = `text-anchor="middle"`
	width, height := float64(max(cmp.Or(p.Width, 520), 200)), float64(max(cmp.Or(p.Height, 300), 120))
	x.from, x.to, y.from, y.to = 30, width-16, height-40, 8
	if p.Title != "" {
		y.to = 28
	}
	for _, tick := range y.ticks() {
		x.from = max(x.from, 28+textWidth(tickLabel(tick)))
	}
	var c canvas
	grid := func(path string, args ...any) {
		fmt.Fprintf(&c, `<path d="%s" stroke="%s" stroke-opacity="0.22"/>`, fmt.Sprintf(path, args...), ink)
	}
	free := 0.0
	for _, tick := range x.ticks() {
		at, label := x.pixel(tick), tickLabel(tick)
		grid("M%.1f %.1fV%.1f", at, y.from, y.to)
		if half := textWidth(label) / 2; at-half >= free && at+half <= width {
			c.text(at, y.from+16, centred, label)
			free = at + half + 4
		}
	}
	for _, tick := range y.ticks() {
		grid("M%.1f %.1fH%.1f", x.from, y.pixel(tick), x.to)
		c.text(x.from-6, y.pixel(tick)+4, `text-anchor="end"`, tickLabel(tick))
	}
	fmt.Fprintf(&c, `<path d="M%.1f %.1fV%.1fH%.1f" fill="none" stroke="%s"/>`, x.from, y.to, y.from, x.to, ink)
	c.text((x.from+x.to)/2, 16, centred+` font-size="14" font-weight="bold"`, p.Title)
	c.text((x.from+x.to)/2, height-6, centred, p.XLabel)
	c.text(-(y.from+y.to)/2, 12, centred+` transform="rotate(-90)"`, p.YLabel)
	for i, s := range p.Series {
		c.series(s, css(distinct(i)), x.pixel, y.pixel)
	}
	width, height = c.legend(p.Series, x.from, width, height)
	return svgOpen(width, height) + c.String() + "</svg>"
}

// legend names the series under the plot, and returns the size that the picture then needs.
func (c *canvas) legend(series []Series, left, width, height float64) (float64, float64) {
	at := math.Inf(1)
	same := func(pixel float64) float64 { return pixel }
	for i, s := range series {
		if s.Name == "" {
			continue
		}
		size := 36 + textWidth(s.Name)
		if at+size > width {
			at, height = left, height+lineHeight
		}
		s.X, s.Y = []float64{at, at + 18}, []float64{height - 8, height - 8}
		if s.Style == Scatter {
			s.X[0], s.X[1] = at+9, at+9
		}
		c.series(s, css(distinct(i)), same, same)
		c.text(at+23, height-4, "", s.Name)
		at += size
		width = max(width, at)
	}
	return width, height
}

type pixel struct{ x, y float64 }

func (c *canvas) series(s Series, colour string, x, y func(float64) float64) {
	points := make([]pixel, len(s.X))
	for i := range points {
		points[i] = pixel{math.Round(2*x(s.X[i])) / 2, math.Round(2*y(s.Y[i])) / 2}
	}
	c.WriteString(`<path fill="none" stroke-linejoin="round" stroke="` + colour + `" `)
	if s.Style == Scatter || len(points) == 1 {
		c.WriteString(`stroke-width="6" stroke-linecap="round" stroke-opacity="0.8" d="`)
		drawn := map[pixel]bool{}
		for _, p := range points {
			if spot := (pixel{math.Round(p.x / 2), math.Round(p.y / 2)}); !drawn[spot] {
				drawn[spot] = true
				fmt.Fprintf(c, "M%g %gh0", p.x, p.y)
			}
		}
		c.WriteString(`"/>`)
		return
	}
	if s.Dashed {
		c.WriteString(`stroke-dasharray="5 3" `)
	}
	c.WriteString(`stroke-width="2" d="`)
	format := "M%g %g"
	for _, p := range thinned(points) {
		fmt.Fprintf(c, format, p.x, p.y)
		if format = "L%g %g"; s.Style == Step {
			format = "H%gV%g"
		}
	}
	c.WriteString(`"/>`)
}

// thinned keeps four points of each longer run in one column of pixels, which draw the same line as all of them.
func thinned(points []pixel) []pixel {
	var kept []pixel
	for len(points) > 0 {
		low, high, n := points[0], points[0], 0
		for ; n < len(points) && points[n].x == low.x; n++ {
			low.y, high.y = min(low.y, points[n].y), max(high.y, points[n].y)
		}
		if n <= 4 {
			kept = append(kept, points[:n]...)
		} else {
			kept = append(kept, points[0], low, high, points[n-1])
		}
		points = points[n:]
	}
	return kept
}
