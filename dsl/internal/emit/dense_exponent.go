package emit

// An exponent is multiplied out into a polynomial of degree 2 in the data of the two sites. Its mixed terms must be u(p)ᵀ A u(q)
// for a symmetric matrix A with no negative eigenvalue. Cholesky's A = L Lᵀ then gives the features f = Lᵀu, and whatever the
// polynomial has beside -|f(p) - f(q)|² / 2 belongs to one end.

import (
	"cmp"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// datum is a column of data at one end of a pair. The datum 0 is the number 1.
type datum int

func datumOf(column, end int) datum { return datum(1 + 2*column + end) }
func (a datum) column() int         { return int(a-1) / 2 }
func (a datum) end() int            { return int(a-1) % 2 }

// monomial is scale · a · b, with a <= b.
type monomial struct {
	scale float64
	a, b  datum
}

// polynomial is sorted by its data, and has each pair of them once at most.
type polynomial []monomial

// cancelled is the share of two numbers below which their sum is rounding.
const cancelled = 1e-12

func (f polynomial) plus(g polynomial) (sum polynomial) {
	all := slices.Concat(f, g)
	slices.SortStableFunc(all, func(m, n monomial) int { return cmp.Or(cmp.Compare(m.a, n.a), cmp.Compare(m.b, n.b)) })
	for len(all) > 0 {
		total, size := monomial{0, all[0].a, all[0].b}, 0.0
		for ; len(all) > 0 && all[0].a == total.a && all[0].b == total.b; all = all[1:] {
			total.scale, size = total.scale+all[0].scale, size+math.Abs(all[0].scale)
		}
		if !(size <= math.MaxFloat64) {
			panic(notDense("a width is 0, or a number in the exponent is not finite"))
		}
		if math.Abs(total.scale) > cancelled*size {
			sum = append(sum, total)
		}
	}
	return sum
}

func (f polynomial) scaled(factor float64) polynomial { return f.times(polynomial{{scale: factor}}) }

func (f polynomial) times(g polynomial) polynomial {
	var products polynomial
	for _, m := range f {
		for _, n := range g {
			data := [4]datum{m.a, m.b, n.a, n.b}
			slices.Sort(data[:])
			if data[1] != 0 {
				panic(notGaussian)
			}
			products = append(products, monomial{m.scale * n.scale, data[2], data[3]})
		}
	}
	return products.plus(nil)
}

func (s *pairSum) valueAt(f polynomial, site int) (sum float64) {
	for _, m := range f {
		for _, factor := range [2]datum{m.a, m.b} {
			if factor != 0 {
				m.scale *= s.columns[factor.column()][site]
			}
		}
		sum += m.scale
	}
	return sum
}

// polynomialOf multiplies out an expression of data.
func (s *pairSum) polynomialOf(n *ir.Node) polynomial {
	s.env.Poll()
	sumOf := func(parts ...*ir.Node) (sum polynomial) {
		for _, part := range parts {
			sum = append(sum, s.polynomialOf(part)...)
		}
		return sum.plus(nil)
	}
	isScaled := (n.Op == ir.Mul || n.Op == ir.Div) && n.Args[1].Op == ir.Const
	switch end := s.endOf(n); {
	case n.Op == ir.Const:
		return polynomial{{scale: n.Value}}.plus(nil)
	case n.Op == ir.Neg:
		return s.polynomialOf(n.Args[0]).scaled(-1)
	case end >= 0 && !isScaled:
		return polynomial{{1, 0, datumOf(s.column(n), end)}}
	case n.Op == ir.Add || n.Op == ir.Total:
		return sumOf(n.Args...)
	case n.Op == ir.Sub:
		return sumOf(n.Args[0], s.Unary(ir.Neg, n.Args[1]))
	case n.Op == ir.Reduce && n.Fold == ir.Add:
		return sumOf(s.writtenOut(n.Nest, n.Args[0])...)
	case n.Op == ir.Tidy:
		return s.polynomialOf(n.Args[0])
	case n.Op == ir.Mul || n.Op == ir.Div:
		return s.polynomialOfProduct(n)
	}
	panic(notGaussian)
}

// polynomialOfProduct also takes a distance that is a root or a size, times itself.
func (s *pairSum) polynomialOfProduct(n *ir.Node) polynomial {
	product := polynomial{{scale: 1}}
	var unpaired []*ir.Node
	var multiply func(n *ir.Node)
	multiply = func(n *ir.Node) {
		isMixed := s.endOf(n) < 0
		switch at := slices.Index(unpaired, n); {
		case n.Op == ir.Div && n.Args[1].Op == ir.Const:
			product = product.scaled(1 / n.Args[1].Value)
			multiply(n.Args[0])
		case n.Op == ir.Mul && (isMixed || n.Args[1].Op == ir.Const):
			multiply(n.Args[0])
			multiply(n.Args[1])
		case n.Op == ir.Neg:
			product = product.scaled(-1)
			multiply(n.Args[0])
		case isMixed && n.Op == ir.Div:
			panic(notGaussian)
		case !isMixed || n.Op != ir.Sqrt && n.Op != ir.Abs && !(n.Op == ir.Pow && n.Args[1].Is(0.5)):
			product = product.times(s.polynomialOf(n))
		case at < 0:
			unpaired = append(unpaired, n)
		default:
			unpaired = slices.Delete(unpaired, at, at+1)
			multiply(n.Args[0])
			if n.Op == ir.Abs {
				multiply(n.Args[0])
			}
		}
	}
	multiply(n)
	if len(unpaired) > 0 {
		panic(notGaussian)
	}
	return product
}

// gaussian is an exponent as constant + rest[0](p) + rest[1](q) - |f(p) - f(q)|² / 2.
type gaussian struct {
	features []polynomial // linear in the data of p
	rest     [2]polynomial
	constant float64
}

func (s *pairSum) gaussianOf(exponent polynomial) (g gaussian) {
	for {
		feature := nextFeature(exponent)
		if feature == nil {
			break
		}
		difference := slices.Clone(feature)
		for _, m := range feature {
			difference = append(difference, monomial{-m.scale, 0, datumOf(m.b.column(), 1)})
		}
		g.features, exponent = append(g.features, feature), exponent.plus(difference.times(difference).scaled(0.5))
	}
	for _, m := range exponent {
		switch {
		case m.b == 0:
			g.constant = m.scale
		case m.isMixed():
			panic(notGaussian)
		default:
			g.rest[m.b.end()] = append(g.rest[m.b.end()], m)
		}
	}
	return g
}

func (m monomial) isMixed() bool { return m.a != 0 && m.a.end() != m.b.end() }

// nextFeature returns a column of the Cholesky factor, at the largest entry of the diagonal, or nil if none is positive.
func nextFeature(exponent polynomial) (feature polynomial) {
	var pivot monomial
	for _, m := range exponent {
		if m.isMixed() && m.a.column() == m.b.column() && m.scale > pivot.scale {
			pivot = m
		}
	}
	for _, m := range exponent {
		if pivot.scale > 0 && m.isMixed() && (m.a == pivot.b || m.b == pivot.b) {
			ofP := m.a + m.b - pivot.b
			feature = append(feature, monomial{m.scale / math.Sqrt(pivot.scale), 0, ofP})
		}
	}
	return feature
}
