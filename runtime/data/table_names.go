package data

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/internal/lazy"
)

// The names of rows and columns, which are often numbers themselves: pandas counts both from 0, and R counts rows from 1.
// They are dropped where the file shows what they are, by a missing corner, by quotes, or by how its numbers are
// spelt. Where it does not, the size that the caller expects decides, and failing that the table is refused.

// role is what a first row or a first column is.
type role int

const (
	isData role = iota
	isNames
	isDoubtful
)

var (
	indexName   = lazy.Regexp(`(?i)^(#|id|idx|index|level_0|row|row[ _.]?(names?|id|number)|no\.|nr\.?|\w+[ _.]id)$`)
	unnamedName = lazy.Regexp(`^(Unnamed: 0(\.\d+)?|\.\.\.1)$`) // what pandas and readr call an index that they read as data
	totalName   = lazy.Regexp(`(?i)^((grand )?totals?|sum|all):?$`)
	date        = lazy.Regexp(`^(\d{4}-\d\d(-\d\d)?|\d\d?[./]\d\d?[./]\d{4})([ T]\d\d?:\d\d.*)?$`)
)

// dropNames leaves only numbers in a body that has a row at least.
func (b *body) dropNames(want expected) error {
	if err := b.checkEmptyColumns(want); err != nil {
		return err
	}
	if b.takeMarkedHeader() {
		return b.dropRowNames(want)
	}
	if err := b.dropRowNames(want); err != nil {
		return err
	}
	if b.hasHeader() {
		return nil
	}
	first := b.rows[0]
	switch role := b.firstRowRole(); {
	case role == isData || want.rows == len(b.rows):
	case role == isNames || want.rows == len(b.rows)-1:
		b.rows = b.rows[1:]
	default:
		return atLine(first.line, "the row %.40q may be a header, as pandas writes one, or data: delete it if it is a header, and otherwise write its first number as %s.0",
			strings.Join(first.cells[b.skip:], ", "), first.cells[b.skip])
	}
	return nil
}

// checkEmptyColumns refuses to drop a column at either side that has a name and no values, as pandas writes one of NaN.
func (b *body) checkEmptyColumns(want expected) error {
	names, last := b.header.cells, b.rows[len(b.rows)-1]
	switch {
	case b.header.filled() < 2 || want.columns == b.width()-b.skip:
	case last.padded && len(names) > b.width() && all(b.rows, func(r row) bool { return len(r.cells) < len(names) }):
		return atLine(b.header.line, "the column %.40q has no values", names[len(names)-1])
	case b.skip > 0 && len(names) == b.width() && names[b.skip-1] != "":
		return atLine(b.header.line, "the column %.40q has no values", names[b.skip-1])
	}
	return nil
}

// checkTotal refuses a last row that is called Total or the like, and that adds up a column.
func checkTotal(last row, column []float64) error {
	name := slices.IndexFunc(last.cells, totalName().MatchString)
	if name < 0 || len(column) < 2 {
		return nil
	}
	const rounding = 0.01 // of a total that a spreadsheet shows with few digits
	sum, total := 0.0, column[len(column)-1]
	for _, x := range column[:len(column)-1] {
		sum += x
	}
	if math.Abs(sum-total) <= rounding*math.Abs(total) {
		return atLine(last.line, "the row %q adds up the others: delete it, or give it another name", last.cells[name])
	}
	return nil
}

func (b *body) width() int { return len(b.rows[len(b.rows)-1].cells) }

// hasHeader is false where the heading is only a title.
func (b *body) hasHeader() bool {
	names := b.header.filled()
	return names >= b.width()-b.skip && (names > 1 || b.header.line+1 == b.rows[0].line)
}

func column(rows []row, i int) []string {
	cells := make([]string, len(rows))
	for n, r := range rows {
		cells[n] = itemAt(r.cells, i)
	}
	return cells
}

