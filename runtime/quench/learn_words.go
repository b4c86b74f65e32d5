package quench

// Truths that are written as words: the names or values of labels, and marks for those that are unknown.

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/textfile"
	"github.com/quench-mrf/quench/runtime/data"
)

// writtenTruth reads the words that stand in a file, or in place of its name. If there are none, it returns the error
// that the source gave as data.
func writtenTruth(source string, v dsl.Variable, asData error) (Array, error) {
	if column := columnOfLabels(source, v); column != nil {
		return namedTruth(column, v)
	}
	isLabel := func(word string) bool { return isLabelWord(word, v) }
	if text, err := textfile.Read(source); err == nil {
		if words := wordsOf(string(text)); slices.ContainsFunc(words, isLabel) {
			return namedTruth(words, v)
		}
		return Array{}, asData
	}
	name := filepath.Base(source)
	hasExtension := strings.ContainsFunc(filepath.Ext(name), unicode.IsLetter)
	words := wordsOf(name)
	if hasExtension && !slices.ContainsFunc(words, isLabel) {
		return Array{}, asData
	}
	values, err := namedTruth(words, v)
	if err != nil && len(words) == 1 {
		err = fmt.Errorf("%w, and as a label: %w", asData, err)
	}
	return values, err
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`,;"[]`, c) })
}

func isLabelWord(word string, v dsl.Variable) bool {
	return word == unknownLabel || positionOfName(word, v.Names) >= 0
}

// positionOfName returns the position of a name, or else of the only one that differs from it in letter case, or else -1.
func positionOfName(word string, names []string) int {
	if position := slices.Index(names, word); position >= 0 {
		return position
	}
	isAlike := func(name string) bool { return strings.EqualFold(name, word) }
	position := slices.IndexFunc(names, isAlike)
	if slices.ContainsFunc(names[position+1:], isAlike) {
		return -1
	}
	return position
}

// columnOfLabels returns the one column of a table with a header that names some of a variable's labels, or nil.
func columnOfLabels(path string, v dsl.Variable) []string {
	table, err := data.ReadTable(path)
	if err != nil {
		return nil
	}
	isLabel := func(word string) bool { return isLabelWord(word, v) }
	columns := slices.DeleteFunc(table.Columns, func(c array.Column) bool { return !slices.ContainsFunc(c.Words, isLabel) })
	if len(columns) > 1 { // the others may hold such a word by chance, as a sentence may hold a question mark
		columns = slices.DeleteFunc(columns, func(c array.Column) bool {
			return slices.ContainsFunc(c.Words, func(word string) bool { return !isLabel(word) })
		})
	}
	if len(columns) != 1 || isLabel(columns[0].Name) {
		return nil
	}
	return columns[0].Words
}

// unknownLabel stands among the names of labels for one that is not known.
const unknownLabel = "?"

func namedTruth(words []string, v dsl.Variable) (Array, error) {
	values := array.New(len(words))
	if len(words) == array.Size(v.Shape) {
		values.Shape = v.Shape
	}
	for i, word := range words {
		position := positionOfName(word, v.Names)
		number, notNumber := strconv.ParseFloat(word, 64)
		switch {
		case position >= 0:
			values.Data[i] = v.Labels[position]
		case word == unknownLabel:
			values.Data[i] = math.NaN()
		case notNumber == nil:
			values.Data[i] = number
		default:
			return values, grammar.Errorf(nil, "label %d is %.40q, which is none of the labels of %s", i+1, word, v.Name).Suggest(word, v.Names)
		}
	}
	return values, nil
}
