package mathml

import (
	"html"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// pairs reads a list of commands, each followed by what it stands for.
func pairs(list string) map[string]string {
	words := strings.Fields(list)
	meanings := make(map[string]string, len(words)/2)
	for i := 0; i < len(words); i += 2 {
		meanings[`\`+words[i]] = words[i+1]
	}
	return meanings
}

type symbolTables struct {
	glyphs, fences, accents, longArrows, spaces, sizes, bracketSizes map[string]string

	limited   map[string]string // operators that take their scripts above and below; ~ is a thin space
	functions []string
}

var tables = sync.OnceValue(func() *symbolTables {
	return &symbolTables{
		// Only those for which HTML has no entity of the same name and meaning.
		glyphs: pairs(`epsilon ϵ varepsilon ε phi ϕ varphi φ infty ∞ partial ∂ exists ∃ neg ¬ lnot ¬ land ∧ lor ∨ neq ≠ to → gets ←
			implies ⟹ impliedby ⟸ iff ⟺ leadsto ⇝ mapsfrom ↤ dashrightarrow ⇢ dashleftarrow ⇠ owns ∋ cdot ⋅ cdotp ⋅ centerdot ⋅ ldotp .
			circ ∘ star ⋆ ast ∗ bullet ∙ oslash ⊘ asymp ≍ models ⊨ barwedge ⊼ coloneqq ≔ eqqcolon ≕ Doteq ≑ lll ⋘ lhd ⊲ rhd ⊳ unlhd ⊴ unrhd ⊵
			Join ⋈ restriction ↾ dots … ldots … dotsc … dotso … cdots ⋯ dotsb ⋯ dotsm ⋯ vdots ⋮ ddots ⋱ triangle △ vartriangle △ triangledown ▽
			blacktriangle ▲ blacktriangledown ▼ blacktriangleleft ◀ blacktriangleright ▶ blacksquare ■ Box □ Diamond ◊ diamondsuit ♢ heartsuit ♡
			sphericalangle ∢ Finv Ⅎ Game ⅁ diagup ╱ diagdown ╲ smallsmile ⌣ smallfrown ⌢ gggtr ⋙ llless ⋘ doublecap ⋒ doublecup ⋓ smallint ∫ dotsi ⋯
			dag † ddag ‡ S § P ¶ degree ° surd √ boxdot ⊡ iint ∬ Bbbk 𝕜 And & copyright © pounds £ # # % % _ _ $ $ & &`),
		fences: pairs(`{ { } } lbrace { rbrace } lbrack [ rbrack ] lparen ( rparen ) langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉
			vert | lvert | rvert | | ‖ Vert ‖ lVert ‖ rVert ‖ llbracket ⟦ rrbracket ⟧ lgroup ⟮ rgroup ⟯ backslash \`),
		accents: pairs(`hat ˆ check ˇ widecheck ˇ bar ¯ tilde ˜ overrightarrow → overleftarrow ←
			overleftrightarrow ↔ dot ˙ ddot ¨ dddot ⋯ acute ´ grave ˋ breve ˘ mathring ˚` + " widehat \u0302 widetilde \u0303"),
		longArrows: pairs(`xrightarrow → xleftarrow ← xleftrightarrow ↔ xRightarrow ⇒ xLeftarrow ⇐ xLeftrightarrow ⇔ xmapsto ↦`),
		spaces: pairs(`, 0.17em thinspace 0.17em : 0.22em > 0.22em medspace 0.22em ; 0.28em thickspace 0.28em ! -0.17em negthinspace -0.17em
			negmedspace -0.22em negthickspace -0.28em space 0.33em nobreakspace 0.33em enskip 0.5em enspace 0.5em quad 1em qquad 2em`),
		sizes:        pairs(`tiny 50% scriptsize 70% footnotesize 80% small 90% normalsize 100% large 120% Large 144% LARGE 173% huge 207% Huge 249%`),
		bracketSizes: pairs(`big 1.2em Big 1.8em bigg 2.4em Bigg 3em`),
		limited: pairs(`sum ∑ prod ∏ coprod ∐ bigcup ⋃ bigcap ⋂ bigvee ⋁ bigwedge ⋀ bigoplus ⨁ bigotimes ⨂ bigodot ⨀ biguplus ⨄ bigsqcup ⨆
			min min max max lim lim sup sup inf inf det det gcd gcd Pr Pr liminf lim~inf limsup lim~sup argmin arg~min argmax arg~max
			injlim inj~lim projlim proj~lim`),
		functions: strings.Fields(`log ln lg exp sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh coth arg dim deg ker hom`),
	}
})

// ordinarySigns are spaced as letters are, and not as operators.
const ordinarySigns = "∞∂∇∅⊤⊥∀∃∄□■△▽◊♢♡♣♠♭♮♯✓°§¶#%_$&©£"

// decorations are the commands that only style their argument.
var decorations = map[string]string{
	`\boxed`:     "border:0.06em solid;padding:0.25em",
	`\overline`:  "border-top:0.06em solid;padding-top:0.12em",
	`\underline`: "border-bottom:0.06em solid;padding-bottom:0.12em",
	`\cancel`:    "background-image:linear-gradient(to top left,transparent calc(50% - 1px),currentColor,transparent calc(50% + 1px))",
	`\mathrel`:   "padding:0 0.28em",
	`\mathbin`:   "padding:0 0.22em",
}

// shorthands are the commands that are made of others. Each line has a name, the number of its arguments, and its body.
var shorthands = sync.OnceValue(func() map[string]macro {
	const definitions = `mathrm 1 {\rm #1}
		mathbf 1 {\bf #1}
		mathit 1 {\it #1}
		mathnormal 1 {\it #1}
		mathsf 1 {\sf #1}
		mathtt 1 {\tt #1}
		mathcal 1 {\cal #1}
		mathscr 1 {\scr #1}
		mathfrak 1 {\frak #1}
		mathbb 1 {\Bbb #1}
		mathbbm 1 {\Bbb #1}
		mathds 1 {\Bbb #1}
		boldsymbol 1 {\bfit #1}
		bm 1 {\bfit #1}
		pmb 1 {\bfit #1}
		dfrac 2 {\displaystyle\frac{#1}{#2}}
		cfrac 2 {\displaystyle\frac{#1}{#2}}
		tfrac 2 {\textstyle\frac{#1}{#2}}
		dbinom 2 {\displaystyle\binom{#1}{#2}}
		tbinom 2 {\textstyle\binom{#1}{#2}}
		stackrel 2 \overset{#1}{#2}
		textcolor 2 {\color{#1}#2}
		textrm 1 \text{#1}
		textsf 1 \text{#1}
		textup 1 \text{#1}
		textnormal 1 \text{#1}
		textsc 1 \text{#1}
		mbox 1 \text{#1}
		hbox 1 \text{#1}
		emph 1 \textit{#1}
		fbox 1 \boxed{\text{#1}}
		hphantom 1 \phantom{#1}
		bmod 0 \mathbin{\text{mod}}
		mod 1 \quad\text{mod}\;#1
		pmod 1 \quad(\text{mod}\;#1)
		varliminf 0 \mathop{\underline{\mathrm{lim}}}
		varlimsup 0 \mathop{\overline{\mathrm{lim}}}
		bra 1 \langle #1|
		ket 1 |#1\rangle
		braket 1 \langle #1\rangle
		href 2 {#2}
		smash 1 {#1}
		mathord 1 {#1}
		mathopen 1 {#1}
		mathclose 1 {#1}
		mathpunct 1 {#1}
		mathinner 1 {#1}
		mathclap 1 {#1}
		mathllap 1 {#1}
		mathrlap 1 {#1}
		vspace 1
		require 1
		nonumber 0
		notag 0
		mathstrut 0
		strut 0
		relax 0
		allowbreak 0
		newline 0 \\
		cr 0 \\
		TeX 0 \text{TeX}
		LaTeX 0 \text{LaTeX}`
	macros := map[string]macro{}
	for line := range strings.Lines(definitions) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		macros[`\`+name] = macro{arguments: int(rest[0] - '0'), body: tokenize(strings.TrimSpace(rest[1:]))}
	}
	return macros
})

// entity returns the character that HTML gives a name, or "".
func entity(name string) string {
	text := html.UnescapeString("&" + name + ";")
	if strings.HasSuffix(text, ";") { // unknown, or only its start is a name
		return ""
	}
	return text
}

// glyph returns the character that a command stands for, or "". HTML took most of its names for signs from TeX.
func glyph(token string) string {
	name, isCommand := strings.CutPrefix(token, `\`)
	if !isCommand {
		return ""
	}
	for _, table := range []map[string]string{tables().glyphs, tables().fences} {
		if text := table[token]; text != "" {
			return text
		}
	}
	if capital, isSlanted := strings.CutPrefix(name, "var"); isSlanted && capital != "" && capital[0] <= 'Z' {
		return entity(capital)
	}
	return entity(name)
}

// negated strikes through the sign of an element.
func negated(element string) string {
	const stroke = "\u0338"
	start, end := strings.IndexByte(element, '>')+1, strings.LastIndexByte(element, '<')
	if strings.Contains(element[start:end], "<") {
		return `<mrow style="` + decorations[`\cancel`] + `">` + element + "</mrow>"
	}
	return element[:start] + html.EscapeString(norm.NFC.String(html.UnescapeString(element[start:end])+stroke)) + element[end:]
}

// restyle writes letters and digits in one of Unicode's mathematical alphabets.
func restyle(alphabet, text string) string {
	var latin, greek, digits rune // where the alphabet's capitals and digits start
	suffix := ""                  // of the entities of an alphabet that Unicode has scattered
	switch alphabet {
	case "bf":
		latin, greek, digits = '𝐀', '𝚨', '𝟎'
	case "bfit":
		latin, greek, digits = '𝑨', '𝜜', '𝟎'
	case "sf":
		latin, digits = '𝖠', '𝟢'
	case "tt":
		latin, digits = '𝙰', '𝟶'
	case "cal", "scr":
		suffix = "scr"
	case "frak":
		suffix = "fr"
	case "Bbb":
		suffix, digits = "opf", '𝟘'
	}
	const latinLetters, greekLetters = 26, 26 // the second counts the nabla that follows the capitals
	return strings.Map(func(r rune) rune {
		isCapital, isSmall := r >= 'A' && r <= 'Z', r >= 'a' && r <= 'z'
		switch {
		case suffix != "" && (isCapital || isSmall):
			return []rune(entity(string(r) + suffix))[0]
		case latin != 0 && isCapital:
			return latin + r - 'A'
		case latin != 0 && isSmall:
			return latin + latinLetters + r - 'a'
		case greek != 0 && r >= 'Α' && r <= 'Ω':
			return greek + r - 'Α'
		case greek != 0 && r >= 'α' && r <= 'ω':
			return greek + greekLetters + r - 'α'
		case digits != 0 && r >= '0' && r <= '9':
			return digits + r - '0'
		}
		return r
	}, text)
}
