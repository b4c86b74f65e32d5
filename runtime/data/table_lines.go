package data

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/quench-mrf/quench/internal/parallel"
)

// The short way from a text to its cells. Nearly every table has one row to a line and quotes only around whole cells, so its
// lines can be split on all cores, with no string made for each. It gives exactly the rows that splitRecords does.

// lineChunks cuts a text between lines, into parts that are each worth a core's while.
func lineChunks(text []byte) (chunks [][]byte) {
	const chunkBytes = 1 << 18
	for len(text) > 0 {
		end := min(chunkBytes, len(text))
		line, _, _ := bytes.Cut(text[end:], []byte{'\n'})
		end = min(end+len(line)+1, len(text))
		chunks, text = append(chunks, text[:end]), text[end:]
	}
	return chunks
}

// splitLines returns false for a text that needs splitRecords.
func splitLines(text []byte, separator byte) ([]row, bool) {
	chunks := lineChunks(text)
	firstLines := make([]int, len(chunks)+1)
	for i, chunk := range chunks {
		firstLines[i+1] = firstLines[i] + bytes.Count(chunk, []byte{'\n'})
	}
	rows, ok := make([]row, firstLines[len(chunks)]+1), make([]bool, len(chunks))
	parallel.For(0, len(chunks), func(_, i int) { ok[i] = splitChunk(string(chunks[i]), separator, rows, firstLines[i]) })
	if slices.Contains(ok, false) {
		return nil, false
	}
	return slices.DeleteFunc(rows, func(r row) bool { return len(r.cells) == 0 }), true
}

// splitChunk puts each line in its own row, from the index at on.
func splitChunk(chunk string, separator byte, rows []row, at int) bool {
	cells := make([]string, 0, strings.Count(chunk, string(separator))+strings.Count(chunk, "\n")+1)
	hasQuotes := strings.Contains(chunk, `"`)
	for len(chunk) > 0 {
		var line string
		line, chunk, _ = strings.Cut(chunk, "\n")
		r, first := row{line: at + 1, indented: strings.HasPrefix(line, " ")}, len(cells)
		for rest, more := line, true; more; {
			var cell string
			if hasQuotes && strings.HasPrefix(rest, `"`) {
				var isWhole bool
				if cell, rest, more, isWhole = cutQuoted(rest, separator); !isWhole {
					return false
				}
				r.quoted++
				r.padded = cell == ""
			} else {
				cell, rest, more = cutPlain(rest, separator)
				if hasQuotes && strings.Contains(cell, `"`) {
					return false
				}
				r.padded = !more && isPadding(cell, separator)
			}
			cells = append(cells, strings.TrimSpace(cell))
		}
		if r.quoted > 0 {
			bare := strings.TrimSpace(line)
			if bare == `""` {
				return false
			}
			r.firstQuoted = bare[0] == '"'
		}
		r.cells = slices.Clip(withoutEmptyEnd(cells[first:]))
		rows[at] = r
		at++
	}
	return true
}

func cutPlain(text string, separator byte) (cell, rest string, more bool) {
	for i := range len(text) { // cells are too short for a call to pay
		if text[i] == separator {
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

// cutQuoted takes a cell off a text that starts with a quote. The next quote must end the cell.
func cutQuoted(text string, separator byte) (cell, rest string, more, isWhole bool) {
	cell, rest, isClosed := strings.Cut(text[1:], `"`)
	if rest == "" {
		return cell, "", false, isClosed
	}
	return cell, rest[1:], true, rest[0] == separator
}

func isPadding(cell string, separator byte) bool {
	return cell == "" || separator != '\t' && strings.TrimLeftFunc(cell, unicode.IsSpace) == ""
}
