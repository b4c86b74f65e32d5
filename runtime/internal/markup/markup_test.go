package markup_test

import (
	"encoding/xml"
	"errors"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/runtime/internal/markup"
)

func render(source string) string { return new(markup.Page).Markdown(source) }

// reading returns a fragment's text, with each formula in braces.
func reading(fragment string) string {
	fragment = regexp.MustCompile(`<math[^>]*>`).ReplaceAllString(strings.ReplaceAll(fragment, "</math>", "}"), "{")
	return strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(fragment, "")), " ")
}

func TestMathsIsLiftedOutBeforeMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		`$a_i * b_j$ and $c_k * d$`:                                        "{ai∗bj} and {ck∗d}",
		"$$\na\n+ b\n=\nc\n$$":                                             "{a+b=c}",
		"\\begin{align}\na &= b \\\\\n- c\n\\end{align}":                   "{a=b−c}",
		"| n |\n|---|\n| $|x|$ |":                                          "n {|x|}",
		`\\(a\\) \\[b\\]`:                                                  "{a} {b}",
		`$\text{if $x$ is}$`:                                               "{if x is}",
		"costs \\$5, \\\\$6 and `$x$` or ``a ` $y$`` $7":                   "costs $5, $6 and $x$ or a ` $y$ $7",
		"$5\n\nand $6":                                                     "$5 and $6",
		"```sh\necho $a\n\n$b\n```\n$x$":                                   "echo $a $b {x}",
		"~~~\n$a\n~~~\n$x$ ```$y$``` $z$":                                  "$a {x} $y$ {z}",
		"    $indented$\n\n$x$":                                            "$indented$ {x}",
		"$a\r\nb$ \ue0000\ue001":                                           "{ab} \ue0000\ue001",
		"$\\newcommand{\\E}[2][p]{E_{#1}(#2)}$ $\\E{x}$":                   "{} {Ep(x)}",
		"$$a \\tag{3} \\label{e}$$ see $\\eqref{e}$":                       "{a(3)} see {(3)}",
		"$\\DeclareMathOperator*{\\am}{am} \\def\\t#1{#1#1} \\am_x \\t y$": "{amxyy}",
	} {
		if got := reading(render(source)); got != want {
			t.Errorf("%q reads %q, want %q", source, got, want)
		}
	}
}

func TestCommandsOfPapers(t *testing.T) {
	for tex, want := range map[string]string{
		`\underset{x}{\arg\min}`:                 "</mrow><mrow><mi>x</mi></mrow></munder>",
		`\overset{!}{=}`:                         "<mover>",
		`\boxed{x}`:                              "border:",
		`\mathscr{L}`:                            "ℒ",
		`\mathfrak{C}`:                           "ℭ",
		`\mathbb{R}`:                             "ℝ",
		`\mathbb{1}`:                             "𝟙",
		`\boldsymbol\theta`:                      "𝜽",
		`\mathbf{x}`:                             "𝐱",
		`a \not\in B`:                            "∉",
		`a \not< b`:                              "≮",
		`a \leqslant b`:                          "⩽",
		`a \succcurlyeq b \subsetneq c \circ d`:  "∘",
		`\frac12`:                                "<mfrac><mn>1</mn><mn>2</mn></mfrac>",
		`{n \choose k}`:                          `linethickness="0"`,
		`\sum_p`:                                 "<munder>",
		`\int_0^1`:                               "<msubsup>",
		`\operatorname*{arg\,max}_x`:             "<munder>",
		`\xrightarrow[b]{a}`:                     "<munderover>",
		`\left\{ x \middle| \frac{a}{b} \right.`: `stretchy="true"`,
		`\textcolor{blue}{x} \pmod 2`:            "color:blue",
		`\begin{array}{l|r} a & b \end{array}`:   "border-right",
	} {
		if got := render("$" + tex + "$"); !strings.Contains(got, want) || strings.Contains(got, `\`) {
			t.Errorf("%s gives %s, want %s", tex, got, want)
		}
	}
	if got := reading(render(`$\unheardof{x} \ltsomething$`)); got != `{\unheardofx\ltsomething}` {
		t.Errorf("unknown commands read %s", got)
	}
}

func TestAnyTeXEndsAndIsWellFormed(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	tokens := strings.Fields(`{ } ^ _ & \\ \left \right \middle ( \frac \sqrt [ ] \begin{cases} \end{cases} \begin{array} \begin{align} \text
		\substack \hat x 1 < " ' \ \not \over \tag \color \def \a #1 \newcommand \mathbb \underset \xrightarrow \big \hline \limits \hspace \rm`)
	sources := []string{`\def\a{\a\a}\a`, `\def\a#1{\a{#1#1}}\a x`, strings.Repeat(`{\frac`, 5000), strings.Repeat(`a \over `, 5000)}
	for range 3000 {
		var tex strings.Builder
		for range random.IntN(14) {
			tex.WriteString(tokens[random.IntN(len(tokens))] + " ")
		}
		sources = append(sources, tex.String())
	}
	for _, source := range sources {
		page := render("$$x " + source + " $$")
		for d := xml.NewDecoder(strings.NewReader(page)); ; {
			if _, err := d.Token(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%.200s: %v in %.2000s", source, err, page)
			}
		}
	}
}

func TestHTMLIsClosedAndRunsNoScript(t *testing.T) {
	for fragment, want := range map[string]string{
		`<details><b>open`:                                              `<details><b>open</b></details>`,
		`</div></body>a<!-- never closed`:                               `a`,
		`<script>x</script><style>*{}</style><textarea><i>`:             `&lt;i&gt;`,
		`<a href=" JavaScript:x" onclick=x>a</a>`:                       `<a>a</a>`,
		"<a href='java\tscript:x'>a</a>":                                `<a>a</a>`,
		`<a href='a.md?x=b:c'>a</a><input><unknown>b`:                   `<a href="a.md?x=b:c">a</a>b`,
		`<img src='a b.png' width=40 onerror=x>`:                        `<img src="a b.png" width="40">`,
		`<p style="position:fixed;color:rgb(1,2,3);background:url(x)">`: `<p style="color:rgb(1,2,3)"></p>`,
		`<svg><a href=x>a</a></svg><math><mi href=x>b`:                  `<math><mi>b</mi></math>`,
	} {
		if got := new(markup.Page).HTML(fragment); got != want {
			t.Errorf("%s gives %s, want %s", fragment, got, want)
		}
	}
}

func TestHeadingsHaveJupyterLabsAnchors(t *testing.T) {
	var page markup.Page
	got := page.Markdown("# The *first* part") + page.Markdown("## The first part\n- [x] done\n\n![$a$](b$c$.png)")
	for _, want := range []string{`<h1 id="The-first-part">`, `<h2 id="The-first-part-2">`, `type="checkbox"`, `src="b$c$.png" alt="$a$"`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func TestTerminalOutput(t *testing.T) {
	if got, want := markup.Terminal("1%\r100%\r\n\x1b[31m<red>\x1b[0m"), "100%\n"+`<span class="ansi-fg-red">&lt;red&gt;</span>`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
