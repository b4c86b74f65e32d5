package display

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// JupyterLab runs MathJax over HTML outputs. It finds no delimiter that a tag splits from its partner.
var mathDelimiters = strings.NewReplacer("$", "<span>$</span>", `\`, `<span>\</span>`)

func escapeHTML(text string) string { return mathDelimiters.Replace(html.EscapeString(text)) }

var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`,
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "\r\n", " ", "\n", " ", "\r", " ")

// Number writes a figure with up to ten significant digits. NaN, which stands for a missing figure, is a dash.
func Number(x float64) string { return rounded(x, 10) }

func rounded(x float64, digits int) string {
	switch {
	case math.IsNaN(x):
		return "-"
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case x == 0:
		return "0"
	}
	text := strconv.FormatFloat(x, 'g', digits, 64)
	if size := math.Abs(x); size >= 1 && size < 1e10 {
		x, _ = strconv.ParseFloat(text, 64)
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return text
}

// Seconds writes a duration with three significant digits and its unit.
func Seconds(seconds float64) string {
	if seconds < 0.9995 {
		return rounded(seconds*1000, 3) + " ms"
	}
	return rounded(seconds, 3) + " s"
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// shorten cuts text to about limit bytes, and says so.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return fmt.Sprintf("%s… (%d more bytes)", text[:limit], len(text)-limit)
}

// imageTag embeds a picture. Unlike inline SVG, an img survives the sanitiser of an untrusted notebook.
func imageTag(mime, base64Data, alt string) string {
	alt, _, _ = strings.Cut(alt, "\n")
	return fmt.Sprintf(`<img src="data:%s;base64,%s" alt="%s" style="max-width:100%%">`,
		mime, html.EscapeString(base64Data), html.EscapeString(alt))
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
