package mrf

import (
	"math"
	"reflect"
	"strings"
	"testing"
)

func TestTermsHoldNoCache(t *testing.T) {
	// A dense term's sample depends on that term alone, and the functions in the others are the user's.
	selfContained := map[string]bool{"mrf.DenseTerm": true, "mrf.Names": true, "mrf.Formula": true, "mrf.Potential": true}
	var check func(typ reflect.Type, path string)
	check = func(typ reflect.Type, path string) {
		switch kind := typ.Kind(); {
		case selfContained[typ.String()]:
		case kind == reflect.Func || kind == reflect.Interface || typ == reflect.TypeFor[Model]() || strings.HasPrefix(typ.PkgPath(), "sync"):
			t.Errorf("%s is a %s, which a copy of the terms would share: move it to derived", path, typ)
		case kind == reflect.Struct:
			for i := range typ.NumField() {
				check(typ.Field(i).Type, path+"."+typ.Field(i).Name)
			}
		case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
			check(typ.Elem(), path)
		}
	}
	check(reflect.TypeFor[terms](), "terms")
}

func TestVariantsAnswerAsIfBuiltAfresh(t *testing.T) {
	inf := math.Inf(1)
	build := func(constant float64, unary []float64, hasClique bool) *Model {
		b := NewBuilder([]int32{2, 2, 2})
		b.AddConstant(constant)
		copy(b.Unaries(0, 3), unary)
		b.AddFactor([]int32{0, 1}, []float64{0, 1, 2, 0})
		if hasClique {
			b.AddFactor([]int32{0, 1, 2}, []float64{0, 1, 2, 3, 4, 5, 6, 1e9})
		}
		m, err := b.Build()
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	answers := func(m *Model) []any {
		bound, _ := m.SoundBound(1)
		return []any{
			m.HasInf(), m.CountLabels(), m.limits().rewards, bound, m.Edges(), m.Adjacency(), m.Incidence(),
			m.CheckSubmodularCliques() == nil, m.Narrow(t.Context(), 1) == nil, m.Origin(),
		}
	}
	plain, extreme := []float64{1, 2, 3, 4, 5, 6}, []float64{inf, -1e18, inf, 1, 2, inf}
	for _, constant := range []float64{0, inf} {
		source := build(constant, plain, true)
		answers(source)
		other := source.WithUnaries(extreme)
		for name, pair := range map[string][2]*Model{
			"other unaries": {other, build(constant, extreme, true)},
			"no cliques":    {source.WithoutCliques(func(int32) bool { return true }), build(constant, plain, false)},
			"both":          {other.WithoutCliques(func(int32) bool { return true }), build(constant, extreme, false)},
		} {
			if got, want := answers(pair[0]), answers(pair[1]); !reflect.DeepEqual(got, want) {
				t.Errorf("%s, with the constant %v: got %v, want %v", name, constant, got, want)
			}
		}
		if other.Adjacency() != other.WithUnaries(plain).Adjacency() {
			t.Error("models that differ in their unary costs alone index their edges twice")
		}
	}
}

func TestAPanicLeavesNoVerdict(t *testing.T) {
	var verdict lazy[int]
	func() {
		defer func() { _ = recover() }()
		verdict.get(func() int { panic("in the user's function") })
	}()
	if got := verdict.get(func() int { return 1 }); got != 1 {
		t.Errorf("the verdict is %d", got)
	}
}
