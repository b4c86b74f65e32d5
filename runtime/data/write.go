package data

import (
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/atomicfile"
)

var encoders = map[string]func(io.Writer, array.Array) error{
	".npy": encodeNPY, ".png": encodePNG, ".json": encodeJSON, ".csv": encodeTable(','), ".tsv": encodeTable('\t'),
}

// Writable reports whether Write knows the format that a path names.
func Writable(path string) bool { return encoders[strings.ToLower(filepath.Ext(path))] != nil }

// CheckShape reports why the format that a path names cannot hold an array of this shape.
func CheckShape(path string, shape []int) error {
	var needs string
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".png" && (array.Size(shape) == 0 || len(shape) != 2 && (len(shape) != 3 || shape[2] != 3)):
		needs = "a PNG image needs the shape [H, W] or [H, W, 3], not"
	case (extension == ".csv" || extension == ".tsv") && len(shape) > 2:
		needs = "a table has two axes at most, but the shape is"
	default:
		return nil
	}
	return fmt.Errorf("cannot write %s: %s %s: use .npy or .json", path, needs, array.FormatShape(shape))
}

// Write saves an array as .npy, .png, .csv, .tsv or .json, and replaces the file atomically.
// It changes no value: what a format cannot hold is an error.
func Write(path string, a array.Array) error {
	if !Writable(path) {
		return fmt.Errorf("cannot write %s: the name should end in .npy, .png, .csv, .tsv or .json", path)
	}
	if err := CheckShape(path, a.Shape); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		if err := a.Check(); err != nil {
			return err
		}
		return encoders[strings.ToLower(filepath.Ext(path))](w, a)
	})
}

func appendNumber(out []byte, x float64) []byte {
	if isWhole(x) {
		return strconv.AppendInt(out, int64(x), 10)
	}
	return strconv.AppendFloat(out, x, 'g', -1, 64)
}
