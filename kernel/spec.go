package kernel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/atomicfile"
)

// Spec tells Jupyter how to start a kernel.
type Spec struct {
	Name, DisplayName, Language string
	Command                     []string // the connection file's path is added
	// LabScript is an optional JupyterLab extension: a module federation container that has the kernel's name.
	LabScript string
}

// DataDir returns the folder where Jupyter looks for this user's kernels, by the rules of jupyter_core.
func DataDir() (string, error) {
	home, err := os.UserHomeDir()
	if dir := dataDir(runtime.GOOS, home, os.Getenv); err == nil || filepath.IsAbs(dir) {
		return dir, nil
	}
	return "", fmt.Errorf("cannot find Jupyter's folder: %w; set JUPYTER_DATA_DIR", err)
}

func dataDir(system, home string, env func(string) string) string {
	platformDirs := !slices.Contains([]string{"", "no", "n", "false", "off", "0", "0.0"}, strings.ToLower(env("JUPYTER_PLATFORM_DIRS")))
	switch {
	case env("JUPYTER_DATA_DIR") != "":
		return env("JUPYTER_DATA_DIR")
	case system == "darwin" && platformDirs:
		return filepath.Join(home, "Library", "Application Support", "Jupyter")
	case system == "darwin":
		return filepath.Join(home, "Library", "Jupyter")
	case system == "windows" && platformDirs:
		return filepath.Join(env("LOCALAPPDATA"), "Jupyter")
	case system == "windows" && env("APPDATA") != "":
		return filepath.Join(env("APPDATA"), "jupyter")
	case system == "windows":
		return filepath.Join(cmp.Or(env("JUPYTER_CONFIG_DIR"), filepath.Join(home, ".jupyter")), "data")
	}
	return filepath.Join(cmp.Or(env("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter")
}

func (s Spec) dirs(dataDir string) (kernel, extension string) {
	return filepath.Join(dataDir, "kernels", s.Name), filepath.Join(dataDir, "labextensions", s.Name)
}

// Install registers the kernel under one of Jupyter's data folders, and returns the kernel's own folder.
func (s Spec) Install(dataDir string) (string, error) {
	type object = map[string]any
	indented := func(o object) []byte {
		text, _ := json.MarshalIndent(o, "", "  ")
		return append(text, '\n')
	}
	dir, extension := s.dirs(dataDir)
	files := map[string][]byte{filepath.Join(dir, "kernel.json"): indented(object{
		"argv": append(slices.Clip(s.Command), "{connection_file}"), "display_name": s.DisplayName, "language": s.Language,
		"interrupt_mode": "message", // Windows has no SIGINT
	})}
	if s.LabScript != "" {
		files[filepath.Join(extension, "static", "entry.js")] = []byte(s.LabScript)
		files[filepath.Join(extension, "package.json")] = indented(object{
			"name": s.Name, "version": "1.0.0", "description": "Support for the " + s.DisplayName + " kernel",
			"jupyterlab": object{"extension": true, "_build": object{"load": "static/entry.js", "extension": "./extension"}},
		})
	}
	for path, content := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return "", err
		}
		if err := atomicfile.WriteFile(path, content); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// Uninstall removes what Install wrote. It returns the kernel's folder, and whether there was one.
func (s Spec) Uninstall(dataDir string) (dir string, found bool, err error) {
	dir, extension := s.dirs(dataDir)
	_, err = os.Stat(dir)
	return dir, !errors.Is(err, fs.ErrNotExist), errors.Join(os.RemoveAll(dir), os.RemoveAll(extension))
}
