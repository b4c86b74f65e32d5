package markup

// A fragment is parsed as a browser parses it, and written out again with only the elements, attributes, styles and addresses
// that are listed here. What is written is well formed, so it cannot reach beyond its own place on the page.

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	htmlElements = `a abbr b big blockquote br caption center cite code col colgroup dd del details dfn div dl dt em figcaption figure font
		h1 h2 h3 h4 h5 h6 hr i img input ins kbd li mark ol p pre progress q s samp section small span strike strong sub summary sup table
		tbody td tfoot th thead tr tt u ul var`
	mathElements = `math mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder
		munderover`
	voidElements = `br col hr img input`
	// The content of any other unknown element is kept.
	droppedWhole = `script style template svg noscript noembed noframes iframe object embed title select annotation`

	plainAttributes = `align alt checked class color colspan dir height id lang max name open rowspan size start title valign value width
		accent display displaystyle linethickness lspace mathvariant maxsize minsize movablelimits rspace scriptlevel stretchy symmetric`
	styleFamilies = `background border color display float font height line list margin max min opacity padding text vertical white width`
)

func listed(list, word string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}

// cleaner writes one fragment.
type cleaner struct {
	*Page
	strings.Builder
	formulas []formula
}

func (p *Page) clean(fragment string, formulas []formula) string {
	nodes, err := html.ParseFragment(strings.NewReader(fragment), &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div})
	c := cleaner{Page: p, formulas: formulas}
	if err != nil { // it is nested deeper than a browser allows
		return "<pre>" + html.EscapeString(c.restored(fragment)) + "</pre>"
	}
	for _, node := range nodes {
		c.write(node, false)
	}
	return c.String()
}

func (c *cleaner) write(node *html.Node, inCode bool) {
	if node.Type == html.TextNode {
		c.text(node.Data, inCode)
	}
	if node.Type != html.ElementNode || listed(droppedWhole, node.Data) {
		return
	}
	kept := node.Namespace == "" && listed(htmlElements, node.Data) || node.Namespace == "math" && listed(mathElements, node.Data)
	if node.Data == "input" {
		kept = kept && slices.Contains(node.Attr, html.Attribute{Key: "type", Val: "checkbox"}) // of a list of tasks
	}
	if kept {
		c.openTag(node)
	}
	for child := range node.ChildNodes() {
		c.write(child, inCode || node.Data == "code" || node.Data == "pre")
	}
	if kept && !listed(voidElements, node.Data) {
		c.WriteString("</" + node.Data + ">")
	}
}

// text writes text, with its formulas typeset unless it is code.
func (c *cleaner) text(text string, inCode bool) {
	done := 0
	for _, at := range markPattern().FindAllStringSubmatchIndex(text, -1) {
		f, found := c.formula(text[at[2]:at[3]])
		if !found {
			continue
		}
		c.WriteString(html.EscapeString(text[done:at[0]]))
		done = at[1]
		switch {
		case inCode:
			c.WriteString(html.EscapeString(f.source))
		case f.tex == "":
			c.WriteString(strings.TrimLeft(f.source, `\`))
		default:
			c.WriteString(c.maths.Convert(f.tex, f.block))
		}
	}
	c.WriteString(html.EscapeString(text[done:]))
}

func (c *cleaner) formula(number string) (formula, bool) {
	i, err := strconv.Atoi(number)
	if err != nil || i >= len(c.formulas) {
		return formula{}, false
	}
	return c.formulas[i], true
}

// restored puts formulas back as they were written.
func (c *cleaner) restored(text string) string {
	if c.formulas == nil {
		return text
	}
	text = strings.NewReplacer(url.PathEscape(markStart), markStart, url.PathEscape(markEnd), markEnd).Replace(text) // in a link
	return markPattern().ReplaceAllStringFunc(text, func(mark string) string {
		f, _ := c.formula(strings.Trim(mark, markStart+markEnd))
		return f.source
	})
}

func (c *cleaner) openTag(node *html.Node) {
	c.WriteString("<" + node.Data)
	write := func(key, value string) { fmt.Fprintf(c, ` %s="%s"`, key, html.EscapeString(value)) }
	hasID := false
	for _, a := range node.Attr {
		value := c.restored(a.Val)
		switch {
		case a.Namespace != "":
		case listed(plainAttributes, a.Key):
			write(a.Key, value)
			hasID = hasID || a.Key == "id"
		case a.Key == "style":
			write(a.Key, cleanStyle(value))
		case a.Key == "href" && node.Data == "a" && hasScheme(value, "http", "https", "mailto", "ftp"):
			write(a.Key, replaced(c.Link, value))
		case a.Key == "src" && node.Data == "img" && (strings.HasPrefix(value, "data:image/") || hasScheme(value, "http", "https", "attachment")):
			write(a.Key, replaced(c.Image, value))
		}
	}
	if node.Data == "input" {
		c.WriteString(` type="checkbox" disabled`)
	}
	if listed("h1 h2 h3 h4 h5 h6", node.Data) && !hasID {
		write("id", c.anchor(node))
	}
	c.WriteString(">")
	if first := node.FirstChild; node.Data == "pre" && first != nil && first.Type == html.TextNode && strings.HasPrefix(first.Data, "\n") {
		c.WriteString("\n") // a parser drops the first
	}
}

func replaced(replace func(string) string, address string) string {
	if replace == nil {
		return address
	}
	return replace(address)
}

// hasScheme reports whether an address is relative, or has one of these schemes.
func hasScheme(address string, schemes ...string) bool {
	end := strings.IndexAny(address, ":/?#")
	return end < 0 || address[end] != ':' || slices.Contains(schemes, strings.ToLower(strings.TrimSpace(address[:end])))
}

// anchor names a heading as JupyterLab does, by its text with hyphens for spaces. A repeated name gets a number.
func (c *cleaner) anchor(heading *html.Node) string {
	var text strings.Builder
	for node := range heading.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	name := strings.ReplaceAll(c.restored(text.String()), " ", "-")
	if c.headings == nil {
		c.headings = map[string]int{}
	}
	c.headings[name]++
	if count := c.headings[name]; count > 1 {
		return fmt.Sprint(name, "-", count)
	}
	return name
}

// cleanStyle keeps the declarations that only colour or space an element, and fetch nothing.
func cleanStyle(style string) string {
	var kept []string
	for declaration := range strings.SplitSeq(style, ";") {
		property, value, _ := strings.Cut(strings.ToLower(declaration), ":")
		family, _, _ := strings.Cut(strings.TrimSpace(property), "-")
		for _, harmless := range []string{"rgb(", "rgba(", "hsl(", "hsla(", "calc(", "linear-gradient("} {
			value = strings.ReplaceAll(value, harmless, "")
		}
		if listed(styleFamilies, family) && !strings.ContainsAny(value, `(\`) {
			kept = append(kept, declaration)
		}
	}
	return strings.Join(kept, ";")
}
