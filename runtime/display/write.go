package display

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

// Write draws a value for a paper, in black on white, in the format that a file's name ends in: .pdf, .svg or .png.
// A Row stays on one line.
func Write(w io.Writer, name string, value any) error {
	const (
		margin  = 2.0
		pngZoom = 3 // 288 dots to the inch
	)
	format := strings.ToLower(filepath.Ext(name))
	if format != ".pdf" && format != ".svg" && format != ".png" {
		return fmt.Errorf("cannot save %s: a figure is saved as .pdf, .svg or .png", name)
	}
	v, err := viewOf(value)
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", name, err)
	}
	if _, isForeign := v.part.(foreign); v.part == nil || isForeign && v.part.content() == onlyText {
		return fmt.Errorf("cannot save %s: this %T has no picture; a plot, an array of two or three axes, a result, a table and a row of them have one", name, value)
	}
	width := pageWidth
	switch value.(type) {
	case Row, Column:
		width = math.Inf(1)
	}
	figure := &scene.Scene{}
	figure.Place(v.part.draw(width), scene.Point{X: margin, Y: margin})
	figure.Width, figure.Height = math.Ceil(figure.Width+margin), math.Ceil(figure.Height+margin)
	if missing := figure.Undrawable(); len(missing) > 0 && format != ".svg" {
		return fmt.Errorf("cannot save %s: the built-in fonts cannot draw %q; save it as .svg, which uses the reader's fonts", name, string(missing))
	}
	switch format {
	case ".pdf":
		return figure.WritePDF(w, paperInk)
	case ".svg":
		_, err = io.WriteString(w, figure.SVG(paperInk))
	default:
		_, err = w.Write(scene.EncodePNG(figure.Raster(pngZoom, paperInk)))
	}
	return err
}
