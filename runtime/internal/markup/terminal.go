package markup

import (
	"strings"

	"github.com/robert-nix/ansihtml"
)

// Terminal returns printed text as HTML. ANSI colours become classes such as ansi-fg-red, and a carriage return starts
// its line again, as a bar of progress expects.
func Terminal(text string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(text, "\r\n", "\n")) {
		line = strings.TrimRight(line, "\r")
		b.WriteString(line[strings.LastIndexByte(line, '\r')+1:])
	}
	return string(ansihtml.ConvertToHTMLWithClasses([]byte(b.String()), "ansi-", false))
}
