package format

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// The Bayesian Interchange Format 0.15 (Cozman, 1998), as bnlearn, pgmpy, pyAgrum and JavaBayes write it:
//
//	variable B { type discrete [ 2 ] { b0, b1 }; }
//	probability ( B | A ) { (a0) 0.2, 0.8; default 0.5, 0.5; }
//
// In place of rows there may be one `table`, in which the child runs slowest and the last parent fastest.

type bifReader struct {
	*scanner
	factors
	names     Names
	variables map[string]int32
	hasTable  []bool
	notes     []string
}

const bifMarks = "{}()[];,|"

func readBIF(s *scanner, file *File) *mrf.Builder {
	blankSlashComments(s.text)
	r := bifReader{scanner: s, variables: map[string]int32{}}
	if !s.more() {
		s.cutShort("a network")
	}
	for s.more() {
		switch keyword := r.token("a block"); strings.ToLower(keyword) {
		case "network":
			r.skipPast('{')
			r.block(func(string) { r.unexpected("a property") })
		case "variable":
			r.readVariable()
		case "probability":
			r.readProbability()
		default:
			r.unexpected("network, variable or probability")
		}
	}
	if v := slices.Index(r.hasTable, false); v >= 0 {
		s.fail("%s has no probabilities: is the file cut short?", r.names.Variables[v])
	} else if len(r.counts) == 0 {
		s.cutShort("a variable")
	}
	if s.err != nil {
		return nil
	}
	file.Notes = r.notes
	b := r.builder(0)
	r.names.keep(file, b)
	return b
}

// blankSlashComments overwrites comments in the style of C with spaces, outside quotes.
func blankSlashComments(text []byte) {
	if bytes.IndexByte(text, '/') < 0 {
		return
	}
	quoted := false
	for i := 0; i+1 < len(text); i++ {
		quoted = quoted != (text[i] == '"') && !isLineEnd(text[i])
		if quoted || text[i] != '/' || text[i+1] != '/' && text[i+1] != '*' || i > 0 && text[i-1] == ':' && text[i+1] == '/' {
			continue
		}
		length := bytes.IndexAny(text[i:], "\r\n")
		if text[i+1] == '*' {
			length = bytes.Index(text[i+2:], []byte("*/")) + len("/**/")
		}
		for end := i + max(length, 0); i < end; i++ {
			if !isLineEnd(text[i]) {
				text[i] = ' '
			}
		}
		i--
	}
}

// token reads a mark, a word, or the text between quotes.
func (r *bifReader) token(what string) string {
	if !r.begin(what) {
		return ""
	}
	rest := r.text[r.at:]
	switch end := bytes.IndexAny(rest[1:], "\"\r\n"); {
	case rest[0] == '"' && end >= 0 && rest[1+end] == '"':
		r.at += end + 2
		return string(rest[1 : 1+end])
	case strings.IndexByte(bifMarks, rest[0]) >= 0:
		r.at++
	default:
		r.at += slices.IndexFunc(rest, func(c byte) bool { return isSpace(c) || strings.IndexByte(bifMarks, c) >= 0 })
	}
	return string(r.text[r.start:r.at])
}

func (r *bifReader) accept(mark byte) bool {
	found := r.more() && r.text[r.at] == mark
	if found {
		r.start, r.at = r.at, r.at+1
	}
	return found
}

func (r *bifReader) expect(mark byte) {
	if !r.accept(mark) {
		what := fmt.Sprintf("%q", string(mark))
		r.token(what)
		r.unexpected(what)
	}
}

func (r *bifReader) skipPast(mark byte) {
	for r.err == nil && !r.accept(mark) {
		r.token(fmt.Sprintf("%q", string(mark)))
	}
}

// block passes on the first token of each statement up to the closing brace, but for properties.
func (r *bifReader) block(statement func(first string)) {
	for r.err == nil && !r.accept('}') {
		if first := strings.ToLower(r.token(`"}"`)); first == "property" {
			r.skipPast(';')
		} else if first != ";" {
			statement(first)
		}
	}
}

// nameList reads names up to a closing mark. Commas are optional, but where they stand, or only one name is wanted,
// a name may hold spaces and brackets.
func (r *bifReader) nameList(closer byte, wanted int) (names []string) {
	const what = "a name"
	end := bytes.IndexAny(r.text[r.at:], string(closer)+`;"`)
	if end >= 0 && r.text[r.at+end] == closer {
		if items := strings.Split(string(r.text[r.at:r.at+end]), ","); len(items) == wanted {
			for _, item := range items {
				names = append(names, strings.TrimSpace(item))
			}
			r.start, r.at = r.at+end, r.at+end+1
			return names
		}
	}
	for r.err == nil && !r.accept(closer) {
		if !r.accept(',') && !r.accept('|') {
			names = append(names, r.token(what))
		}
	}
	return names
}

