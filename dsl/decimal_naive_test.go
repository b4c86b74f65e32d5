package dsl_test

// Random models on which rounding or a narrow step decides the answer, each with a naive evaluator in exact fractions.

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
)

// labeling gives the positions of the labels of x, masked sites included, and then those of z.
type labeling []int

// formula is an expression and its exact value.
type formula struct {
	text  string
	value func(labeling) *big.Rat
}

func fraction(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

func whole(n int) *big.Rat { return big.NewRat(int64(n), 1) }

func truthOf(b bool) *big.Rat { return whole(int(boolean(b))) }

func typed(text string) formula {
	value := fraction(text)
	return formula{text, func(labeling) *big.Rat { return value }}
}

// spelled writes a fraction as a decimal if it is one.
func spelled(r *big.Rat) formula {
	text := "(" + r.String() + ")"
	if digits, isDecimal := r.FloatPrec(); isDecimal {
		text = "(" + r.FloatString(digits) + ")"
	}
	return formula{text, func(labeling) *big.Rat { return r }}
}

func floorOf(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

func exactly(op string, a, b *big.Rat) *big.Rat {
	order := a.Cmp(b)
	switch op {
	case "+":
		return new(big.Rat).Add(a, b)
	case "-":
		return new(big.Rat).Sub(a, b)
	case "*":
		return new(big.Rat).Mul(a, b)
	case "/":
		return new(big.Rat).Quo(a, b)
	case "%":
		return exactly("-", a, exactly("*", b, floorOf(exactly("/", a, b))))
	case "min":
		return map[bool]*big.Rat{true: a, false: b}[order < 0]
	case "max":
		return map[bool]*big.Rat{true: a, false: b}[order > 0]
	}
	return truthOf(map[string]bool{"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0}[op])
}

func (f formula) with(op string, g formula) formula {
	text := "(" + f.text + " " + op + " " + g.text + ")"
	if op == "min" || op == "max" {
		text = op + "(" + f.text + ", " + g.text + ")"
	}
	return formula{text, func(x labeling) *big.Rat { return exactly(op, f.value(x), g.value(x)) }}
}

func (f formula) abs() formula {
	return formula{"abs(" + f.text + ")", func(x labeling) *big.Rat { return new(big.Rat).Abs(f.value(x)) }}
}

func (f formula) floor() formula {
	return formula{"floor(" + f.text + ")", func(x labeling) *big.Rat { return floorOf(f.value(x)) }}
}

// decimalModel is a random model of one clique over the sites of x, beside small unary costs.
type decimalModel struct {
	*rand.Rand
	sites   int
	labels  []int // their values
	mask    []bool
	first   int // what the axis of x calls its first site
	weights []string
	gains   []string // of the last label at each site
	group   []int    // the clique's positions, masked ones included
	planted labeling // a labeling that lies exactly on the clique's step, or in its well

	factor string // the clique's weight
	clique formula
}

func choice[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func newDecimalModel(seed uint64) *decimalModel {
	m := &decimalModel{Rand: rand.New(rand.NewPCG(seed, 12))}
	m.labels = choice(m.Rand, []int{0, 1}, []int{0, 1}, []int{0, 1}, []int{-1, 1}, []int{0, 1, 2})
	// On both sides of each size at which the compiler changes its form.
	members := choice(m.Rand, 2, 3, 4, 5, 9, 10, 11, 16, 17, 18, 24, 63, 65, 512, 513)
	m.sites, m.first = members+2, m.IntN(2)
	m.mask = slices.Repeat([]bool{true}, m.sites)
	m.group = m.Perm(m.sites)[:members]
	if m.IntN(3) == 0 {
		masked := m.IntN(m.sites)
		m.mask[masked] = false
		m.group = append(slices.DeleteFunc(m.Perm(m.sites), func(site int) bool { return site == masked })[:members], masked)
	}
	m.drawWeights()
	m.planted = m.labeling()
	m.factor = choice(m.Rand, "1e-9", "0.3", "1", "7", "1e3", "1e6", "1e9", "1e12", "1e15", "1e18")
	m.clique = m.drawClique()
	return m
}

func (m *decimalModel) drawWeights() {
	unit, style := choice(m.Rand, "e-9", "e-3", "e-2", "e-1", "e-1", "", "e5", "e15"), m.IntN(5)
	for range m.sites {
		digits := [...]int{1, 1 + m.IntN(9), 1 + m.IntN(999), m.IntN(199) - 99, 1 + m.IntN(99)}[style]
		m.weights = append(m.weights, fmt.Sprint(digits, unit))
		m.gains = append(m.gains, fmt.Sprint(m.IntN(41)-20, "e-2"))
	}
	if style == 4 && unit != "e15" {
		m.weights[m.group[0]] = fmt.Sprint("1000000", unit) // one item that is far too heavy
	}
}

func (m *decimalModel) labeling() labeling {
	x, bias := make(labeling, m.sites+2), choice(m.Rand, 0, 0.1, 0.5, 0.5, 0.5, 0.9, 1)
	for i := range x {
		if m.Float64() < bias {
			x[i] = 1 + m.IntN(len(m.labels)-1)
		}
	}
	return x
}

// over sums a function of each site of a group that exists.
func (m *decimalModel) over(text string, group []int, each func(x labeling, site int) *big.Rat) formula {
	return formula{text, func(x labeling) *big.Rat {
		total := new(big.Rat)
		for _, site := range group {
			if m.mask[site] {
				total.Add(total, each(x, site))
			}
		}
		return total
	}}
}

func (m *decimalModel) size(c string, group []int) formula {
	return m.over("size("+c+")", group, func(labeling, int) *big.Rat { return whole(1) })
}

func (m *decimalModel) count(c string, group []int, label int) formula {
	text := fmt.Sprintf(choice(m.Rand, "count(x[%s] == %d)", "count(x[p] == %[2]d for p in %[1]s)"), c, m.labels[label])
	return m.over(text, group, func(x labeling, site int) *big.Rat { return truthOf(x[site] == label) })
}

func (m *decimalModel) weighted(label int) formula {
	weights := make([]*big.Rat, m.sites)
	for i, text := range m.weights {
		weights[i] = fraction(text)
	}
	if label < 0 {
		return m.over(choice(m.Rand, "sum(w[c] * x[c])", "sum(x[p] * w[p] for p in c)"), m.group, func(x labeling, site int) *big.Rat {
			return exactly("*", weights[site], whole(m.labels[x[site]]))
		})
	}
	return m.over(fmt.Sprintf("sum(w[c] * (x[c] == %d))", m.labels[label]), m.group, func(x labeling, site int) *big.Rat {
		return exactly("*", weights[site], truthOf(x[site] == label))
	})
}

// halves returns the members of the clique's two parts, which the model has as groups[1] and groups[2].
func (m *decimalModel) halves() (a, b []int) {
	middle := max(len(m.group)/3, 1)
	return m.group[:middle], m.group[middle:]
}

func (m *decimalModel) drawSum() formula {
	a, b := m.halves()
	divisor := typed(choice(m.Rand, "3", "7", "10", "0.1", "0.3"))
	switch m.IntN(8) {
	case 0:
		return m.weighted(-1).with("/", divisor)
	case 1:
		return m.count("c", m.group, 1).with("/", divisor).with("-", m.count("c", m.group, 0).with("/", divisor))
	case 2:
		rate := func(c string, group []int) formula { return m.count(c, group, 1).with("/", m.size(c, group)) }
		if slices.ContainsFunc(b, func(site int) bool { return m.mask[site] }) {
			return rate("groups[1]", a).with("-", rate("groups[2]", b))
		}
	case 3:
		return m.weighted(m.IntN(len(m.labels)))
	case 4:
		return m.count("c", m.group, 1).with("*", divisor).with("+", m.size("c", m.group))
	}
	return m.weighted(-1)
}

func (m *decimalModel) drawClique() formula {
	sum := m.drawSum()
	target := spelled(sum.value(m.planted))
	step := typed(strings.TrimPrefix(m.weights[m.group[len(m.group)/2]], "-")).with("max", typed(m.weights[0]).abs())
	if step.value(nil).Sign() == 0 {
		step = typed("0.1")
	}
	hard := func(f formula) formula {
		if m.IntN(3) == 0 {
			m.factor = "inf"
		}
		return f
	}
	a, b := m.halves()
	lack := func(c string, group []int) formula { return m.size(c, group).with("-", m.count(c, group, 1)) }
	switch m.IntN(12) {
	case 0, 1, 2:
		return hard(sum.with(choice(m.Rand, "==", "!=", "!=", "<", "<=", ">", ">", ">="), target))
	case 3:
		return hard(sum.with("-", target).abs().with(choice(m.Rand, ">", ">="), step.with("/", typed(choice(m.Rand, "1", "1000")))))
	case 4:
		return sum.with("-", target).abs().with("<", step.with("/", typed("1000"))).with("*", typed("-1"))
	case 5:
		return sum.with("/", step).floor()
	case 6:
		return hard(sum.with("-", target).with("%", step).with("!=", typed("0")))
	case 7:
		return hard(choice(m.Rand, sum.with("-", target).abs(), sum.with("-", target).with("max", typed("0"))))
	case 8:
		m.planted = slices.Repeat(labeling{1}, len(m.planted))
		return lack("groups[1]", a).with("*", lack("groups[2]", b))
	case 9:
		m.planted = slices.Repeat(labeling{1}, len(m.planted))
		most := formula{"max(count(x[c] == l) for l in L)", m.count("c", m.group, 0).with("max", m.count("c", m.group, 1)).value}
		if len(m.labels) > 2 {
			most.value = most.with("max", m.count("c", m.group, 2)).value
		}
		return most.with("<", m.size("c", m.group))
	case 10:
		// Another variable, with no mask, must not change what the set means.
		other := formula{"(z[0] == 1)", func(x labeling) *big.Rat { return truthOf(x[m.sites] == 1) }}
		m.planted = slices.Repeat(labeling{1}, len(m.planted))
		return hard(m.count("c", m.group, 1).with("+", other).with("<=", m.size("c", m.group)))
	}
	if len(m.labels) > 2 {
		return sum.with("min", target)
	}
	return m.weighted(1).with("min", m.weighted(0))
}

func (m *decimalModel) text() string {
	list := func(items any) string { return strings.ReplaceAll(fmt.Sprint(items), " ", ", ") }
	a, b := m.halves()
	return fmt.Sprintf(`model m {
	labels L = {%s}
	param groups sets
	param w[%d] = %s
	param gain[%[2]d] = %[4]s
	param mask[%[2]d] = %[5]s
	var x[%d..%d] in L where mask
	var z[2] in L
	unary small for p in x: gain[p - %[6]d] * (x[p] == %[8]d)
	clique large for c, k in groups where k == 0: %s * %s
	report value = sum(%[10]s for c, k in groups where k == 0)
}
solve m(groups = %[11]s)`, strings.Trim(list(m.labels), "[]"), m.sites, list(m.weights), list(m.gains), list(m.mask),
		m.first, m.first+m.sites-1, m.labels[len(m.labels)-1], m.factor, m.clique.text, list([][]int{m.group, a, b}))
}

// energy returns the energy of a labeling, and the sum of the sizes of its costs.
func (m *decimalModel) energy(x labeling) (energy, magnitude float64) {
	total, size := m.clique.value(x), 0.0
	if m.factor == "inf" && total.Sign() != 0 {
		return math.Inf(1), 0
	}
	if m.factor != "inf" {
		total = exactly("*", total, fraction(m.factor))
		size, _ = new(big.Rat).Abs(total).Float64()
	}
	for site, gain := range m.gains {
		if m.mask[site] && x[site] == len(m.labels)-1 {
			total = exactly("+", total, fraction(gain))
		}
	}
	energy, _ = total.Float64()
	return energy, size + 1
}
