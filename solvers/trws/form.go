package trws

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// mostTableLabels is the longest axis on which a cost that is no ramp may have the fast path.
	mostTableLabels = 1 << 11
	// mostRepelling is the same for Potts costs that repel, whose messages in float64 take linear time.
	mostRepelling = 64
)

// form is a table, or its negative, as least + min(cap, the sum of its parts). Its rows are an edge's earlier site.
type form struct {
	least float64
	cap   float64 // +Inf where the parts need none
	parts []part
	// height is the highest cost above least, and step the lowest.
	height, step float64
	// attracts says that equal labels cost least.
	attracts bool
}

// part is the costs along one axis of the labels: min(slope·distance, height), or else a table of values up to that height.
type part struct {
	labelAxis
	slope, height float64
	values        []float64
}

// newForm returns nil for a table that the grid does not take.
func newForm(t *mrf.Table, sign float64, transposed bool) *form {
	if t.HasInf || t.Rows != t.Cols {
		return nil
	}
	f := &form{cap: math.Inf(1), step: math.Inf(1), attracts: true}
	if separable := t.Separate(); separable != nil && sign > 0 {
		f.least, f.cap = separable.Same, separable.Cap
		for i := range separable.Axes {
			f.addPart(&separable.Axes[i].Table, separable.Axes[i].Stride, sign, transposed)
		}
	} else if _, _, isRamp := t.Ramp(sign); isRamp || t.Rows <= mostRepelling || t.Rows <= mostTableLabels && !t.IsPotts() {
		f.addPart(t, 1, sign, transposed)
	} else {
		return nil
	}
	f.height = min(f.height, f.cap)
	f.step = min(f.step, f.height)
	return f
}

// addPart adds one axis, unless it costs the same everywhere.
func (f *form) addPart(t *mrf.Table, stride int, sign float64, transposed bool) {
	p := part{labelAxis: labelAxis{int(t.Rows), stride}}
	if slope, height, isRamp := t.Ramp(sign); isRamp {
		p.slope, p.height = min(slope, height), height
		f.least += sign * t.Same
	} else {
		f.least += p.tabulate(t, sign, transposed)
		for a := range p.size {
			f.attracts = f.attracts && p.values[a*p.size+a] == 0
		}
	}
	if p.height > 0 {
		f.parts, f.height, f.step = append(f.parts, p), f.height+p.height, min(f.step, p.slope)
	}
}

// tabulate lists the values above their least, which it returns. The lowest of them stands as the slope.
func (p *part) tabulate(t *mrf.Table, sign float64, transposed bool) (least float64) {
	p.values = make([]float64, 0, p.size*p.size)
	for a := range t.Rows {
		for b := range t.Cols {
			if transposed {
				p.values = append(p.values, sign*t.At(b, a))
			} else {
				p.values = append(p.values, sign*t.At(a, b))
			}
		}
	}
	least, p.slope = slices.Min(p.values), math.Inf(1)
	for i := range p.values {
		p.values[i] -= least
		if p.values[i] > 0 {
			p.slope, p.height = min(p.slope, p.values[i]), max(p.height, p.values[i])
		}
	}
	return least
}

// resembles reports whether edges of two forms can share a bond: they differ only in numbers that each edge has for itself.
func (f *form) resembles(other *form) bool {
	if f == other {
		return true
	}
	return f.isCapped() == other.isCapped() && slices.EqualFunc(f.parts, other.parts, func(a, b part) bool {
		return a.labelAxis == b.labelAxis && a.values == nil && b.values == nil
	})
}

func (f *form) isCapped() bool { return f.cap < math.Inf(1) }

// forms finds the form of each table when an edge first needs it.
type forms struct {
	tables []mrf.Table
	found  [][2][2]*form // by table, sign and order of the ends
}

func newForms(tables []mrf.Table) *forms { return &forms{tables, make([][2][2]*form, len(tables))} }

func (s *forms) of(table int32, negative, transposed bool) *form {
	signs, sign := &s.found[table][0], 1.0
	if negative {
		signs, sign = &s.found[table][1], -1
	}
	known, mirror := &signs[0], &signs[1]
	if transposed {
		known, mirror = mirror, known
	}
	if *known == nil {
		*known = newForm(&s.tables[table], sign, transposed)
		if s.tables[table].IsSymmetric() {
			*mirror = *known
		}
	}
	return *known
}
