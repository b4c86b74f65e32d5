package data

import (
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/atomicfile"
	"github.com/quench-mrf/quench/internal/textfile"
)

// Formats lists the extensions that Write knows, for messages.
const Formats = ".npy, .npz, .png, .tif, .nii, .nii.gz, .csv, .tsv or .json"

// OutputFormat returns the usual extension of the format that a path names, or "" if Write does not know it.
func OutputFormat(path string) string {
	name := strings.ToLower(path)
	if strings.HasSuffix(name, ".nii.gz") {
		return ".nii"
	}
	switch extension := filepath.Ext(name); extension {
	case ".tiff":
		return ".tif"
	case ".npy", ".npz", ".png", ".tif", ".nii", ".csv", ".tsv", ".json":
		return extension
	}
	return ""
}

// Writable reports whether Write knows the format that a path names.
func Writable(path string) bool { return OutputFormat(path) != "" }

// CheckShape reports why the format that a path names cannot hold an array of this shape.
func CheckShape(path string, shape []int) error {
	var needs string
	switch format, isEmpty := OutputFormat(path), array.Size(shape) == 0; {
	case format == ".png" && (isEmpty || len(shape) != 2 && (len(shape) != 3 || shape[2] != 3)):
		needs = "a PNG image needs the shape [H, W] or [H, W, 3], not"
	case format == ".tif" && (isEmpty || len(shape) < 2):
		needs = "a TIFF file needs rows and columns, but the shape is"
	case format == ".nii" && (isEmpty || len(shape) < 1 || len(shape) > mostNIfTIAxes):
		needs = "a NIfTI file needs one to seven axes, none empty, but the shape is"
	case (format == ".csv" || format == ".tsv") && len(shape) > 2:
		needs = "a table has two axes at most, but the shape is"
	default:
		return nil
	}
	return fmt.Errorf("cannot write %s: %s %s: use .npy or .json", path, needs, array.FormatShape(shape))
}

// Write saves an array in one of the Formats, and replaces the file atomically.
// It changes no value: what a format cannot hold is an error.
func Write(path string, a array.Array) error { return WritePlaced(path, a, nil) }

// WritePlaced is Write, and gives a NIfTI file a geometry.
func WritePlaced(path string, a array.Array, geometry *Geometry) error {
	if !Writable(path) {
		return fmt.Errorf("cannot write %s: the name should end in %s", path, Formats)
	}
	if err := CheckShape(path, a.Shape); err != nil {
		return err
	}
	encode := map[string]func(io.Writer, array.Array) error{
		".npy": encodeNPY, ".png": encodePNG, ".tif": encodeTIFF, ".nii": geometry.encodeNIfTI,
		".json": encodeJSON, ".csv": encodeTable(','), ".tsv": encodeTable('\t'),
		".npz": func(w io.Writer, a array.Array) error { return encodeNPZ(w, []Member{{"arr_0", a}}) }, // as np.savez names it
	}[OutputFormat(path)]
	return atomicfile.Write(path, func(w io.Writer) error {
		if err := a.Check(); err != nil {
			return err
		}
		return textfile.Pack(w, path, func(w io.Writer) error { return encode(w, a) })
	})
}

// WriteMembers saves several arrays as a .npz file, atomically.
func WriteMembers(path string, members []Member) error {
	return atomicfile.Write(path, func(w io.Writer) error { return encodeNPZ(w, members) })
}

func appendNumber(out []byte, x float64) []byte {
	if isWhole(x) {
		return strconv.AppendInt(out, int64(x), 10)
	}
	return strconv.AppendFloat(out, x, 'g', -1, 64)
}
