// Command licences copies to a folder the licences of Go and of each module that quench links in on a system.
// Release archives and wheels both carry them. Run it in the root of the checkout:
//
//	go run ./scripts/licences linux/amd64 FOLDER
package main

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: licences OS/ARCH FOLDER")
	}
	sources, err := linkedModules(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for module, source := range sources {
		if err := copyLicences(source, filepath.Join(os.Args[2], module)); err != nil {
			log.Fatalf("%s: %v", module, err)
		}
	}
}

// linkedModules returns the folder of each module's source, and that of Go's own.
func linkedModules(target string) (map[string]string, error) {
	const format = "{{if .Standard}}go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}"
	system, architecture, _ := strings.Cut(target, "/")
	list := exec.Command("go", "list", "-deps", "-f", format, "./cmd/quench")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture), os.Stderr
	lines, err := list.Output()
	sources := map[string]string{}
	for line := range strings.Lines(string(lines)) {
		if module, source, found := strings.Cut(strings.TrimSpace(line), " "); found {
			sources[module] = source
		}
	}
	return sources, err
}

func copyLicences(source, to string) error {
	var names []string
	for _, pattern := range []string{"LICEN[CS]E*", "COPYING*", "NOTICE*", "PATENTS*", "THIRD_PARTY_LICENSES/*"} {
		matches, _ := fs.Glob(os.DirFS(source), pattern) // the patterns are well formed
		names = append(names, matches...)
	}
	if len(names) == 0 {
		return fmt.Errorf("%s has no licence file", source)
	}
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	for _, name := range names {
		path := filepath.Join(source, name)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(to, filepath.Base(name)), text, 0o666); err != nil {
			return err
		}
	}
	return nil
}
