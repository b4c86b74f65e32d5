package format

// The parameters of a global cost function, as each of toulbar2's formats writes them.

import (
	"math"
	"strings"
)

// parameters reads what the two formats write differently.
type parameters interface {
	// field passes over the name of the next parameter, where the format has names.
	field(name string)
	// repeated reads items, which are counted in one format and bracketed in the other.
	repeated(item func())
	// group reads parameters that one format brackets.
	group(read func())
	// hasMore reports whether an optional parameter follows.
	hasMore() bool
	penalty() float64
	value(scope []int32) int32
	variable() int32
}

// wcspParameters are bare numbers, with a count before each list.
type wcspParameters struct{ *wcspReader }

func (wcspParameters) field(string)      {}
func (wcspParameters) group(read func()) { read() }
func (p wcspParameters) hasMore() bool   { return p.moreOnLine() }
func (p wcspParameters) penalty() float64 {
	return p.checked(p.number("a cost"))
}

func (p wcspParameters) repeated(item func()) {
	for n := p.count("items", 1); n > 0 && p.err == nil; n-- {
		item()
	}
}

func (p wcspParameters) value([]int32) int32 {
	return int32(p.integer("a label", -math.MaxInt32, math.MaxInt32))
}

func (p wcspParameters) variable() int32 { return int32(p.integer("a variable", 0, len(p.counts)-1)) }

// cfnParameters may have names, and their lists have brackets.
type cfnParameters struct{ *cfnReader }

func (p cfnParameters) field(name string) {
	if name != "" {
		p.accept(name)
	}
}

func (p cfnParameters) repeated(item func()) { p.items(item) }
func (p cfnParameters) hasMore() bool        { return !p.next("]") }
func (p cfnParameters) variable() int32      { return p.choose("a variable", p.variables, len(p.counts)) }

func (p cfnParameters) group(read func()) {
	p.expect("[")
	read()
	p.expect("]")
}

func (p cfnParameters) penalty() float64 {
	cost := p.cost()
	if cost < 0 {
		p.unexpected("a cost that makes a violation worse")
	}
	return cost
}

// value takes a name only if it stands for one position in all the variables.
func (p cfnParameters) value(scope []int32) int32 {
	if !p.nextIsName() || len(scope) == 0 || p.err != nil {
		return int32(p.integer("a label", -math.MaxInt32, math.MaxInt32))
	}
	label := p.choose("a label", p.labels[scope[0]], int(p.counts[scope[0]]))
	name := strings.ReplaceAll(string(p.text[p.start:p.at]), string(quotedSpace), " ")
	for _, v := range scope {
		if other, isNamed := p.labels[v][name]; isNamed && other != label {
			p.fail("the label %.40q has different positions in the variables of this function", name)
		}
	}
	return label
}
