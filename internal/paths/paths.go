// Package paths keeps a user's folders out of what gets published, and a run's inputs from being replaced by its outputs.
package paths

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Physical returns an absolute path with no symbolic link in the part of it that exists. Only from such a path does
// ".." lead where its text says.
func Physical(path string) string {
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd() // failing that, the path stays relative
		if here != "" {
			path = here + string(filepath.Separator) + path // not joined, which would cancel ".." against a link
		}
	}
	if physical, err := filepath.EvalSymlinks(path); err == nil {
		return physical
	}
	dir, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	if dir == "" || name == "" {
		return path
	}
	return filepath.Join(Physical(dir), name)
}

// Between returns the way from one folder to another, with forward slashes. It is empty where there is none, as between
// two drives.
func Between(from, to string) string {
	if from == to {
		return "."
	}
	way, _ := filepath.Rel(Physical(from), Physical(to))
	return filepath.ToSlash(way)
}

// From names a file as seen from an absolute folder. A file that shares only the root with the folder keeps its absolute
// path: the relative one would spell that out all the same, and break when the folder moves.
func From(folder, file string) string {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return file
	}
	if way, err := filepath.Rel(folder, absolute); err == nil && filepath.IsLocal(way) {
		return filepath.ToSlash(way)
	}
	folder, physical := Physical(folder), filepath.Join(Physical(filepath.Dir(absolute)), filepath.Base(absolute))
	way, err := filepath.Rel(folder, physical)
	if err != nil || top(folder) != top(physical) {
		return absolute
	}
	return filepath.ToSlash(way)
}

// top returns the first name below the root.
func top(absolute string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(filepath.ToSlash(absolute[len(filepath.VolumeName(absolute)):]), "/"), "/")
	return name
}

// Same reports whether two paths lead to one file, through any links. The file need not exist yet.
func Same(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	if errFirst != nil && errSecond != nil {
		return Physical(a) == Physical(b)
	}
	return os.SameFile(first, second)
}

// Spare refuses an output that is one of the inputs, under any name. A terminal or a pipe may be both.
func Spare(output string, inputs []string) error {
	target, err := os.Stat(output)
	if err != nil || !target.Mode().IsRegular() {
		return nil
	}
	for _, input := range inputs {
		if source, err := os.Stat(input); err != nil || !os.SameFile(source, target) {
			continue
		}
		if filepath.Base(input) != filepath.Base(output) {
			return fmt.Errorf("cannot write %s: it is %s, an input of this run, which would be lost; name another file", output, filepath.Base(input))
		}
		return fmt.Errorf("cannot write %s: it is an input of this run, which would be lost; name another file", output)
	}
	return nil
}
