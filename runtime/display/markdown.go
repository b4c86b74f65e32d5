package display

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/quench-mrf/quench/runtime/display/internal/mathml"
)

// Markdown is text in Markdown, with maths between dollar signs.
type Markdown string

// Display implements Displayer.
func (m Markdown) Display() (Bundle, error) {
	return Bundle{MIMEText: string(m), MIMEMarkdown: string(m)}, nil
}

// HTML renders the text, with maths as MathML. HTML written in the text passes through, as Markdown defines.
func (m Markdown) HTML() string {
	converter := goldmark.New(
		goldmark.WithExtensions(extension.GFM),
		goldmark.WithParserOptions(parser.WithInlineParsers(util.Prioritized(maths{}, 50))),
		goldmark.WithRendererOptions(html.WithUnsafe(), renderer.WithNodeRenderers(util.Prioritized(maths{}, 50))))
	var b strings.Builder
	_ = converter.Convert([]byte(m), &b) // only the writer can fail, and a Builder does not
	return b.String()
}

// LaTeX is a formula, without the dollar signs.
type LaTeX string

// Display implements Displayer.
func (l LaTeX) Display() (Bundle, error) {
	return Bundle{MIMEText: string(l), MIMELaTeX: displayMaths(string(l))}, nil
}

// displayMaths puts a formula on one line where it can, so that Markdown takes none of its lines for a list.
func displayMaths(formula string) string {
	if !strings.Contains(strings.ReplaceAll(formula, `\%`, ""), "%") {
		formula = strings.Join(strings.Fields(formula), " ")
	}
	return "$$" + formula + "$$"
}

// maths teaches goldmark to read $...$ and $$...$$.
type maths struct{}

type formulaNode struct {
	ast.BaseInline
	tex   string
	block bool
}

var formulaKind = ast.NewNodeKind("Formula")

func (*formulaNode) Kind() ast.NodeKind { return formulaKind }

func (n *formulaNode) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }

func (maths) Trigger() []byte { return []byte{'$'} }

func (maths) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	delimiter := "$"
	if strings.HasPrefix(string(line), "$$") {
		delimiter = "$$"
	}
	block.Advance(len(delimiter))
	var tex []byte
	for line, _ = block.PeekLine(); line != nil; line, _ = block.PeekLine() {
		for i := 0; i < len(line); i++ {
			if line[i] == '\\' {
				i++
			} else if line[i] == '$' && strings.HasPrefix(string(line[i:]), delimiter) {
				block.Advance(i + len(delimiter))
				return &formulaNode{tex: string(append(tex, line[:i]...)), block: delimiter == "$$"}
			}
		}
		tex = append(tex, line...)
		block.AdvanceLine()
	}
	return nil // never closed: goldmark rewinds, and keeps the dollar as text
}

func (maths) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(formulaKind, func(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
		if formula, ok := node.(*formulaNode); ok && entering {
			_, _ = w.WriteString(mathml.Convert(formula.tex, formula.block))
		}
		return ast.WalkContinue, nil
	})
}