// takeMarkedHeader makes the first row the header, where it holds numbers but is plainly of another kind than the rest.
func (b *body) takeMarkedHeader() bool {
	if len(b.rows) < 2 {
		return false
	}
	first, rest := b.rows[0], b.rows[1:]
	corner, names := itemAt(first.cells, b.skip), first.cells[min(b.skip+1, len(first.cells)):]
	for len(names) > 1 && names[0] == "" { // above an index of several levels
		names = names[1:]
	}
	index := column(rest, b.skip)
	areNumbered := countsFrom(names, 0) || len(names) > 1 && (countsFrom(names, 1) || areYears(names))
	var marked bool
	switch {
	case first.quoted == len(first.cells) && first.cells[len(first.cells)-1] != `""` && rest[0].quoted < first.quoted && !slices.ContainsFunc(first.cells, hasComma):
		marked = true
	case len(first.cells) == b.width()-1: // as pandas prints a frame, and R a matrix
		isNumbered := countsFrom(first.cells, 0) && countsFrom(index, 0) || countsFrom(first.cells, 1) && countsFrom(index, 1)
		marked = b.separator == ' ' && len(rest) > 1 && isNumbered
	case len(first.cells) != b.width() || len(names) == 0 || slices.Contains(index, ""):
	case corner == "" || corner == `""`:
		marked = areNumbered || len(names) > 1 && slices.Equal(names, index) || areRowNames(index)
	case isText(corner) && !slices.ContainsFunc(index, isText):
		marked = areNumbered
	}
	if !marked {
		return false
	}
	b.header, b.rows = first, rest
	if len(first.cells) == b.width() && isText(corner) && areNumbered {
		b.header.cells[b.skip] = "" // a word among numbered columns names the index
	}
	return true
}

func hasComma(cell string) bool { return strings.Contains(cell, ",") }

// dropRowNames moves skip past the columns that name the rows.
func (b *body) dropRowNames(want expected) error {
	header := b.header
	if unnamed := b.unnamedColumns(); unnamed > 0 {
		b.skip += unnamed
	} else if columns := b.width() - b.skip; columns > 1 {
		switch role := b.firstColumnRole(want); {
		case role == isData || role == isDoubtful && want.columns == columns:
			return nil
		case role == isNames || want.columns == columns-1 || want.vector && columns == 2:
			b.skip++
		case len(header.cells) < b.width():
			return atLine(header.line, "this line has too few words to name every column, so it may be a title, or a header above row names: "+
				"delete it if it is a title, and otherwise save the table without row names")
		default:
			return atLine(header.line, "the column %.40q may number the rows, or be data: save the table without it (index=False in pandas), "+
				"or give the param its number of columns, as in a[N, %d] without it and a[N, %d] with it", header.cells[b.skip], columns-1, columns)
		}
	}
	return nil
}

// unnamedColumns counts the first columns whose cells in the header are empty, as pandas and R leave them above row names.
func (b *body) unnamedColumns() int {
	if len(b.header.cells) != b.width() {
		return 0
	}
	names := b.header.cells[b.skip:]
	unnamed := slices.IndexFunc(names, func(name string) bool { return name != "" && name != `""` && !unnamedName().MatchString(name) })
	isCentredTitle := unnamed > 1 && unnamed == len(names)-1 && b.header.line+1 < b.rows[0].line
	if unnamed < 0 || isCentredTitle || slices.Contains(names[unnamed:], "") {
		return 0
	}
	return unnamed
}

