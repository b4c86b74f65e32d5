package grammar

import (
	"strings"

	"github.com/rivo/uniseg"
)

// page collects the formatter's lines, and lines up the comments that end them.
type page struct {
	lines  []line
	column int
}

type line struct {
	indent     int
	blankAbove bool
	code       []byte
	comment    string
}

func (p *page) last() *line { return &p.lines[len(p.lines)-1] }

func (p *page) atStart() bool { return len(p.last().code) == 0 }

// newLine reuses a line that is still empty.
func (p *page) newLine(indent int, blankAbove bool) {
	if len(p.lines) == 0 || !p.atStart() || p.last().comment != "" {
		p.lines = append(p.lines, line{})
	}
	p.last().indent, p.last().blankAbove, p.column = indent, blankAbove && len(p.lines) > 1, indent
}

func (p *page) write(text string, spaced bool) {
	l := p.last()
	if spaced && !p.atStart() {
		l.code = append(l.code, ' ')
		p.column++
	}
	l.code = append(l.code, text...)
	p.column += uniseg.StringWidth(text)
}

// comment adds to the comment that ends the line.
func (p *page) comment(text string) {
	if l := p.last(); l.comment == "" {
		l.comment = text
	} else {
		l.comment += " " + text
	}
}

func (l *line) width() int { return l.indent + uniseg.StringWidth(string(l.code)) }

func (l *line) hasBoth() bool { return len(l.code) > 0 && l.comment != "" }

func (p *page) String() string {
	var out strings.Builder
	column := 0 // of the comments on this run of lines
	for i, l := range p.lines {
		if len(l.code) == 0 && l.comment == "" {
			continue
		}
		if l.blankAbove {
			out.WriteByte('\n')
		}
		out.WriteString(strings.Repeat(" ", l.indent))
		out.Write(l.code)
		if l.hasBoth() {
			if i == 0 || l.blankAbove || !p.lines[i-1].hasBoth() {
				column = p.commentColumn(i)
			}
			out.WriteString(strings.Repeat(" ", column-l.width()))
		}
		out.WriteString(l.comment + "\n")
	}
	return out.String()
}

func (p *page) commentColumn(first int) int {
	column := commentColumn
	for i := first; i < len(p.lines) && p.lines[i].hasBoth() && (i == first || !p.lines[i].blankAbove); i++ {
		column = max(column, p.lines[i].width()+2)
	}
	return column
}
