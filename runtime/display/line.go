package display

import (
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"strings"

	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

const (
	fontSize      = 13.0
	smallFontSize = 12.0
	lineHeight    = 17.0
	ascent        = 13.0 // from the top of a line to its baseline
)

// phrase is a few words, perhaps after a swatch.
type phrase struct {
	text   string
	bold   bool
	colour color.NRGBA // the zero value is the ink
	swatch image.Image // a picture and not a background, which browsers do not print
}

// line is phrases with gaps between them.
type line struct {
	phrases []phrase
	small   bool
}

func heading(text string) line { return line{phrases: []phrase{{text: text, bold: true}}} }

func note(phrases ...phrase) line { return line{phrases, true} }

func (line) content() content { return onlyText }

func (l line) html() string {
	fragments := make([]string, len(l.phrases))
	for i, p := range l.phrases {
		fragments[i] = p.html()
	}
	if l.small {
		return `<div style="font-size:90%">` + strings.Join(fragments, "&ensp; ") + "</div>"
	}
	return "<div>" + strings.Join(fragments, "&ensp; ") + "</div>"
}

func (p phrase) html() string {
	text := escapeHTML(p.text)
	if p.bold {
		text = "<b>" + text + "</b>"
	}
	if p.colour.A > 0 {
		text = `<span style="color:` + css(p.colour) + `">` + text + "</span>"
	}
	if p.swatch == nil {
		return text
	}
	return fmt.Sprintf(`<span style="white-space:nowrap"><img src="data:%s;base64,%s" alt="" style="margin:0">&nbsp;%s</span>`,
		MIMEPNG, base64.StdEncoding.EncodeToString(scene.EncodePNG(p.swatch)), text)
}

func (l line) draw(width float64) *scene.Scene {
	const gap, swatchGap = 10.0, 4.0
	drawn := &scene.Scene{Height: lineHeight}
	left := 0.0
	// claim returns where the next item of some width starts, on its baseline.
	claim := func(size float64) scene.Point {
		if left > 0 && left+size > width {
			left, drawn.Height = 0, drawn.Height+lineHeight
		}
		at := scene.Point{X: left, Y: drawn.Height - lineHeight + ascent}
		left += size
		drawn.Width = max(drawn.Width, left)
		return at
	}
	for _, p := range l.phrases {
		font := scene.Font{Size: fontSize, Bold: p.bold}
		if l.small {
			font.Size = smallFontSize
		}
		if p.swatch != nil {
			size := sizeOf(p.swatch)
			at := claim(size.X + swatchGap + font.Width(p.text))
			drawn.Add(scene.Bitmap{At: scene.Point{X: at.X, Y: at.Y + 1 - size.Y}, Size: size, Image: p.swatch},
				scene.Text{At: scene.Point{X: at.X + size.X + swatchGap, Y: at.Y}, Text: p.text, Font: font})
		} else {
			for _, text := range wrapped(p.text, font, width) {
				drawn.Add(scene.Text{At: claim(font.Width(text)), Text: text, Font: font, Colour: p.colour})
			}
		}
		left += gap
	}
	return drawn
}

// wrapped breaks a text between words.
func wrapped(text string, font scene.Font, width float64) (lines []string) {
	used := 0.0
	for word := range strings.FieldsSeq(text) {
		size := font.Width(" " + word)
		if len(lines) == 0 || used+size > width {
			lines, used = append(lines, word), size
		} else {
			lines[len(lines)-1] += " " + word
			used += size
		}
	}
	return lines
}

// printout is text whose lines are kept.
type printout string

func (printout) content() content { return onlyText }

func (p printout) html() string { return "<pre>" + escapeHTML(string(p)) + "</pre>" }

func (p printout) draw(width float64) *scene.Scene {
	drawn := &scene.Scene{}
	for text := range strings.Lines(string(p)) {
		drawn.Place(line{phrases: []phrase{{text: text}}}.draw(width), scene.Point{Y: drawn.Height})
	}
	return drawn
}