func (b *body) firstColumnRole(want expected) role {
	cells := column(b.rows, b.skip)
	onlyNameIsQuoted := func(r row) bool { return r.firstQuoted && r.quoted == 1 && !hasComma(r.cells[0]) }
	switch {
	case b.skip == 0 && all(b.rows, onlyNameIsQuoted) && (len(b.rows) > 1 || b.header.quoted > 0):
		return isNames
	case areRowNames(cells) && (len(b.rows) > 1 || len(b.header.cells) >= b.width()-1):
		return isNames
	case len(b.header.cells) == 0 || !all(cells, isInteger):
		return isData
	case b.separator == ' ' && b.header.indented && len(b.header.cells) < b.width(): // as pandas and R print a frame
		if len(cells) > 1 && len(b.header.cells) == b.width()-1 && (countsFrom(cells, 0) || countsFrom(cells, 1)) {
			return isNames
		}
		return isDoubtful
	case !areDistinct(cells):
		return isData
	case len(b.header.cells) == b.width()-1:
		return b.roleBelowShortHeader(cells)
	case len(b.header.cells) != b.width():
		return isData
	}
	name, next := b.header.cells[b.skip], b.header.cells[b.skip+1]
	if indexName().MatchString(name) && !indexName().MatchString(next) {
		return isDoubtful
	}
	// An index may have any name. Only a param that takes any number of columns, or just one, would hide it.
	const fewestToCount = 3
	isOpen := want.vector || want.matrix && want.columns == AnySize
	if isOpen && len(cells) >= fewestToCount && countsFrom(cells, 0) && (want.vector || !b.listsEdges()) {
		return isDoubtful
	}
	return isData
}

// roleBelowShortHeader judges distinct whole numbers below a heading that has a cell too few, as R's write.table leaves it.
func (b *body) roleBelowShortHeader(cells []string) role {
	header := b.header
	switch {
	case header.padded || header.filled() != len(header.cells) || header.line+1 != b.rows[0].line:
		return isData
	case all(header.cells, isInteger):
		return isNames
	case len(header.cells) == 1 && b.separator != ' ' && strings.Contains(header.cells[0], " "): // a title
		return isData
	case len(header.cells) > 1 && len(cells) > 1 && (countsFrom(cells, 0) || countsFrom(cells, 1)) && !b.listsEdges():
		return isNames
	case len(header.cells) > 1 && (b.separator != ' ' || all(header.cells, defaultColumnName().MatchString)):
		return isNames
	}
	return isDoubtful
}

var defaultColumnName = lazy.Regexp(`^(V|X|Var)\d+$`)

// mostColumnsOfEdges counts two ends and a weight.
const mostColumnsOfEdges = 3

// listsEdges reports whether the first two columns may be the ends of edges: they hold no loop, and a node occurs in both.
func (b *body) listsEdges() bool {
	if b.width()-b.skip > mostColumnsOfEdges {
		return false
	}
	from, to := column(b.rows, b.skip), column(b.rows, b.skip+1)
	if !all(from, isCount) || !all(to, isCount) {
		return false
	}
	sources, shared := map[string]bool{}, false
	for _, node := range from {
		sources[node] = true
	}
	for i, node := range to {
		if number, _ := strconv.Atoi(node); node == from[i] || number > 2*len(to) { // so many edges have no more ends
			return false
		}
		shared = shared || sources[node]
	}
	return shared
}

// firstRowRole judges a first row of numbers that nothing marks. Only one that counts from 0, from 1 or from a year may be a header.
func (b *body) firstRowRole() role {
	first, rest := b.rows[0].cells[min(b.skip, len(b.rows[0].cells)):], b.rows[1:]
	years, fromOne := areYears(first), len(first) > 1 && countsFrom(first, 1)
	if len(rest) == 0 || !years && !fromOne && !countsFrom(first, 0) {
		return isData
	}
	var floats, integers int // columns
	pointZero := false
	for i := range first {
		cells := column(rest, b.skip+i)
		switch {
		case all(cells, isInteger):
			integers++
		case !slices.ContainsFunc(cells, isInteger):
			floats++
			pointZero = pointZero || slices.ContainsFunc(cells, func(cell string) bool { return strings.HasSuffix(cell, ".0") })
		case !years:
			return isData // pandas spells all the numbers of a column alike
		}
	}
	// Whoever writes 1.0 would not have written 0 for data, and three columns that count up are hardly chance.
	const fewestByDesign = 3
	switch {
	case fromOne && floats == len(first) && (pointZero || len(first) > fewestByDesign || b.skip > 0):
		return isDoubtful
	case fromOne: // 1, 2, 3 is what people type first
		return isData
	case floats == len(first) && (pointZero || len(first) >= fewestByDesign):
		return isNames
	case years && isYear(itemAt(rest[0].cells, b.skip)):
		return isData
	case years || pointZero:
		return isDoubtful
	case len(first) == 1 && integers == 1, b.continuesFirstRow(first):
		return isData
	}
	return isDoubtful
}

