package scene

import (
	"image/color"
	"slices"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// Font is Liberation Sans in a size and a weight. Arial and Helvetica have the same widths, so an SVG keeps its layout
// where it is not installed.
type Font struct {
	Size float64
	Bold bool
}

const (
	fontFamily = "Liberation Sans,Arial,Helvetica,DejaVu Sans,sans-serif"
	em         = 2048 // glyphs are read at this size, the fonts' own, so that nothing is rounded
)

// A typeface is a font file that is built in.
type typeface struct {
	name   string
	file   []byte
	parsed *sfnt.Font
}

// The typefaces are parsed when they are first used. The third has the mathematical signs that the others lack.
var (
	regularFace = sync.OnceValue(func() *typeface { return parse("LiberationSans", liberationsansregular.TTF) })
	boldFace    = sync.OnceValue(func() *typeface { return parse("LiberationSansBold", liberationsansbold.TTF) })
	signsFace   = sync.OnceValue(func() *typeface { return parse("DejaVuSans", dejavusans.TTF) })
)

func parse(name string, file []byte) *typeface {
	parsed, err := sfnt.Parse(file)
	if err != nil {
		panic(err) // the files are built in
	}
	return &typeface{name, file, parsed}
}

// A glyph is the form of one character in a typeface.
type glyph struct {
	character rune
	face      *typeface
	index     sfnt.GlyphIndex
	width     float64
}

// glyph finds a character in the font's own typeface, or else among the signs.
func (f Font) glyph(buffer *sfnt.Buffer, character rune) (g glyph, found bool) {
	const lastInPDF = 0xffff // the PDF writer takes no later character
	if unicode.IsSpace(character) || unicode.IsControl(character) {
		character = ' '
	}
	// These scripts run from right to left or join their letters, and glyphs are only put one after another.
	if character > lastInPDF || unicode.In(character, unicode.Hebrew, unicode.Arabic, unicode.Nko) {
		return glyph{}, false
	}
	own := regularFace
	if f.Bold {
		own = boldFace
	}
	for _, load := range []func() *typeface{own, signsFace} {
		face := load()
		if index, _ := face.parsed.GlyphIndex(buffer, character); index != 0 {
			advance, _ := face.parsed.GlyphAdvance(buffer, index, fixed.I(em), font.HintingNone) // it has the glyph
			return glyph{character, face, index, f.length(advance)}, true
		}
	}
	return glyph{}, false
}

func (f Font) length(units fixed.Int26_6) float64 { return float64(units) / 64 / em * f.Size }

// glyphs returns those of a text, with a question mark for each character that cannot be drawn.
func (f Font) glyphs(text string) (list []glyph) {
	var buffer sfnt.Buffer
	for _, character := range text {
		g, found := f.glyph(&buffer, character)
		if !found {
			g, _ = f.glyph(&buffer, '?')
			g.width = f.Size // an SVG shows the character in another font, and few are wider than this
		}
		list = append(list, g)
	}
	return list
}

// Width returns how wide a text is.
func (f Font) Width(text string) (width float64) {
	for _, g := range f.glyphs(text) {
		width += g.width
	}
	return width
}

// Undrawable returns the characters of a scene that only an SVG can show, each once.
func (s *Scene) Undrawable() []rune {
	var reader proofreader
	s.paint(&reader, Point{}, color.NRGBA{})
	return reader.missing
}

// A proofreader is a painter that looks only at texts.
type proofreader struct {
	buffer  sfnt.Buffer
	missing []rune
}

func (*proofreader) stroke(Stroke) {}
func (*proofreader) dots(Dots)     {}
func (*proofreader) box(Box)       {}
func (*proofreader) bitmap(Bitmap) {}

func (p *proofreader) text(m Text) {
	for _, character := range m.Text {
		if _, found := m.Font.glyph(&p.buffer, character); !found && !slices.Contains(p.missing, character) {
			p.missing = append(p.missing, character)
		}
	}
}
