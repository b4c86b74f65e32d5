// Package notebook reads, runs and writes .ipynb files without Jupyter.
package notebook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/atomicfile"
	"github.com/quench-mrf/quench/internal/paths"
	"github.com/quench-mrf/quench/internal/textfile"
	"github.com/quench-mrf/quench/runtime"
	"github.com/quench-mrf/quench/runtime/display"
)

// object is a JSON object. A file is kept as these, so that what this package does not know is written back unchanged.
type object = map[string]any

// File is a notebook in nbformat 4.
type File struct {
	name  string
	dir   string
	root  object
	cells []cell

	path     string // absolute, since a run changes the working directory
	text     []byte // as it was read
	injected cell   // the parameters of the run, if it had any
}

type cell object

// Read reads a notebook.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	f := &File{name: path, path: paths.Physical(path), text: text}
	if f.dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&f.root); err != nil {
		offset := len(text)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = int(syntax.Offset)
		}
		return nil, fmt.Errorf("%s:%d: not a notebook: %w", path, 1+bytes.Count(text[:offset], []byte("\n")), err)
	}
	cells, ok := f.root["cells"].([]any)
	if !ok || f.root["nbformat"] != json.Number("4") {
		return nil, fmt.Errorf(`%s: not a notebook in nbformat 4, which has "nbformat": 4 and a list of "cells"`, path)
	}
	for i, item := range cells {
		c, _ := item.(object)
		if _, ok := joined(c["source"]); !ok || !slices.Contains([]string{"code", "markdown", "raw"}, cell(c).kind()) {
			return nil, fmt.Errorf(`%s: cell %d needs a "source" of text, and a "cell_type" of code, markdown or raw`, path, i+1)
		}
		child(c, "metadata")
		f.cells = append(f.cells, c)
	}
	return f, nil
}

// Dir returns the absolute path of the notebook's folder.
func (f *File) Dir() string { return f.dir }

// child returns the object under a key, and makes it if there is none.
func child(parent object, key string) object {
	o, ok := parent[key].(object)
	if !ok {
		o = object{}
		parent[key] = o
	}
	return o
}

// joined reads nbformat's multiline string: a string, or a list of them.
func joined(value any) (string, bool) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	var b strings.Builder
	for _, item := range list {
		line, ok := item.(string)
		if !ok {
			return "", false
		}
		b.WriteString(line)
	}
	return b.String(), true
}

// split writes a multiline string as Jupyter does, a line to an item, so that versions of a file compare well.
func split(text string) []any {
	list := []any{}
	for line := range strings.Lines(text) {
		list = append(list, line)
	}
	return list
}

func (c cell) kind() string {
	kind, _ := c["cell_type"].(string)
	return kind
}

func (c cell) source() string {
	text, _ := joined(c["source"])
	return text
}

func (c cell) tagged(tag string) bool {
	tags, _ := child(c, "metadata")["tags"].([]any)
	return slices.ContainsFunc(tags, func(t any) bool { return t == tag })
}

func (c cell) outputs() (outputs []object) {
	list, _ := c["outputs"].([]any)
	for _, item := range list {
		if output, ok := item.(object); ok {
			outputs = append(outputs, output)
		}
	}
	return outputs
}

func toBundle(data any) display.Bundle {
	b := display.Bundle{}
	forms, _ := data.(object)
	for mime, value := range forms {
		b[mime], _ = joined(value)
	}
	return b
}

func fromBundle(b display.Bundle) object {
	data := object{}
	for mime, text := range b {
		if data[mime] = split(text); mime == display.MIMEPNG || mime == display.MIMEJPEG {
			data[mime] = text
		}
	}
	return data
}

// claim marks the notebook as this kernel's. It refuses one that is written for another.
func (f *File) claim() error {
	metadata := child(f.root, "metadata")
	spec := child(metadata, "kernelspec")
	language, _ := spec["language"].(string)
	if name, _ := spec["name"].(string); name != runtime.KernelName && language != "" && !strings.EqualFold(language, runtime.LanguageName) {
		return fmt.Errorf("%s is written in %s for the kernel %s, not for %s", f.name, language, name, runtime.KernelName)
	}
	spec["name"], spec["display_name"], spec["language"] = runtime.KernelName, runtime.KernelName, runtime.LanguageName
	metadata["language_info"] = runtime.LanguageInfo()
	return nil
}

func (f *File) writer(path string) (func(io.Writer) error, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".ipynb":
		return f.writeJSON, nil
	case ".html", ".htm":
		return func(w io.Writer) error { return f.writeHTML(w, filepath.Dir(path)) }, nil
	}
	return nil, fmt.Errorf("cannot write %s: a notebook is written as .ipynb or .html", path)
}

// Write replaces the file at path, atomically, with the notebook as .ipynb or as one self-contained .html.
func (f *File) Write(path string) error {
	write, err := f.writer(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, write)
}

func (f *File) writeJSON(w io.Writer) error {
	f.root["cells"] = append([]cell{}, f.cells...)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(f.root)
}
