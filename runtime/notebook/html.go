package notebook

import (
	_ "embed"
	"encoding/base64"
	"go/token"
	"html"
	"html/template"
	"io"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/lazy"
	"github.com/quench-mrf/quench/runtime/display"
)

//go:embed page.html
var pageTemplate string

func (f *File) writeHTML(w io.Writer) error {
	page := struct {
		Title  string
		Blocks []template.HTML
	}{Title: strings.TrimSuffix(filepath.Base(f.name), filepath.Ext(f.name))}
	add := func(block string) { page.Blocks = append(page.Blocks, template.HTML(block)) }
	for _, c := range f.cells {
		switch c.kind() {
		case "markdown":
			add(f.embedImages(c, display.Markdown(c.source()).HTML()))
		case "code":
			if strings.TrimSpace(c.source()) != "" {
				add(`<pre class="source">` + highlight(c.source()) + "</pre>")
			}
			for _, output := range c.outputs() {
				add(outputHTML(output))
			}
		}
	}
	return template.Must(template.New("page").Parse(pageTemplate)).Execute(w, page)
}

func preformatted(class, text string) string {
	return `<pre class="` + html.EscapeString(class) + `">` + html.EscapeString(text) + "</pre>"
}

func outputHTML(output object) string {
	switch output["output_type"] {
	case "stream":
		name, _ := output["name"].(string)
		text, _ := joined(output["text"])
		return preformatted(name, text)
	case "error":
		lines, _ := output["traceback"].([]string)
		return preformatted("error", strings.Join(lines, "\n"))
	}
	if b := toBundle(output["data"]); b.Text() != "" || b[display.MIMEHTML] != "" {
		return `<div class="output">` + b.HTML() + "</div>"
	}
	return ""
}

var imageSource = lazy.Regexp(`(<img\s[^>]*?src=")([^"]+)`)

// embedImages puts into the page the pictures that a Markdown cell attaches, or names by a path.
func (f *File) embedImages(c cell, page string) string {
	return imageSource().ReplaceAllStringFunc(page, func(tag string) string {
		parts := imageSource().FindStringSubmatch(tag)
		source, _ := url.PathUnescape(html.UnescapeString(parts[2]))
		if name, ok := strings.CutPrefix(source, "attachment:"); ok {
			attachments, _ := c["attachments"].(object)
			for kind, data := range toBundle(attachments[name]) {
				return parts[1] + html.EscapeString("data:"+kind+";base64,"+data)
			}
		}
		if kind := mime.TypeByExtension(filepath.Ext(source)); strings.HasPrefix(kind, "image/") {
			if data, err := os.ReadFile(filepath.Join(f.dir, source)); err == nil {
				return parts[1] + "data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data)
			}
		}
		return tag
	})
}

// Comments, literals and words, in that order of groups. Go and the modelling language write them alike.
var codeToken = lazy.Regexp(`(//.*|/\*(?s:.*?)\*/)|("(?:\\.|[^"\\\n])*"|` + "`[^`]*`" + `|'(?:\\.|[^'\\\n])+'|\d\w*(?:\.\d\w*)?)|[\pL\pN_]+`)

func highlight(source string) string {
	isKeyword := token.IsKeyword
	if keywords := grammar.Keywords(); grammar.IsCell(strings.TrimPrefix(source, "%time")) {
		isKeyword = func(word string) bool { return slices.Contains(keywords, word) }
	}
	var b strings.Builder
	done := 0
	for _, at := range codeToken().FindAllStringSubmatchIndex(source, -1) {
		class, text := "keyword", source[at[0]:at[1]]
		switch {
		case at[2] >= 0:
			class = "comment"
		case at[4] >= 0:
			class = "literal"
		case !isKeyword(text):
			continue
		}
		b.WriteString(html.EscapeString(source[done:at[0]]) + `<span class="` + class + `">` + html.EscapeString(text) + "</span>")
		done = at[1]
	}
	return b.String() + html.EscapeString(source[done:])
}
