package mathml

import "strings"

// table reads a list of commands, each followed by what it stands for.
func table(list string) map[string]string {
	words := strings.Fields(list)
	meanings := make(map[string]string, len(words)/2)
	for i := 0; i < len(words); i += 2 {
		meanings[`\`+words[i]] = words[i+1]
	}
	return meanings
}

var (
	letters = table(`alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ
		lambda λ mu μ nu ν xi ξ pi π rho ρ sigma σ tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω ell ℓ
		infty ∞ partial ∂ nabla ∇ emptyset ∅ varnothing ∅ top ⊤ bot ⊥ # # % % _ _ $ $ & &`)
	capitals = table(`Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω`)
	signs    = table(`cdot ⋅ times × div ÷ pm ± mp ∓ le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ lt < gt > ll ≪ gg ≫ approx ≈ sim ∼ simeq ≃ equiv ≡
		propto ∝ in ∈ notin ∉ ni ∋ subset ⊂ subseteq ⊆ supset ⊃ supseteq ⊇ cup ∪ cap ∩ setminus ∖ land ∧ wedge ∧ lor ∨ vee ∨
		lnot ¬ neg ¬ to → rightarrow → leftarrow ← gets ← mapsto ↦ Rightarrow ⇒ implies ⟹ iff ⟺ Leftrightarrow ⇔ forall ∀ exists ∃
		dots … ldots … cdots ⋯ vdots ⋮ ddots ⋱ mid ∣ colon : circ ∘ ast ∗ star ⋆ oplus ⊕ otimes ⊗ odot ⊙ prime ′ int ∫ bmod mod mod mod`)
	fences = table(`{ { } } lbrace { rbrace } lbrack [ rbrack ] langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉
		vert | lvert | rvert | | ‖ Vert ‖ lVert ‖ rVert ‖ llbracket ⟦ rrbracket ⟧`)
	// These take their scripts above and below.
	bigOperators = table(`sum ∑ prod ∏ bigcup ⋃ bigcap ⋂ min min max max lim lim sup sup inf inf argmin argmin argmax argmax`)
	functions    = table(`log log ln ln exp exp sin sin cos cos tan tan tanh tanh arg arg det det dim dim deg deg Pr Pr`)
	accents      = table(`hat ^ widehat ^ bar ¯ overline ¯ tilde ~ widetilde ~ vec → dot ˙`)
	spaces       = table(`, 0.17em : 0.22em ; 0.28em ! 0 quad 1em qquad 2em`)
	// Each environment's opening and closing bracket, with a dot for none.
	environments = map[string]string{"cases": "{.", "pmatrix": "()", "bmatrix": "[]", "vmatrix": "||"}
	// Where the capitals of each alphabet start in Unicode, and the ones that it keeps elsewhere.
	alphabets = map[string]struct {
		start rune
		moved string
	}{
		`\mathcal`: {'𝒜', "BℬEℰFℱHℋIℐLℒMℳRℛ"},
		`\mathbb`:  {'𝔸', "CℂHℍNℕPℙQℚRℝZℤ1𝟙"},
	}
)
