package check

import (
	"slices"
	"strings"

	"github.com/quench-mrf/quench/grammar"
)

// Builtin is a built-in function or set.
type Builtin struct {
	Name, Signature, Help string

	params   []string // in order; each may be given by name
	required int
	rest     bool // more arguments follow the first, so the other params are given only by name
	reduces  bool // it takes a generator
}

func function(name, help string) Builtin {
	return Builtin{Name: name, Signature: name + "(a)", Help: help, params: []string{"a"}, required: 1}
}

func reduction(name, help string) Builtin {
	b := function(name, help+" of an array or a generator.")
	b.reduces = true
	return b
}

func extreme(name, word string) Builtin {
	b := reduction(name, "The "+word+" of several values, elementwise, or the "+word+" element")
	b.Signature, b.rest = name+"(a, ...)", true
	return b
}

func grid(name, help string) Builtin {
	return Builtin{
		Name: name, Signature: name + "(x, wrap = false)", Help: "Binds p, q: each pair of " + help + " once.",
		params: []string{"x", "wrap"}, required: 1,
	}
}

// Builtins returns the built-in functions and sets, sorted by name.
func Builtins() []Builtin {
	all := []Builtin{
		function("abs", "The absolute value."),
		function("sqrt", "The square root."),
		function("exp", "e to the power a."),
		function("log", "The natural logarithm."),
		function("sin", "The sine of an angle in radians."),
		function("cos", "The cosine of an angle in radians."),
		function("floor", "The greatest whole number that is not above a."),
		function("round", "The nearest whole number; halves go away from zero."),
		function("isnan", "1 where a is NaN, and otherwise 0."),
		function("gray", "The luma of a colour or an image: 0.299 R + 0.587 G + 0.114 B."),
		function("cut", "The number of 4-neighbour pairs inside a clique or an array whose labels differ."),
		extreme("min", "least"),
		extreme("max", "greatest"),
		reduction("sum", "The sum"),
		reduction("mean", "The mean"),
		reduction("count", "The number of elements that are not zero,"),
		reduction("size", "The number of elements of a set, or"),
		grid("grid4", "pixels that share a side"),
		grid("grid8", "pixels that share a side or a corner"),
		grid("grid6", "voxels that share a face"),
		grid("grid26", "voxels that touch"),
		{
			Name: "stencil", Signature: "stencil(x, offsets, wrap = false)", params: []string{"x", "offsets", "wrap"}, required: 2,
			Help: "Binds p, q, k, where q = p + offsets[k] lies inside the array.",
		},
		{
			Name: "pairs", Signature: "pairs(x, radius = inf, wrap = false)", params: []string{"x", "radius", "wrap"}, required: 1,
			Help: "Binds p, q: each pair of sites once, or only those within a Euclidean distance.",
		},
		{Name: "rows", Signature: "rows(a)", params: []string{"a"}, required: 1, Help: "Binds the columns of each row, or the whole row to one name."},
		{
			Name: "windows", Signature: "windows(x, h, w, stride = 1)", params: []string{"x", "stride"}, required: 1, rest: true,
			Help: "Binds c: the sites of each full window, which has one size for each axis.",
		},
		{
			Name: "regions", Signature: "regions(ids)", params: []string{"ids"}, required: 1,
			Help: "Binds c, or c, id: the sites of each distinct value or colour of a map.",
		},
		{
			Name: "superpixels", Signature: "superpixels(image, count, compactness = 20)", params: []string{"image", "count", "compactness"}, required: 2,
			Help: "Binds c: each of about count connected SLIC regions.",
		},
		{
			Name: "grow", Signature: "grow(image, count, size, seed = 0)", params: []string{"image", "count", "size", "seed"}, required: 3,
			Help: "Binds c: each of count overlapping regions, grown by colour from seeded random pixels.",
		},
	}
	slices.SortFunc(all, func(a, b Builtin) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Arguments is a call of a built-in, with each argument matched to its param.
type Arguments struct {
	Name  string
	First grammar.Expr
	Named map[string]grammar.Expr // absent for an option that is not given
	Rest  []grammar.Expr
}

func (b *Builtin) match(call *grammar.Call) (*Arguments, *grammar.Error) {
	matched := &Arguments{Name: b.Name, Named: map[string]grammar.Expr{}}
	usage := func(at grammar.Node, format string, args ...any) (*Arguments, *grammar.Error) {
		return nil, grammar.Errorf(at, format, args...).WithHint("write %s", b.Signature)
	}
	for i, arg := range call.Args {
		switch _, isGenerator := arg.Value.(*grammar.Generator); {
		case isGenerator && !b.reduces:
			return nil, grammar.Errorf(arg, "%s does not take a generator", b.Name).WithHint("sum, mean, min, max, count and size do")
		case arg.Name != nil && !slices.Contains(b.params, arg.Name.Name):
			_, e := usage(arg.Name, "%s has no option %s", b.Name, arg.Name.Name)
			return nil, e.Suggest(arg.Name.Name, b.params)
		case arg.Name != nil && matched.Named[arg.Name.Name] != nil:
			return usage(arg.Name, "%s is given %s twice", b.Name, arg.Name.Name)
		case arg.Name != nil:
			matched.Named[arg.Name.Name] = arg.Value
		case i > 0 && b.rest:
			matched.Rest = append(matched.Rest, arg.Value)
		case i >= len(b.params):
			return usage(arg, "%s is given too many arguments", b.Name)
		default:
			matched.Named[b.params[i]] = arg.Value
		}
	}
	for _, name := range b.params[:b.required] {
		if matched.Named[name] == nil {
			return usage(call, "%s needs its argument %s", b.Name, name)
		}
	}
	matched.First = matched.Named[b.params[0]]
	return matched, nil
}
