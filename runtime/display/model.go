package display

import (
	"slices"
	"strings"
)

// Model describes a model.
type Model struct {
	Name    string
	Energy  string   // in LaTeX, without the dollar signs; optional
	Facts   []string // a line each, such as its size or its params
	Fault   string   // why it does not compile with the data at hand; its lines keep their layout
	Terms   Table    // optional
	Solvers []Verdict
}

// Verdict says whether a solver accepts a model.
type Verdict struct {
	Solver  string
	Refusal string // why it does not, or empty if it does
}

// Display implements Displayer.
func (m Model) Display() (Bundle, error) {
	escape := markdownEscaper.Replace
	text := []string{"model " + m.Name}
	blocks := []string{"**model " + escape(m.Name) + "**"}
	if m.Energy != "" {
		blocks = append(blocks, displayMaths(m.Energy))
	}
	if len(m.Facts) > 0 {
		facts := make([]string, len(m.Facts))
		for i, fact := range m.Facts {
			facts[i] = escape(fact)
		}
		text, blocks = append(text, m.Facts...), append(blocks, strings.Join(facts, "  \n"))
	}
	if m.Fault != "" {
		const lead, codeIndent = "with the data at hand it does not compile:", "    "
		text = append(text, lead+" "+m.Fault)
		blocks = append(blocks, lead, codeIndent+strings.NewReplacer("\n", "\n"+codeIndent, "\r", "").Replace(m.Fault))
	}
	addTable := func(t Table) {
		if len(t.Rows) > 0 {
			text, blocks = append(text, strings.TrimSuffix(t.Text(), "\n")), append(blocks, t.Markdown())
		}
	}
	addTable(m.Terms)
	refusals := Table{Header: []string{"refused by", "because"}}
	for _, v := range joined(m.Solvers) {
		if v.Refusal == "" {
			line := "accepted by: " + v.Solver
			text, blocks = append(text, line), append(blocks, escape(line))
		} else {
			refusals.Rows = append(refusals.Rows, []any{v.Solver, v.Refusal})
		}
	}
	addTable(refusals)
	return Bundle{MIMEText: strings.Join(text, "\n"), MIMEMarkdown: strings.Join(blocks, "\n\n")}, nil
}

// joined makes one verdict of those that agree, and lists their solvers in it.
func joined(verdicts []Verdict) (distinct []Verdict) {
	for _, v := range verdicts {
		if i := slices.IndexFunc(distinct, func(seen Verdict) bool { return seen.Refusal == v.Refusal }); i >= 0 {
			distinct[i].Solver += ", " + v.Solver
		} else {
			distinct = append(distinct, v)
		}
	}
	return distinct
}