func (r *bifReader) readVariable() {
	name := r.token("the name of a variable")
	if _, seen := r.variables[name]; seen {
		r.fail("there are two variables called %.40q", name)
	}
	var labels []string
	r.expect('{')
	r.block(func(first string) {
		if first != "type" || !strings.EqualFold(r.token("discrete"), "discrete") {
			r.unexpected("type discrete")
		}
		r.expect('[')
		count := r.whole(parseNumber([]byte(r.token("a number of labels"))), "a number of labels", 1, maxLabels)
		r.expect(']')
		r.expect('{')
		labels = r.nameList('}', count)
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(labels)))); len(labels) != count || distinct != count {
			r.fail("%s announces %d labels, but has %d, of which %d differ", name, count, len(labels), distinct)
		}
	})
	if labels == nil {
		r.fail("%s has no type", name)
	}
	r.variables[name] = int32(len(r.counts))
	r.counts, r.hasTable = append(r.counts, int32(len(labels))), append(r.hasTable, false)
	r.names.Variables, r.names.Labels = append(r.names.Variables, name), append(r.names.Labels, labels)
}

// readProbability adds a factor whose scope is the parents, and then the child.
func (r *bifReader) readProbability() {
	r.expect('(')
	var family []int32
	for _, name := range r.nameList(')', 0) {
		v, ok := r.variables[name]
		if !ok || slices.Contains(family, v) {
			r.fail("%.40q is not a variable that has been declared, or is named twice", name)
		}
		family = append(family, v)
	}
	if len(family) == 0 {
		r.fail("these probabilities name no variable")
	}
	if r.err != nil {
		return
	}
	child, parents := family[0], family[1:]
	name, count := r.names.Variables[child], int(r.counts[child])
	if r.hasTable[child] {
		r.fail("%s has probabilities already", name)
	}
	r.hasTable[child], r.scopes = true, append(append(r.scopes, parents...), child)
	costs := r.sparseTable(math.NaN(), r.fail)
	var usual []float64
	r.expect('{')
	r.block(func(first string) {
		switch rows := len(costs) / count; first {
		case "table":
			for i, cost := range r.costs(len(costs)) {
				costs[i%rows*count+i/rows] = cost
			}
		case "default":
			usual = r.costs(count)
		case "(":
			row := costs[r.readRow(parents)*count:]
			if !math.IsNaN(row[0]) {
				r.fail("this row of %s is given twice", name)
			}
			copy(row, r.costs(count))
		default:
			r.unexpected("table, default, or the labels of the parents")
		}
	})
	for row := range slices.Chunk(costs, count) {
		if math.IsNaN(row[0]) && copy(row, usual) == 0 {
			r.fail("%s has no probabilities for some labels of its parents, and no default", name)
		}
	}
	if r.err == nil && r.notes == nil && !sumsToOne(costs, count, 1) {
		r.notes = []string{fmt.Sprintf("the probabilities of %s do not sum to 1, and are used as they are", name)}
	}
	r.add(r.addTable(costs))
}

func (r *bifReader) readRow(parents []int32) (row int) {
	labels := r.nameList(')', len(parents))
	if len(labels) != len(parents) {
		r.fail("this row has %d labels for %d parents", len(labels), len(parents))
		return 0
	}
	for i, v := range parents {
		position := slices.Index(r.names.Labels[v], labels[i])
		if position < 0 {
			r.fail("%s has no label %.40q", r.names.Variables[v], labels[i])
			return 0
		}
		row = row*int(r.counts[v]) + position
	}
	return row
}

// costs reads so many probabilities and a semicolon.
func (r *bifReader) costs(wanted int) (costs []float64) {
	const what = "a probability"
	var word []byte
	for r.err == nil && !r.accept(';') {
		if r.accept(',') {
			continue
		}
		word = append(append(word[:0], r.token(what)...), ' ')
		cost, end := scanProbabilityCost(word, 0)
		if !isCost(cost) || end != len(word)-1 {
			r.unexpected(what)
		}
		costs = append(costs, cost)
	}
	if len(costs) != wanted {
		r.fail("%d probabilities are needed here, but %d are given", wanted, len(costs))
		return nil
	}
	return costs
}
