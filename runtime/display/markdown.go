package display

import (
	"strings"

	"github.com/quench-mrf/quench/runtime/internal/markup"
)

// Markdown is text in Markdown, with maths between dollar signs.
type Markdown string

// Display implements Displayer.
func (m Markdown) Display() (Bundle, error) {
	return Bundle{MIMEText: string(m), MIMEMarkdown: string(m)}, nil
}

// HTML renders the text, with maths as MathML. HTML written in the text is kept, apart from what could run a script.
func (m Markdown) HTML() string { return new(markup.Page).Markdown(string(m)) }

// LaTeX is a formula, without the dollar signs.
type LaTeX string

// Display implements Displayer.
func (l LaTeX) Display() (Bundle, error) {
	return Bundle{MIMEText: string(l), MIMELaTeX: displayMaths(string(l))}, nil
}

// displayMaths puts a formula on one line where it can, since a blank line would end it.
func displayMaths(formula string) string {
	if !strings.Contains(strings.ReplaceAll(formula, `\%`, ""), "%") {
		formula = strings.Join(strings.Fields(formula), " ")
	}
	return "$$" + formula + "$$"
}
