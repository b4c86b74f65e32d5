package scene

import (
	"strings"
	"sync"
	"unicode"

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
	fontFamily = "Liberation Sans,Arial,Helvetica,sans-serif"
	em         = 2048 // glyphs are read at this size, the font's own, so that nothing is rounded
)

var (
	regularFace = sync.OnceValue(func() *sfnt.Font { return parse(liberationsansregular.TTF) })
	boldFace    = sync.OnceValue(func() *sfnt.Font { return parse(liberationsansbold.TTF) })
)

func parse(file []byte) *sfnt.Font {
	face, err := sfnt.Parse(file)
	if err != nil {
		panic(err) // the files are built in
	}
	return face
}

func (f Font) face() *sfnt.Font {
	if f.Bold {
		return boldFace()
	}
	return regularFace()
}

func (f Font) file() []byte {
	if f.Bold {
		return liberationsansbold.TTF
	}
	return liberationsansregular.TTF
}

// glyph returns a character's glyph, or 0 if the font lacks it, and its width.
func (f Font) glyph(buffer *sfnt.Buffer, r rune) (sfnt.GlyphIndex, float64) {
	index, _ := f.face().GlyphIndex(buffer, r)
	advance, err := f.face().GlyphAdvance(buffer, index, fixed.I(em), font.HintingNone)
	if index == 0 || err != nil {
		return 0, f.Size // an SVG shows it in another font, and few characters are wider than this
	}
	return index, f.length(advance)
}

func (f Font) length(units fixed.Int26_6) float64 { return float64(units) / 64 / em * f.Size }

// Width returns how wide a text is.
func (f Font) Width(text string) (width float64) {
	var buffer sfnt.Buffer
	for _, r := range text {
		_, advance := f.glyph(&buffer, r)
		width += advance
	}
	return width
}

// drawable puts a question mark for each character that the font lacks. It has Latin, Greek, Cyrillic and Hebrew letters.
func (f Font) drawable(text string) string {
	var buffer sfnt.Buffer
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		if index, _ := f.glyph(&buffer, r); index == 0 {
			return '?'
		}
		return r
	}, text)
}
