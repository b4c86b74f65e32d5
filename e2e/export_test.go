package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

const awkwardMarkdown = `# The first part
[Back](#The-first-part) <img id="spaced" src='a b.png'>

\begin{align}
E &= \underset{x}{\min} \mathscr{L} \tag{1} \\
+ \boxed{a} &\not\leqslant b + b + b + b + b + b + b + b + b + b + b + b + b + b + b + b + b + b + b + b + b + b + b
\end{align}

| norm | a_heading_that_is_much_too_long_for_a_phone | and_another_one_beside_it |
|---|---|---|
| $|x|$ | 1 | 2 |

<script>document.title = "ran"</script>
<details><div style="display:none">never closed`

const pictureCells = `x := quench.Must(quench.Must(quench.Compile(` + "`" + `model m {
	labels Colour = {blue, red}
	var x[40, 120] in Colour
	unary for p in x: x[p] != blue && p[0] > 0 || x[p] != red && p[0] == 0
}` + "`" + `)).Solve(nil, "icm"))
plot := quench.Plot{Series: []quench.Series{{Name: "a", Y: []float64{1, 2}}}}
quench.Show(x, plot, quench.Row{{"noise", quench.Uniform(1, 9, 9, 3)}, {"plot", plot}})
fmt.Println("\x1b[31mlast\x1b[0m", quench.Save("a b.png", plot))`

func TestTheExportInABrowser(t *testing.T) {
	t.Parallel()
	path := writeNotebook(t, pictureCells)
	var file map[string]any
	must(t, json.Unmarshal([]byte(read(t, path)), &file))
	file["cells"] = append([]any{
		map[string]any{"cell_type": "markdown", "source": awkwardMarkdown}, map[string]any{"cell_type": "raw", "source": "a raw cell"},
	}, file["cells"].([]any)...)
	text, err := json.Marshal(file)
	must(t, err)
	must(t, os.WriteFile(path, text, 0o600))
	export := filepath.Join(t.TempDir(), "page.html")
	expect(t, 0, []string{quench, "run", path, "-o", export})

	b := startBrowser(t)
	_, err = chromedp.Call(b.ctx, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: 390, Height: 800, DeviceScaleFactor: 1})
	must(t, err)
	must(t, chromedp.Do(b.ctx, chromedp.Navigate("file://"+export)))
	for _, claim := range []string{
		`document.documentElement.scrollWidth <= 390`,
		`document.title == "in"`,
		`document.body.innerText.includes("a raw cell") && document.querySelector("pre.stdout").checkVisibility()`,
		`document.querySelector("math[display=block] mtable").children.length == 2 && document.querySelector("td math").textContent == "|x|"`,
		`[...document.querySelectorAll("math")].every(m => !m.textContent.includes("\\") && m.getBoundingClientRect().height > 5)`,
		`document.querySelector(document.querySelector("a").hash).tagName == "H1"`,
		`document.getElementById("spaced") && [...document.images].every(img => img.naturalWidth > 0)`,
		`getComputedStyle(document.querySelector(".ansi-fg-red")).color == "rgb(220, 76, 76)"`,
	} {
		if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+claim+")")); !holds {
			t.Errorf("false: %s %v", claim, err)
		}
	}

	// Browsers print no backgrounds unless they are asked to. The two swatches of the legend must be there all the same.
	printed, err := chromedp.Call(b.ctx, page.PrintToPDF, page.PrintToPDFParams{})
	must(t, err)
	pdf := filepath.Join(t.TempDir(), "page.pdf")
	must(t, os.WriteFile(pdf, printed.Data, 0o600))
	pictures := expect(t, 0, []string{tool(t, "pdfimages"), "-list", pdf})
	if swatches := strings.Count(strings.Join(strings.Fields(pictures), " "), "image 12 12 "); swatches != 2 {
		t.Errorf("the print has %d swatches:\n%s", swatches, pictures)
	}
}

// nbconvert makes its PDF from this LaTeX.
func TestNbconvertKeepsEveryPicture(t *testing.T) {
	t.Parallel()
	path := writeNotebook(t, pictureCells)
	expect(t, 0, []string{quench, "run", path, "-o", path})
	expect(t, 0, []string{python(t, "nbconvert"), "-m", "nbconvert", "--to", "latex", path})
	if count := strings.Count(read(t, strings.TrimSuffix(path, "ipynb")+"tex"), `}}{in_files/`); count != 3 {
		t.Errorf("the LaTeX has %d pictures of 3", count)
	}
}
