// Package data reads and writes the arrays that models take and results give: NumPy and MATLAB files,
// images, volumes, tables and JSON.
//
// Binary formats are recognised by their content, and text by the file's name. Any file may be compressed.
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

// AnySize stands for an axis whose size the caller does not know.
const AnySize = -1

// Part is what to read of a file. But for Values, each is the name of a function in the arguments of a solve.
type Part string

// The parts of a file.
const (
	Values  Part = ""
	Alpha   Part = "alpha"   // the opacity of an image's pixels
	Indexes Part = "indexes" // their positions in its palette, or the samples of a grey image as they are stored
	Spacing Part = "spacing" // the size of a voxel along each axis
)

// Read loads an array, and says whether it is an image: [H, W] if grey, else [H, W, 3].
// A table with one row or one column has one axis. A member of an archive is named as in "file.npz:name".
func Read(path string) (a array.Array, isImage bool, err error) { return ReadShape(path, nil) }

// ReadShape is Read for a caller that expects a shape, or nil for none. That settles what a table cannot say: whether one row or
// one column is a vector or a matrix, and whether its first row or column is data. The array may still have another shape.
func ReadShape(path string, shape []int) (a array.Array, isImage bool, err error) {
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
	case kind == ".mat" || bytes.HasPrefix(content, []byte("MATLAB 5.0 MAT-file")):
		a, err = decodeMAT(content, member)
	case isNIfTI(content):
		a, err = decodeNIfTI(content, Values)
	case kind == ".json":
		a, err = decodeJSON(textfile.Decode(content))
	case slices.Contains(tableExtensions, kind):
		a, err = decodeTable(textfile.Decode(content), shape)
	case imageFormat(content) != nil:
		a, isImage, err = decodeImage(content, Values)
	default:
		err = unknownFormat(kind)
	}
	if err != nil {
		return array.Array{}, false, inFile(path, err)
	}
	return a, isImage, nil
}

// ReadPart loads what a file holds beside its values.
func ReadPart(path string, part Part) (a array.Array, err error) {
	content, err := textfile.Bytes(path)
	switch {
	case err != nil:
		return a, err
	case part == Spacing && isNIfTI(content):
		a, err = decodeNIfTI(content, part)
	case part == Spacing:
		err = errors.New("spacing takes a NIfTI file, and this is none")
	case imageFormat(content) != nil:
		a, _, err = decodeImage(content, part)
	default:
		err = fmt.Errorf("%s takes an image, and this is none", part)
	}
	return a, inFile(path, err)
}

// ReadMembers loads every array of a .npz file.
func ReadMembers(path string) ([]Member, error) {
	content, err := textfile.Bytes(path)
	if err != nil {
		return nil, err
	}
	members, err := decodeAllMembers(content)
	return members, inFile(path, err)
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

// SplitMember splits "file.npz:name" or "file.mat:name" into the file and the name. Any other path is all file.
func SplitMember(path string) (file, member string) {
	if i := strings.LastIndexByte(path, ':'); i >= 0 && (extension(path[:i]) == ".npz" || extension(path[:i]) == ".mat") {
		return path[:i], path[i+1:]
	}
	return path, ""
}

// extension is in lower case, and looks past that of a compressor.
func extension(path string) string { return strings.ToLower(filepath.Ext(textfile.UnpackedName(path))) }

func unknownFormat(kind string) error {
	switch kind {
	case ".npy", ".npz", ".nii", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".gif", ".bmp", ".pbm", ".pgm", ".ppm", ".pfm":
		return fmt.Errorf("the content is not that of a %s file", kind)
	case ".xlsx", ".xls", ".ods":
		return errors.New("a workbook cannot be read: save the sheet as CSV")
	case ".hdr", ".img", ".dcm", ".nrrd", ".nhdr", ".mha", ".mhd", ".mgz", ".mnc":
		return fmt.Errorf("a %s volume cannot be read: save it as .nii or .nii.gz", kind)
	case ".webp", ".heic", ".avif", ".jp2", ".exr", ".psd", ".svg":
		return fmt.Errorf("a %s image cannot be read: save it as PNG or TIFF", kind)
	case ".h5", ".hdf5", ".nc", ".pkl", ".pt", ".parquet", ".feather", ".rds", ".rdata", ".mtx":
		return fmt.Errorf("data in a %s file cannot be read: save it as .npy or CSV", kind)
	}
	return errors.New("this is not a format of data: use .npy, .npz, .mat, .nii, .csv, .tsv, .txt, .json, PNG, JPEG, TIFF, GIF, BMP, PBM, PGM, PPM or PFM")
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
