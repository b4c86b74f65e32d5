package quench

import (
	"bytes"

	"github.com/quench-mrf/quench/internal/atomicfile"
	"github.com/quench-mrf/quench/runtime/display"
)

// Save draws a plot, a picture, a result, a table, or a Row or Column of them, as a figure for a paper. The path ends in .pdf,
// .svg or .png, and the file is replaced atomically. To keep an array's numbers, use Write.
func Save(path string, value any) error { return new(Host).Save(path, value) }

// Save is the function Save.
func (h *Host) Save(path string, value any) error {
	var figure bytes.Buffer
	if err := display.Write(&figure, path, value); err != nil {
		return err
	}
	return atomicfile.WriteFile(resolve(h.Dir, path), figure.Bytes())
}
