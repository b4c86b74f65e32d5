package quench

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/paths"
)

// Results get published, so they name files as seen from the working directory, and that as seen from the result.
// They also know which files their run read, and are never saved over one.

func (h *Host) workingDir() string {
	dir, _ := filepath.Abs(h.Dir) // failing that, files are found from wherever the process is
	return dir
}

// publish returns a source, as resolve gave it, with its paths as seen from the working directory.
func (h *Host) publish(source string) string {
	return mapPaths(source, func(path string) string {
		if path == "" || h.Dir == "" && !filepath.IsAbs(path) {
			return path
		}
		return paths.From(h.workingDir(), path)
	})
}

// publishText takes a directory off the front of the paths in a text, such as a note.
func publishText(dir, text string) string {
	if filepath.Dir(dir) == dir {
		return text
	}
	return strings.ReplaceAll(text, dir+string(filepath.Separator), "")
}

// files returns the files of the model, its data and the evidence, and any others that the run read.
func (p *provenance) files() []string {
	if p == nil {
		return nil
	}
	named := append([]string{p.Model.Path}, p.AlsoRead...)
	if p.Evidence != nil {
		named = append(named, p.Evidence.Path)
	}
	for _, source := range p.Data {
		named = append(named, filesOf(source.Path)...)
	}
	var files []string
	dir := paths.Physical(p.Directory)
	for _, path := range named {
		if path != "" {
			files = append(files, resolve(dir, path))
		}
	}
	return files
}

// read notes further files that the run has read.
func (p *provenance) read(files ...string) {
	for _, file := range files {
		if path := paths.From(p.Directory, file); !slices.Contains(p.AlsoRead, path) {
			p.AlsoRead = append(p.AlsoRead, path)
		}
	}
}

// spare refuses an output that would replace an input.
func (p *provenance) spare(output string) error {
	if info, err := os.Stat(output); err != nil || info.IsDir() { // most outputs are new, so spare the work of listing
		return nil
	}
	return paths.Spare(output, p.files())
}

// filesNamedBy returns the files that the solve statements among these name, for a model, data or a start.
func filesNamedBy(statements []grammar.Statement, dir string) (files []string) {
	for _, statement := range statements {
		solve, ok := statement.(*grammar.Solve)
		if !ok {
			continue
		}
		var literals []*grammar.String
		if solve.Path != nil {
			literals = append(literals, solve.Path)
		}
		if solve.Solver != nil {
			literals = append(literals, nodesOf[*grammar.String](solve.Solver)...)
		}
		for _, arg := range solve.Args {
			literals = append(literals, nodesOf[*grammar.String](arg.Value)...)
		}
		for _, literal := range literals {
			files = append(files, filesOf(resolve(dir, literal.Value))...)
		}
	}
	return files
}

// fileOfLabeling returns the file that a start names, if it names one.
func fileOfLabeling(labeling any, dir string) []string {
	switch v := labeling.(type) {
	case string:
		return filesOf(resolve(dir, v))
	case resolvedPath:
		return filesOf(string(v))
	}
	return nil
}

// folderOf returns the folder that holds a file, which a link to it need not be in.
func folderOf(path string) string { return filepath.Dir(paths.Physical(path)) }
