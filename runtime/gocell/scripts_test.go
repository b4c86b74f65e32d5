package gocell

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestScripts runs the notebooks in testdata/*.cells. A line "=== name" starts a notebook and "---" separates its
// cells. Lines that start with "//>" are what a cell prints, followed by the value that it shows.
func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.cells")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, script := range strings.Split("\n"+strings.ReplaceAll(string(text), "\r\n", "\n"), "\n=== ")[1:] {
			name, cells, _ := strings.Cut(script, "\n")
			t.Run(strings.TrimSuffix(filepath.Base(file), ".cells")+"/"+name, func(t *testing.T) {
				play := func(n *notebook) { runScript(n, strings.Split(cells, "\n---\n")) }
				switch {
				case !strings.HasSuffix(name, "(slow)"):
					onEachEngine(t, play)
				case testing.Short():
					t.Skip()
				default: // these recurse deeply, which yaegi is never asked to
					play(newNotebook(t))
				}
			})
		}
	}
}

func runScript(n *notebook, cells []string) {
	for _, cell := range cells {
		var want []string
		for line := range strings.Lines(cell) {
			if text, ok := strings.CutPrefix(line, "//>"); ok {
				want = append(want, strings.TrimSpace(text))
			}
		}
		if value := n.run(cell); value != nil {
			fmt.Fprintln(&n.output, value)
		}
		if got := strings.TrimSpace(n.output.String()); got != strings.Join(want, "\n") {
			n.t.Errorf("%s\ngave\n%s", cell, got)
		}
		n.output.Reset()
	}
}
