// Package markup turns Markdown, HTML and terminal output into fragments of a web page that are well formed, run no script,
// and read as they do in JupyterLab.
package markup

import (
	"strings"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"

	"github.com/quench-mrf/quench/runtime/internal/markup/mathml"
)

// Page converts the fragments of one page, in order. They share their macros and the names of their headings.
// The zero value is ready to use.
type Page struct {
	// Image and Link, if set, may replace the address of a picture or a link.
	Image, Link func(address string) string

	maths    mathml.Converter
	headings map[string]int // how many have had each name
}

// Markdown renders GitHub's Markdown with TeX in it. The formulas are lifted out first, so that Markdown cannot read
// a line of one as a list, or a bar in one as the edge of a table's cell.
func (p *Page) Markdown(source string) string {
	text, formulas := liftMaths(source)
	document := parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse([]byte(text))
	var b strings.Builder
	renderer := html.New(html.WithUnsafe(), html.WithExtensions(extension.NewGFMHTMLRenderer()))
	_ = renderer.Render(&b, []byte(text), document) // only the writer can fail, and a Builder does not
	return p.clean(b.String(), formulas)
}

// HTML closes what a fragment leaves open, and removes what could run a script or disturb the rest of the page.
func (p *Page) HTML(fragment string) string { return p.clean(fragment, nil) }
