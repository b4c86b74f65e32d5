// Package display turns results, models, pictures, plots and tables into MIME bundles.
//
// Each thing that can be shown is a struct of plain data with a Display method. Every bundle has a plain-text form,
// reads on light and dark backgrounds, needs no network, and treats the text that it is given as text. One that
// has a picture also holds the whole of it as one PNG or JPEG, for the converters that read no HTML.
package display

import "encoding/base64"

// The MIME types of a bundle.
const (
	MIMEText     = "text/plain"
	MIMEHTML     = "text/html"
	MIMEMarkdown = "text/markdown"
	MIMELaTeX    = "text/latex"
	MIMEPNG      = "image/png"
	MIMEJPEG     = "image/jpeg"
	MIMESVG      = "image/svg+xml"
)

// Bundle holds one thing in several forms, by MIME type. As in Jupyter, a PNG or a JPEG is in base64.
type Bundle map[string]string

// Displayer is anything that can be shown.
type Displayer interface {
	Display() (Bundle, error)
}

// Display returns the bundle itself.
func (b Bundle) Display() (Bundle, error) { return b, nil }

// Text returns the plain-text form.
func (b Bundle) Text() string { return b[MIMEText] }

// HTML returns the richest form as a fragment of a web page that needs no script and no network.
func (b Bundle) HTML() string {
	switch {
	case b[MIMEHTML] != "":
		return b[MIMEHTML]
	case b[MIMEMarkdown] != "":
		return Markdown(b[MIMEMarkdown]).HTML()
	case b[MIMELaTeX] != "":
		return Markdown(b[MIMELaTeX]).HTML()
	case b[MIMESVG] != "":
		return imageTag(MIMESVG, base64.StdEncoding.EncodeToString([]byte(b[MIMESVG])), b.Text())
	case b[MIMEPNG] != "":
		return imageTag(MIMEPNG, b[MIMEPNG], b.Text())
	case b[MIMEJPEG] != "":
		return imageTag(MIMEJPEG, b[MIMEJPEG], b.Text())
	}
	return printout(b.Text()).html()
}
