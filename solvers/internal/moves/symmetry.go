package moves

import (
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// IsPotts reports whether all that joins the model's variables is Potts edges.
func IsPotts(m *mrf.Model) bool {
	return m.NumCliques() == 0 && !slices.ContainsFunc(m.Tables(), func(t mrf.Table) bool { return t.Kind != mrf.Potts })
}

// IsSymmetric reports whether renaming the labels changes no energy, as in clustering.
func IsSymmetric(m *mrf.Model) bool {
	for v, count := range m.LabelCounts() {
		if int(count) != m.MaxLabels() {
			return false
		}
		if costs := m.Unary(int32(v)); m.HasUnary(int32(v)) && slices.Min(costs) != slices.Max(costs) {
			return false
		}
	}
	return IsPotts(m)
}
