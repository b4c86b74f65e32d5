package display

import (
	"strings"
	"unicode"
)

// greekNames are TeX's commands for the letters from α to ω. The omicron has none.
const greekNames = `\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho \varsigma \sigma
	\tau \upsilon \varphi \chi \psi \omega`

// greekCapitals are those from Α to Ω, with a gap where Unicode has one.
const greekCapitals = `\mathrm{A} \mathrm{B} \Gamma \Delta \mathrm{E} \mathrm{Z} \mathrm{H} \Theta \mathrm{I} \mathrm{K} \Lambda \mathrm{M}
	\mathrm{N} \Xi \mathrm{O} \Pi \mathrm{P} {} \Sigma \mathrm{T} \Upsilon \Phi \mathrm{X} \Psi \Omega`

// escapeLaTeX writes text so that pdflatex, with no package, prints it as it is. Letters of scripts other than Latin
// and Greek are left alone, since a paper that uses them has set them up.
func escapeLaTeX(text string) string {
	var b strings.Builder
	var previous rune
	for _, r := range text {
		if strings.ContainsRune("-`'", r) && strings.ContainsRune("-`'?!", previous) {
			b.WriteString("{}") // or the two would join, as -- does
		}
		b.WriteString(latexOf(r))
		previous = r
	}
	return b.String()
}

func latexOf(r rune) string {
	switch r {
	case '$', '&', '#', '%', '_', '{', '}':
		return `\` + string(r)
	case '[', '*': // after \\ they would be its argument
		return "{" + string(r) + "}"
	case '\\':
		return `\textbackslash{}`
	case '^':
		return `\textasciicircum{}`
	case '~':
		return `\textasciitilde{}`
	case '<':
		return `\textless{}`
	case '>':
		return `\textgreater{}`
	case '|':
		return `\textbar{}`
	}
	if unicode.IsControl(r) {
		return " "
	}
	if maths := latexMaths(r); maths != "" {
		return "$" + maths + "$"
	}
	return string(r)
}

// latexMaths returns the command for a character that the default fonts have only in maths, or "".
func latexMaths(r rune) string {
	switch {
	case r >= 'α' && r <= 'ω':
		return strings.Fields(greekNames)[r-'α']
	case r >= 'Α' && r <= 'Ω':
		return strings.Fields(greekCapitals)[r-'Α']
	}
	const pairs = `− - ± \pm × \times ÷ \div · \cdot µ \mu ≤ \leq ≥ \geq ≠ \neq ≈ \approx ∞ \infty → \to ∈ \in √ \surd ° ^\circ ² ^2 ³ ^3`
	if r <= unicode.MaxASCII {
		return ""
	}
	words := strings.Fields(pairs)
	for i := 0; i < len(words); i += 2 {
		if words[i] == string(r) {
			return words[i+1]
		}
	}
	return ""
}
