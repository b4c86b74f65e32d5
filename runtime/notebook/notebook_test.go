package notebook

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func code(source string, tags ...any) cell {
	return cell{"cell_type": "code", "source": source, "metadata": object{"tags": append([]any{}, tags...)}}
}

func load(t *testing.T, text string) (*File, error) {
	path := filepath.Join(t.TempDir(), "n.ipynb")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func build(t *testing.T, cells ...cell) *File {
	text, _ := json.Marshal(object{"cells": cells, "nbformat": 4, "nbformat_minor": 4, "metadata": object{"mine": json.Number("12345678901234567890")}})
	f, err := load(t, "\ufeff"+string(text)+"\r\n")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// run returns what the notebook prints, followed by its error.
func run(t *testing.T, f *File, options Options) string {
	var b strings.Builder
	options.Stdout, options.Stderr = &b, &b
	if err := f.Run(t.Context(), options); err != nil {
		b.WriteString("error: " + err.Error())
	}
	return b.String()
}

func written(t *testing.T, f *File, name string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := f.Write(path); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	return string(text)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestParametersTakeTheTypesOfTheirDefaults(t *testing.T) {
	f := build(t,
		code(`rate, n, name, on, sizes, limit, table := 1.0, 1, "x", false, []int{1}, time.Second, quench.Zeros(1)`, parametersTag),
		code(`fmt.Println(rate/2, n, name, on, sizes, limit, table.Shape)`))
	set := []Parameter{{"rate", "5"}, {"n", ".5"}, {"name", `7"; panic(1) //`}, {"on", "True"}, {"sizes", "[2, 3]"}, {"limit", "2m"}, {"table", "[[1, 2]]"}}
	for range 2 { // the second run replaces the cell that the first injected
		contains(t, run(t, f, Options{Parameters: set}), `2.5 0.5 7"; panic(1) // true [2 3] 2m0s [1 2]`)
	}
	if len(f.cells) != 3 || !f.cells[1].tagged(injectedTag) {
		t.Errorf("the cells are %v", f.cells)
	}
	contains(t, run(t, f, Options{Parameters: []Parameter{{"rates", "1"}}}), "declares no variable rates", "rate?")
	contains(t, run(t, f, Options{Parameters: []Parameter{{"rate", "fast"}}}), "float64, which cannot hold fast")
}

func TestParametersWithoutTheirCell(t *testing.T) {
	f := build(t, code("own := 1\nfmt.Println(given + own)"))
	contains(t, run(t, f, Options{Parameters: []Parameter{{"given", "2"}}}), "3\n")
	for _, name := range []string{"own", "unused"} {
		contains(t, run(t, f, Options{Parameters: []Parameter{{name, "2"}}}), "would have no effect")
	}
}

func TestCheckReplaysSolvesThatTheClockStopped(t *testing.T) {
	f := build(t, code("w := quench.Normal(1, 20, 20, 2)"), code(`model glass {
		param w[H, W, 2]
		var x[H, W] in {-1, 1}
		pairwise for p, q, k in stencil(x, [[0, 1], [1, 0]]): w[p, k] * x[p] * x[q]
	}
	solve glass with vcycle(cycles = 1000000, time = 20ms)`),
		code(`for seed := range 2 { glass.Solve(quench.Args{"w": w}, "vcycle(cycles = 1000000, time = 10ms)", quench.Seed(seed)); quench.Clear() }`))
	contains(t, run(t, f, Options{Check: true}), "no stored result")
	saved := written(t, f, "saved.ipynb")
	contains(t, saved, "12345678901234567890")
	for _, test := range []struct{ old, edited, want string }{
		{"", "", "(3 checked)"},
		{"time = 20ms", "time = 1ns", "(3 checked)"},
		{"Normal(1,", "Normal(2,", "In[2] differs in solve 1 (glass with vcycle"},
		{`\"labels\":\"`, `\"labels\":\"0`, "the labeling is another"},
		{"range 2", "range 1", "In[3] has 2 stored solves, but now runs 1"},
	} {
		f, err := load(t, strings.ReplaceAll(saved, test.old, test.edited))
		if err != nil {
			t.Fatal(err)
		}
		contains(t, run(t, f, Options{Check: true}), test.want)
	}
}

func TestPageEscapesOutputsAndEmbedsPictures(t *testing.T) {
	f := build(t,
		cell{"cell_type": "markdown", "source": "# T\n$x^2$ ![](attachment:a.png) ![](b%20c.png)", "attachments": object{"a.png": object{"image/png": "QQ=="}}},
		code(`fmt.Println("<i>")`), code(`panic("<u>")`, "raises-exception"), code(`"<s>"`))
	if err := os.WriteFile(filepath.Join(f.Dir(), "b c.png"), []byte("B"), 0o600); err != nil {
		t.Fatal(err)
	}
	contains(t, run(t, f, Options{}), "panic: <u>")
	page := written(t, f, "page.HTML")
	contains(t, page, `<h1 id="T">T</h1>`, "<msup>", "data:image/png;base64,QQ==", "data:image/png;base64,Qg==", "&lt;s&gt;</pre>")
	if strings.Contains(page, "<i>") || strings.Contains(page, "<u>") {
		t.Errorf("a cell's text became markup:\n%s", page)
	}
}

func TestPageKeepsRawCellsAndItsLinksWorkFromItsOwnFolder(t *testing.T) {
	f := build(t,
		cell{"cell_type": "markdown", "source": "[a](../docs/a%20b.md#top) [b](#T) [c](https://example.com/c) <img src='b c.png'> ![](absent.png)"},
		cell{"cell_type": "raw", "source": "\\newpage <b>"},
		cell{"cell_type": "raw", "source": "<b>bold", "metadata": object{"raw_mimetype": "text/html"}})
	page := filepath.Join(f.Dir(), "site", "page.html")
	if err := errors.Join(os.WriteFile(filepath.Join(f.Dir(), "b c.png"), []byte("B"), 0o600), os.Mkdir(filepath.Dir(page), 0o700), f.Write(page)); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(page)
	contains(t, string(text), `href="../../docs/a%20b.md#top"`, `href="#T"`, `href="https://example.com/c"`, "data:image/png;base64,Qg==",
		`src="../absent.png"`, `\newpage &lt;b&gt;`, "<b>bold</b>")
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"cells\": [\n":                 "n.ipynb:3: not a notebook",
		"null":                              "nbformat 4",
		`{"nbformat": 3, "worksheets": []}`: "nbformat 4",
		`{"nbformat": 4, "cells": [7]}`:     "cell 1 needs",
		`{"nbformat": 4, "cells": [], "metadata": {"kernelspec": {"name": "python3", "language": "python"}}}`: "written in python",
	} {
		if f, err := load(t, text); err != nil {
			contains(t, err.Error(), want)
		} else {
			contains(t, run(t, f, Options{}), want)
		}
	}
}
