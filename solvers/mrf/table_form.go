package mrf

import "slices"

// Everything that follows from a table's form is asked here, so solvers never switch on its kind.

// traits is what every table of one kind has in common.
type traits struct {
	name string
	// byDistance says that the cost depends only on how far apart two labels are, from Same up to Apart.
	byDistance bool
	// metric says that the costs above Same obey the triangle inequality, if Apart is not below it.
	metric bool
}

func (k TableKind) traits() traits {
	return [...]traits{
		General:            {name: "general"},
		Potts:              {name: "Potts", byDistance: true, metric: true},
		TruncatedLinear:    {name: "truncated linear", byDistance: true, metric: true},
		TruncatedQuadratic: {name: "truncated quadratic", byDistance: true},
	}[k]
}

func (k TableKind) String() string { return k.traits().name }

// IsPotts reports whether the table only tests two labels for equality. Same and Apart are then its costs.
func (t *Table) IsPotts() bool { return t.Kind == Potts }

// GoesByDistance reports whether the cost depends only on how far apart the labels are, from Same up to Apart.
func (t *Table) GoesByDistance() bool { return t.Kind.traits().byDistance }

// Attracts reports whether the form shows that weight times the table is a metric. Every expansion and every swap on
// such an edge is submodular.
func (t *Table) Attracts(weight float64) bool {
	return t.Kind.traits().metric && !(weight*(t.Apart-t.Same) < 0)
}

// Ramp writes weight times the table as weight·Same + min(slope·|a - b|, height), if it has that form and attracts.
func (t *Table) Ramp(weight float64) (slope, height float64, ok bool) {
	height = weight * (t.Apart - t.Same)
	switch t.Kind {
	case Potts:
		return height, height, height >= 0
	case TruncatedLinear:
		return weight * t.Slope, height, weight > 0
	}
	return 0, 0, false
}

// ComparesLabels reports whether the table goes by how alike two labels are: by their distance, or by being least on
// its diagonal.
func (t *Table) ComparesLabels() bool {
	if t.GoesByDistance() {
		return true
	}
	if t.Rows != t.Cols {
		return false
	}
	for a := range t.Rows {
		if row := t.Values[int(a)*int(t.Cols):][:t.Cols]; slices.Min(row) < row[a] {
			return false
		}
	}
	return true
}

// IsSymmetric reports whether the table equals its transpose.
func (t *Table) IsSymmetric() bool {
	if t.Rows != t.Cols {
		return false
	}
	if t.GoesByDistance() {
		return true
	}
	for a := range t.Rows {
		for b := range a {
			if t.At(a, b) != t.At(b, a) {
				return false
			}
		}
	}
	return true
}

// Costs returns each cost of the table once at least.
func (t *Table) Costs() []float64 {
	if t.Values == nil {
		return []float64{t.Same, t.Apart}
	}
	return t.Values
}
