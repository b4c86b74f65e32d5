package display

import (
	"fmt"
	"strings"
)

// Violation is a constraint that a labeling breaks or, with no amount, one that is part of a conflict.
type Violation struct {
	Term, At string
	By       float64
}

// mostViolations is how many a summary shows.
const mostViolations = 10

func (v Violation) place() string {
	if v.At == "" {
		return v.Term
	}
	return v.Term + " at " + v.At
}

// faults returns what is wrong, as lines of text and as tables.
func (s Summary) faults() (lines []string, tables stack) {
	if len(s.Conflict) > 0 {
		table, places := Table{Header: []string{"in conflict", "at"}}, []string{}
		for _, v := range s.Conflict {
			table.Rows, places = append(table.Rows, []any{v.Term, v.At}), append(places, v.place())
		}
		// The labeling of an infeasible model is arbitrary, so what it breaks would only distract.
		return []string{"conflict: no labeling keeps all of: " + strings.Join(places, "; ")}, stack{table}
	}
	if len(s.Violations) == 0 {
		return lines, tables
	}
	table := Table{Header: []string{"violated", "at", "by"}}
	for _, v := range s.Violations[:min(len(s.Violations), mostViolations)] {
		table.Rows, lines = append(table.Rows, []any{v.Term, v.At, v.By}), append(lines, fmt.Sprintf("violated: %s, by %s", v.place(), Number(v.By)))
	}
	if more := len(s.Violations) - mostViolations; more > 0 {
		text := fmt.Sprintf("and %d more", more)
		table.Rows, lines = append(table.Rows, []any{text, "", ""}), append(lines, "violated: "+text)
	}
	return lines, append(tables, table)
}
