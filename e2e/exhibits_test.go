package e2e

// Outputs that once misled or could not be read. JupyterLab and the exported page each clean and style them in their own
// way, so both are checked, by the text and the pixels that the browser has.

import (
	"fmt"
	"strings"
)

type exhibit struct {
	name, cell string
	claim      string // a script that may use what lookAtOutput declares
}

// lookAtOutput declares what a claim needs to know of the node called output.
const lookAtOutput = `
	const text = output.innerText.replace(/\s+/g, " ");
	const images = [...output.querySelectorAll("img")].filter(img => img.checkVisibility());
	const pictures = images.filter(img => img.naturalHeight > 12), swatches = images.filter(img => img.naturalHeight == 12);
	// The red, green, blue and alpha of a picture, at shares of its width and height.
	const colour = (img, x = 0.5, y = 0.5) => {
		const canvas = new OffscreenCanvas(img.naturalWidth, img.naturalHeight).getContext("2d");
		canvas.drawImage(img, 0, 0);
		return [...canvas.getImageData(x * img.naturalWidth, y * img.naturalHeight, 1, 1).data];
	};
	const apart = (a, b) => Math.hypot(...a.map((channel, i) => channel - b[i]));
	const swatch = name => colour(swatches.find(img => img.parentNode.innerText.trim() == name));
	const words = img => img.naturalWidth > 0 &&
		[...new DOMParser().parseFromString(atob(img.src.split(",")[1]), "image/svg+xml").querySelectorAll("text")].map(node => node.textContent);
`

// solved returns a Go cell that shows the result for a model's statements.
func solved(statements, solver string) string {
	return fmt.Sprintf("quench.Must(quench.Must(quench.Compile(`model m {\n%s\n}`)).Solve(nil, %q))", statements, solver)
}

// numbered lists a pattern with each number below a count.
func numbered(pattern string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(pattern, i)
	}
	return strings.Join(items, ", ")
}

// stripes gives a variable of 40 rows the label of each site's column.
func stripes(labels int) string {
	return fmt.Sprintf("labels Class = {%s}\nvar x[40, %d] in Class\nunary for i, j in x: x[i, j] != j", numbered("c%d", labels), labels)
}

var exhibits = []exhibit{
	{
		"masked sites are no label",
		solved("table kept[i in 40, j in 120] = j < 60\nvar x[40, 120] in 2 where kept\nunary for i, j in x: x[i, j] != (j < 30)", "icm"),
		`text.includes("masked") && apart(colour(pictures[0], 0.4), swatch("0")) == 0 &&
			[0.7, 0.71, 0.72, 0.9].every(x => ["0", "1"].every(label => apart(colour(pictures[0], x), swatch(label)) > 40))`,
	},
	{
		"axes keep their numbers and names",
		solved("labels Day = {mon, tue}\nvar x[Day, 7..9] in 2\nvar y[1..3] in 50\nunary for i in y: abs(y[i] - 10 * i)", "icm"),
		`["mon", "tue", "7", "9"].every(word => words(pictures[0]).includes(word)) && text.includes("y[1..3]") && text.includes("10 20 30")`,
	},
	{
		"variables after the twelfth",
		solved("var "+numbered("v%d[2, 2]", 15)+" in 2", "icm"),
		`pictures.length == 15 && text.includes("v14")`,
	},
	{
		"a sweep tells near values apart",
		"near := quench.Must(quench.Compile(`model m { param a  var x in 2  report total = 1234815 - a + 0 * x }`))\n" +
			`quench.Must(quench.Sweep(quench.Experiment{Models: []*quench.Model{near}, Vary: map[string]any{"a": []float64{0, 41.5}}}))`,
		`text.includes("1234815") && text.includes("1234773.5")`,
	},
	{
		"a legend for twenty names",
		solved(stripes(20), "icm"),
		`swatches.length == 20 && swatches.every((_, i) => apart(swatch("c" + i), colour(pictures[0], (i + 0.5) / 20)) == 0)`,
	},
	{
		"a scale for a hundred numbers",
		solved("var x[40, 100] in 100\nunary for i, j in x: x[i, j] != j", "icm"),
		`/x 0 +99/.test(text) && [0.1, 0.5, 0.9].every(x => apart(colour(swatches[0], x), colour(pictures[0], x)) < 25)`,
	},
	{
		"no two of twelve colours are alike",
		solved(stripes(12), "icm"),
		`swatches.length == 12 && swatches.every((a, i) => swatches.slice(0, i).every(b => apart(colour(a), colour(b)) > 50))`,
	},
	{
		"a chain is a plot",
		solved("var x[150] in 8\nunary for i in x: abs(x[i] - i / 20)\npairwise for i in 149: x[i] != x[i + 1]", "icm"),
		`words(pictures[0]).includes("site") && words(pictures[0]).length < 30 && pictures[0].naturalWidth > 1.5 * pictures[0].naturalHeight`,
	},
	{
		"a sudoku has digits",
		solved("var x[9, 9] in 1..9\nunary for i, j in x: x[i, j] != 1 + (3 * i + floor(i / 3) + j) % 9", "icm"),
		`["123456789", "456789123", "912345678"].every(row => words(pictures[0]).join("").includes(row))`,
	},
	{
		"a label has one colour in two variables",
		solved("labels L = 0..39\nvar x[40, 120], y[40, 120] in L\nunary for i, j in x: x[i, j] != 3 * (j >= 60)\nunary for i, j in y: y[i, j] != 3 + (j >= 60)", "icm"),
		`apart(colour(pictures[0], 0.75), colour(pictures[1], 0.25)) == 0 && apart(colour(pictures[0], 0.25), colour(pictures[1], 0.25)) > 20`,
	},
	{
		"red is red",
		solved("labels Colour = {red, blue}\nvar x[40, 120] in Colour\nunary for i, j in x: x[i, j] != (j >= 60)", "icm"),
		`apart(colour(pictures[0], 0.25), [255, 0, 0, 255]) < 100 && apart(colour(pictures[0], 0.75), [0, 0, 255, 255]) < 150`,
	},
	{
		"alternatives have a table and a picture of the margins",
		solved("var x[40, 120] in 2\nunary for i, j in x: (j - 59.6) / 20 * x[i, j]\npairwise for p, q in grid4(x): x[p] != x[q]", "auto(solutions = 3, min_marginals = true)"),
		`text.includes("3 solutions, proved") && text.includes("40 labels") &&
			apart(colour(pictures.at(-1), 0.5), colour(pictures.at(-1), 0.02)) > 100`,
	},
}

func exhibitCells() (cells []string) {
	for _, e := range exhibits {
		cells = append(cells, e.cell)
	}
	return cells
}

// checkExhibits takes an expression for the outputs of the page, of which the exhibits' are the first.
func (b browser) checkExhibits(outputs string) {
	for i, e := range exhibits {
		b.subtest(e.name, func(b browser) {
			b.holdsAfter(fmt.Sprintf("const output = %s[%d]; %s", outputs, i, lookAtOutput), e.claim)
		})
	}
}
