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
	if err := spareInputsOf(value, resolve(h.Dir, path)); err != nil {
		return err
	}
	var figure bytes.Buffer
	if err := display.Write(&figure, path, value); err != nil {
		return err
	}
	return atomicfile.WriteFile(resolve(h.Dir, path), figure.Bytes())
}

// spareInputsOf refuses to save a figure over a file that one of its results was computed from.
func spareInputsOf(value any, path string) error {
	switch v := value.(type) {
	case *Result:
		if v != nil {
			return v.origin.spare(path)
		}
	case *Runs:
		if v != nil {
			return v.lab.spare(path)
		}
	case Panel:
		return spareInputsOf(v.Value, path)
	case Column:
		return spareInputsOf(Row(v), path)
	case Row:
		for _, panel := range v {
			if err := spareInputsOf(panel.Value, path); err != nil {
				return err
			}
		}
	}
	return nil
}
