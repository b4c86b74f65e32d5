package mathml

import (
	"strings"
)

// environment is how a table is laid out.
type environment struct {
	columns          string // l, c or r for each, repeated as needed; | is a rule
	opening, closing string
	display          bool // its cells are formulas on lines of their own
	compact          bool
	paired           bool // each two columns hold one equation
}

func (p *parser) environment(name string) string {
	e := environment{columns: "c"}
	switch name = strings.TrimSuffix(name, "*"); name {
	case "alignat", "alignedat":
		p.group() // the number of pairs
		fallthrough
	case "align", "aligned", "split", "flalign":
		e = environment{columns: "rl", display: true, paired: true}
	case "eqnarray":
		e = environment{columns: "rcl", display: true}
	case "equation", "gather", "gathered", "multline", "displaymath":
		e.display = true
	case "array", "subarray":
		e.compact = name == "subarray"
		columns := strings.Map(func(r rune) rune {
			if strings.ContainsRune("lcr|", r) {
				return r
			}
			return -1
		}, p.word())
		if strings.Trim(columns, "|") != "" {
			e.columns = columns
		}
	case "cases", "dcases":
		e = environment{columns: "l", opening: "{", display: name == "dcases"}
	case "rcases":
		e = environment{columns: "l", closing: "}"}
	case "smallmatrix":
		e.compact = true
	case "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "Vmatrix":
		brackets := []rune("()[]{}||‖‖")[2*strings.IndexByte("pbBvV", name[0]):]
		e.opening, e.closing = string(brackets[0]), string(brackets[1])
	}
	table := p.table(e, name == "equation")
	if p.accept(`\end`) {
		p.group()
	}
	if e.opening+e.closing != "" {
		return fenced(e.opening, table, e.closing)
	}
	return table
}

// tableRow is a row's cells, its tag, and whether a rule runs above it.
type tableRow struct {
	cells []string
	tag   string
	ruled bool
}

// table reads rows up to a closer. If bare is set, a lone cell needs no table round it.
func (p *parser) table(e environment, bare bool) string {
	outerTag, outerLabel := p.tag, p.label
	var rows []tableRow
	for more := true; more; more = p.lineBreak() {
		p.tag, p.label = "", ""
		var row tableRow
		for p.accept(`\hline`) {
			row.ruled = true
		}
		for column := 0; column == 0 || p.accept("&"); column++ {
			if e.paired && column%2 == 1 {
				p.push("{", "}") // so that a sign at the start is spaced as one between two things
			}
			row.cells = append(row.cells, p.row())
		}
		if e.display || p.depth == 0 {
			row.tag = p.takeTag()
		}
		rows = append(rows, row)
	}
	if p.tag == "" {
		p.tag = outerTag
	}
	if p.label == "" {
		p.label = outerLabel
	}
	if bare && len(rows) == 1 && len(rows[0].cells) == 1 {
		if rows[0].tag == "" {
			return rows[0].cells[0]
		}
		return element("mrow", "", rows[0].cells[0]+space("2em")+leaf("mtext", "", rows[0].tag))
	}
	return e.write(rows)
}

// takeTag returns the tag of the row just read, and lets its label refer to it.
func (p *parser) takeTag() string {
	tag := p.tag
	if tag != "" {
		p.tags[p.label], p.tag, p.label = tag, "", ""
	}
	return tag
}

// lineBreak reads \\ and the gap that may follow it, as in \\[2pt].
func (p *parser) lineBreak() bool {
	if !p.accept(`\\`) {
		return false
	}
	if len(p.pending) > 0 && p.pending[len(p.pending)-1] == "[" {
		if tokens := p.bracketed(); !lengthPattern().MatchString(strings.Join(tokens, "")) {
			p.push("]")
			p.push(tokens...)
			p.push("[")
		}
	}
	return true
}

func (e environment) write(rows []tableRow) string {
	const rule = "0.06em solid"
	css := ""
	if last := rows[len(rows)-1]; len(rows) > 1 && len(last.cells) == 1 && last.cells[0] == "<mrow></mrow>" && last.tag == "" {
		rows = rows[:len(rows)-1] // after a closing \\
		if last.ruled {
			css = "border-bottom:" + rule
		}
	}
	width := 0
	for _, row := range rows {
		width = max(width, len(row.cells))
	}
	var b strings.Builder
	for _, row := range rows {
		b.WriteString("<mtr>")
		for column := range width {
			cell, cellCSS := "", e.cellStyle(column, rule)
			if column < len(row.cells) {
				cell = row.cells[column]
			}
			if row.ruled {
				cellCSS += ";border-top:" + rule
			}
			b.WriteString(element("mtd", style(cellCSS), cell))
		}
		if row.tag != "" {
			b.WriteString(element("mtd", style("padding-left:2em"), leaf("mtext", "", row.tag)))
		}
		b.WriteString("</mtr>")
	}
	attributes := ""
	if css != "" {
		attributes = style(css)
	}
	if e.display {
		attributes += ` displaystyle="true"`
	}
	return element("mtable", attributes, b.String())
}

func (e environment) cellStyle(column int, rule string) string {
	css := "padding:0.15em 0.4em"
	switch {
	case e.compact:
		css = "padding:0.05em 0.15em"
	case e.paired && column%2 == 0 && column > 0:
		css = "padding:0.35em 0 0.35em 2em"
	case e.paired:
		css = "padding:0.35em 0"
	case e.display:
		css = "padding:0.35em 0.3em"
	}
	var letters []int // where each column's letter stands in e.columns
	for i, letter := range e.columns {
		if letter != '|' {
			letters = append(letters, i)
		}
	}
	at := letters[column%len(letters)]
	switch e.columns[at] {
	case 'l':
		css += ";text-align:left;text-align:-webkit-left"
	case 'r':
		css += ";text-align:right;text-align:-webkit-right"
	}
	if column == 0 && at > 0 {
		css += ";border-left:" + rule
	}
	if strings.HasPrefix(e.columns[at+1:], "|") {
		css += ";border-right:" + rule
	}
	return css
}