// continuesFirstRow reports whether the rows below 0, 1, 2, ... are of a pattern that would start with it.
func (b *body) continuesFirstRow(first []string) bool {
	second := b.rows[1].cells[min(b.skip, len(b.rows[1].cells)):]
	from, to := column(b.rows[1:], b.skip), column(b.rows[1:], b.skip+1)
	hasRowNames := b.skip > 0 && itemAt(b.rows[0].cells, b.skip-1) != ""
	sorted := slices.Sorted(slices.Values(first))
	isPermutation := func(r row) bool {
		return slices.Equal(slices.Sorted(slices.Values(r.cells[min(b.skip, len(r.cells)):])), sorted)
	}
	switch {
	case countsFrom(second, len(first)): // counting on
		return true
	case len(b.rows) == len(first) && countsFrom(from, 1): // distances between labels
		return true
	case all(b.rows, isPermutation):
		return true
	case len(first) > mostColumnsOfEdges || hasRowNames || !all(from, isCount) || !all(to, isCount):
		return false
	}
	// An edge from 0 to 1 is not listed again, and one of its ends has another edge. Nor has a graph loops.
	joined := false
	for i := range from {
		if from[i] == to[i] || from[i] == "0" && to[i] == "1" {
			return false
		}
		joined = joined || slices.Contains(first[:2], from[i]) || slices.Contains(first[:2], to[i])
	}
	return joined
}

// dropNamesOfSets is dropNames for rows of any lengths. Those often start with 0, 1, 2, so only what is marked is dropped.
func (b *body) dropNamesOfSets() {
	first := b.rows[0]
	if first.cells[0] == "" && countsFrom(first.cells[1:], 0) {
		b.header, b.rows = first, b.rows[1:]
	}
	corner := itemAt(b.header.cells, 0)
	isUnnamed := len(b.header.cells) > 1 && (corner == "" || unnamedName().MatchString(corner))
	isQuoted := all(b.rows, func(r row) bool { return r.firstQuoted && r.quoted == 1 && len(r.cells) > 1 })
	if isUnnamed || isQuoted {
		b.skip = 1
	}
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func isCount(cell string) bool { return cell != "" && strings.Trim(cell, "0123456789") == "" }

func isInteger(cell string) bool { return isCount(strings.TrimPrefix(cell, "-")) }

func countsFrom(cells []string, first int) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(first+i) {
			return false
		}
	}
	return len(cells) > 0
}

func isYear(cell string) bool {
	year, err := strconv.Atoi(cell)
	return err == nil && 1900 <= year && year <= 2100
}

// areYears reports whether the cells are two years or more in a row.
func areYears(cells []string) bool {
	if len(cells) < 2 || !isYear(cells[0]) {
		return false
	}
	first, _ := strconv.Atoi(cells[0])
	return countsFrom(cells, first)
}

func areDistinct(cells []string) bool {
	seen := map[string]bool{}
	for _, cell := range cells {
		if seen[cell] {
			return false
		}
		seen[cell] = true
	}
	return true
}

// areRowNames is false for a column with repeats, which is data that needs numbers.
func areRowNames(cells []string) bool {
	return all(cells, func(cell string) bool { return isText(cell) || date().MatchString(cell) }) && areDistinct(cells)
}
