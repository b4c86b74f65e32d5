// Package data reads and writes the arrays that models take and results give: NumPy files, images, tables and JSON.
//
// Binary formats are recognised by their content, and text by the file's name. Any file may be gzipped.
// An error names the file and, in text, the line.
package data

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/textfile"
)

// Limits on the array that a small file may announce.
const (
	maxElements = 1<<30 - 1
	maxAxes     = 32
)

// Read loads an array, and says whether it is an image: [H, W] if grey, else [H, W, 3].
// A table with one row or one column has one axis. A member of an archive is named as in "file.npz:name".
func Read(path string) (a array.Array, isImage bool, err error) {
	return ReadAxes(path, -1)
}

// ReadAxes is Read for a caller that wants so many axes, or does not know (-1). That settles what a table cannot say:
// whether one row or one column is a vector or a matrix. The array may still have another number of axes.
func ReadAxes(path string, axes int) (a array.Array, isImage bool, err error) {
	file, member := SplitMember(path)
	content, err := textfile.Bytes(file)
	if err != nil {
		return a, false, err
	}
	switch kind := extension(file); {
	case len(content) == 0:
		err = errors.New("the file is empty")
	case bytes.HasPrefix(content, []byte(npyMagic)):
		a, err = decodeNPY(content)
	case bytes.HasPrefix(content, []byte("PK")) && kind == ".npz":
		a, err = decodeNPZ(content, member)
	case kind == ".json":
		a, err = decodeJSON(textfile.Decode(content))
	case slices.Contains(tableExtensions, kind):
		a, err = decodeTable(textfile.Decode(content), axes)
	case imageFormat(content) != nil:
		a, isImage, err = decodeImage(content)
	default:
		err = unknownFormat(kind)
	}
	if err != nil {
		return array.Array{}, false, inFile(path, err)
	}
	return a, isImage, nil
}

// ReadSets loads lists of indexes of any lengths: a JSON array of arrays, the lines of a table, or the rows of an array.
func ReadSets(path string) ([][]int, error) {
	kind := extension(path)
	if kind != ".json" && !slices.Contains(tableExtensions, kind) {
		a, _, err := Read(path)
		if err != nil {
			return nil, err
		}
		sets, err := rowsAsSets(a)
		return sets, inFile(path, err)
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	decode := decodeTableSets
	if kind == ".json" {
		decode = decodeJSONSets
	}
	sets, err := decode(text)
	return sets, inFile(path, err)
}

func rowsAsSets(a array.Array) ([][]int, error) {
	if len(a.Shape) != 2 || a.Shape[1] == 0 {
		return nil, fmt.Errorf("sets need an array with a row for each, but its shape is %s", array.FormatShape(a.Shape))
	}
	sets := make([][]int, a.Shape[0])
	for i, value := range a.Data {
		row := i / a.Shape[1]
		if !isIndex(value) {
			return nil, fmt.Errorf("%v, in row %d, is not an index", value, row)
		}
		sets[row] = append(sets[row], int(value))
	}
	return sets, nil
}

func isIndex(x float64) bool { return x >= 0 && isWhole(x) }

func isWhole(x float64) bool { return -1<<53 <= x && x <= 1<<53 && x == float64(int64(x)) }

// SplitMember splits "file.npz:name" into the file and the name. Any other path is all file.
func SplitMember(path string) (file, member string) {
	if i := strings.LastIndexByte(path, ':'); i >= 0 && extension(path[:i]) == ".npz" {
		return path[:i], path[i+1:]
	}
	return path, ""
}

// extension is in lower case, and looks past .gz.
func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

func unknownFormat(kind string) error {
	switch kind {
	case ".npy", ".npz", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm":
		return fmt.Errorf("the content is not that of a %s file", kind)
	case ".xlsx", ".xls", ".ods":
		return errors.New("a workbook cannot be read: save the sheet as CSV")
	}
	return errors.New("this is not a format of data: use .npy, .npz, .csv, .tsv, .txt, .json, PNG, JPEG, TIFF, BMP, PGM or PPM")
}

// lineError is a fault on one line of a text.
type lineError struct {
	line    int
	message string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.message) }

func atLine(line int, format string, args ...any) error {
	return &lineError{line, fmt.Sprintf(format, args...)}
}

// inFile puts the path before an error, and passes nil through.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s:%w", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}
