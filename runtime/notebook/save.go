package notebook

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/paths"
	"github.com/quench-mrf/quench/internal/textfile"
)

// CheckOutput says why Save could not write a file of this name.
func (f *File) CheckOutput(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	if _, err := f.writer(path); err != nil || isNotebook(path) {
		return err
	}
	return paths.Spare(path, []string{f.path})
}

func isNotebook(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

// Save writes the notebook after a run, and says where. It loses nothing: a failed run goes beside an earlier output, and
// edits that were saved to the notebook's own file during the run stay.
func (f *File) Save(path string, failed bool) (news string, err error) {
	if _, missing := os.Stat(path); failed && missing == nil {
		path = beside(path, "failed")
	}
	if err := f.CheckOutput(path); err != nil {
		return "", err
	}
	if !paths.Same(path, f.path) {
		return "wrote " + path, f.Write(path)
	}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return "wrote " + path, f.Write(path)
	}
	if text, err := textfile.Read(path); err == nil && bytes.Equal(text, f.text) {
		return "wrote " + path, f.Write(path)
	}
	edited, err := Read(path)
	if err == nil {
		err = edited.claim()
	}
	if err != nil {
		other := beside(path, "run")
		return fmt.Sprintf("wrote %s, since the notebook was changed during the run: %v", other, err), f.Write(other)
	}
	news = fmt.Sprintf("wrote %s, and kept the edits that were saved during the run", path)
	if notRun := edited.adoptOutputs(f); notRun > 0 {
		news += fmt.Sprintf("; code cells that are new or changed, and so were not run: %d", notRun)
	}
	return news, edited.Write(path)
}

func beside(path, mark string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + "." + mark + extension
}

// adoptOutputs gives each code cell the outputs of the cell with its source in a notebook that was run, and counts those
// that have none. Cells with equal sources are told apart by their ids, or else by their order.
func (f *File) adoptOutputs(ran *File) (notRun int) {
	if ran.injected != nil {
		at, _ := f.makeRoom()
		f.cells[at] = ran.injected
		child(f.root, "metadata")["papermill"] = child(ran.root, "metadata")["papermill"]
	}
	isText := func(c cell) bool { return c.kind() != "code" }
	waiting, spare := slices.DeleteFunc(slices.Clone(f.cells), isText), slices.DeleteFunc(slices.Clone(ran.cells), isText)
	for _, byID := range []bool{true, false} {
		waiting = slices.DeleteFunc(waiting, func(c cell) bool {
			i := slices.IndexFunc(spare, func(other cell) bool { return other.source() == c.source() && (!byID || other.id() == c.id()) })
			if i < 0 {
				return false
			}
			c["execution_count"], c["outputs"] = spare[i]["execution_count"], spare[i]["outputs"]
			delete(child(c, "metadata"), "execution")
			spare = slices.Delete(spare, i, i+1)
			return true
		})
	}
	return len(waiting)
}

func (c cell) id() string {
	id, _ := c["id"].(string)
	return id
}
