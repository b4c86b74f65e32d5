package gocell

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// A generator writes random programs over the types in testdata/prelude.go.txt, by expanding templates. The programs
// end, and do nothing that Go leaves open: expressions change no variable, and a panic is a statement of its own.
//
// In a template, «T» is an expression of type T, «=T» a variable or a part of one, «+x T» declares a variable, «@x»
// names it again, and «body» is some statements. Within a template, T, N and I each stand for one type: any, a number,
// and an integer.
type generator struct {
	random  *rand.Rand
	suffix  string
	names   int
	scope   []randomVariable
	funcs   []string // func(int, string) (int, Point), free of side effects on variables
	loops   []string // labels
	returns bool     // the present function is one of funcs
}

type randomVariable struct{ name, typ string }

var (
	integerTypes = []string{"int", "int", "int8", "uint8", "int32", "uint64", "Level"}
	numberTypes  = append([]string{"float64", "float32"}, integerTypes...)
	allTypes     = append([]string{"string", "bool", "Point", "*Point", "*Node", "[]int", "[3]int8", "map[string]int", "[]Point",
		"Sizer", "any", "func(int) int"}, numberTypes...)
	placeholder = regexp.MustCompile(`«[^»]*»`)
	typeLetter  = regexp.MustCompile(`\b[TNI]\b`)
)

// leaves are never constants, so that no arithmetic overflows at compile time.
var leaves = map[string][]string{
	"string": {`short("aλb")`, `short("")`}, "bool": {"(at(1, 2) > 0)"}, "Point": {`(Point{x: 2, name: "p"})`}, "*Point": {"(&Point{Y: 1.5})"},
	"*Node": {"(&Node{Point: new(Point)})"}, "[]int": {"[]int{3, 1, 2}", "[]int{4: 1, 1: 7, 8, 9, 0: 2}"}, "[3]int8": {"[3]int8{1, -128}"},
	"map[string]int": {`map[string]int{"": 1}`}, "[]Point": {"[]Point{{x: 1}, {Y: 2}}"}, "Sizer": {"Sizer(Level(3))"},
	"any": {"any(nil)", "any(1)"}, "func(int) int": {"(func(i int) int { return -i })"},
}

var places = map[string][]string{
	"int":     {"«=Point».x", "«=*Point».x", "«=*Node».x", "«=[]int»[0]", "«=[]Point»[0].x"},
	"int8":    {"«=[3]int8»[at(«int», 3)]", "«=Point».arr[2]"},
	"int32":   {"«=*Node».big[at(«int», 4)*60]"},
	"float64": {"«=Point».Y"}, "string": {"«=*Point».name"}, "Level": {"«=Point».Level"}, "[3]int8": {"«=*Point».arr"},
	"Point": {"(*«=*Point»)", "«=[]Point»[0]"},
}

var expressions = map[string][]string{
	"integer": {"(«$» & «$»)", "(«$» | «$»)", "(«$» ^ «$»)", "(«$» &^ «$»)", "(^«$»)", "(«$» / («$» | 1))", "(«$» % 7)", "(«$» << («I» & 15))",
		"(«$» >> «uint8»)", "($(1) << («uint8» % 9))", "$(«I»)", "$(clamp(«float64»))"},
	"number": {"(«$» + «$»)", "(«$» - «$»)", "$(«$» * «$»)", "(-«$»)", "$(«$» * 101)", "(3 - «$»)", "$(«$» / 3)", "(«$» + 7/2)", "min(«$», «$», 50)",
		"max(«$», «$»)", "sum(«$», «$»)", "sum[$]()", "trace(«$»)"},
	"int": {"len(«string»)", "len(«[]int»)", "«map[string]int»[«string»]", "«Sizer».Size()", "«Point».Size()", "«*Node».Size()", "«Point».x",
		"«func(int) int»(«int»)", "slices.Max(«[]int»)", "sum(«[]int»...)", "Point.Size(«Point»)", "Sizer.Size(«Sizer»)"},
	"float64": {"float64(«N»)", "(«$» / «$»)", "math.Sqrt(«$»)", "real(complex(«$», «$») + 2i)"},
	"float32": {"float32(«I»)", "float32(clamp(«float64»))", "(«$» / «$»)"},
	"string": {"short(«$» + «$»)", "short(fmt.Sprint(«N»))", "string(rune(«uint8»))", "«Level».String()", "string([]byte(«$»))",
		"string([]rune(«$»))", `(«$» + "xyz")[1:3]`, `short(fmt.Sprintf("%T", «any»))`, "min(«$», «$»)"},
	"bool": {"(«N» < «N»)", "(«N» >= «N»)", "(«N» == «N»)", "(«N» != 3)", "(«string» <= «string»)", "(«$» && «$»)", "(«$» || «$»)", "(!«$»)",
		"trace(«$»)", "(«Point» == «Point»)", "(«any» == «any»)", "(«any» != «I»)", "(«any» == nil)", "(«=*Point» == «=*Point»)", "(«[3]int8» != «[3]int8»)"},
	"Point":          {"(Point{«int», «float64», «[3]int8», «string», «Level»})", "(Point{Y: «float64», x: «int»})", "(*«*Point»)"},
	"*Point":         {"(&«=Point»)", "(&Point{x: «int»})", "«*Node».Point", "new(«Point»)"},
	"*Node":          {"(&Node{Point: «*Point», next: «*Node»})"},
	"[]int":          {"[]int{«int», «int»}", "append(slices.Clip(«$»), «int»)", "append(«$»[:1:1], «int», «int»)", "«$»[:1]", "slices.Sorted(slices.Values(«$»))"},
	"[3]int8":        {"[...]int8{«int8», 2: «int8»}", "«Point».arr"},
	"map[string]int": {"map[string]int{«string»: «int»}", "maps.Clone(«$»)"},
	"[]Point":        {"[]Point{«Point», {x: «int»}}", "append(«$»[:1:1], «Point»)"},
	"Sizer":          {"Sizer(«Level»)", "Sizer(«Point»)", "Sizer(Pair[I, string]{«I», «string»})"},
	"any":            {"any(«N»)", "any(«string»)", "any(«Point»)", "any(«Sizer»)", "any(«bool»)", "any(«[3]int8»)"},
	"func(int) int":  {"(func(a int) int { return a*int(«=uint8») + «=Point».x })"},
}

var statements = []string{
	"«=T» = «T»", "«=T» = «T»", "«=N» += «N»", "«=I» ^= «I»", "«=I» <<= «uint8» % 4", "«=N»--", "«=T», «=N» = «T», «N»",
	"«=T», «=T» = «=T», «=T»", "«=map[string]int»[«string»] += «int»", "delete(«=map[string]int», «string»)",
	"«=int», «=bool» = «map[string]int»[«string»]", "«=I», «=bool» = «any».(I)", "«=Point».Shift(«int»)", "«=*Node».Shift(2)",
	"fmt.Println(«N», «string», «any»)", "fmt.Println(«Point», «[]int», «map[string]int», «Sizer»)", "copy(«=[]int», «[]int»)",
	"«=int», «=Point» = «call»", "sort.Ints(«=[]int»)", "«declare»", "«declare»", "«jump»",
	"try(func() { _ = «=[]int»[«int8»] })", "try(func() { _ = 7 / («=I» & 1) })", "try(func() { _ = «=any».(I) })", "try(func() { panic(«N») })",
}

var compoundStatements = []string{
	"if «bool» {«body»}", "if «bool» {«body»} else if «bool» {«body»} else {«body»}",
	"«label»for «+i fixed» := 0; «@i» < 3; «@i»++ { «+j int» := «@i»; _ = «@j»; «loop»}",
	"«label»for «+i int» := range 2 { _ = «@i»; «loop»}", "«label»for «=int», «=int8» = range [2]int8{3, 4} {«loop»}",
	"«label»for «+i int», «+r int32» := range \"aλ\" { _, _ = «@i», «@r»; «loop»}",
	"{ «+s fixed» := «[]Point»; «label»for _, «+p Point» := range «@s» { _ = «@p»; «loop»} }",
	"«label»for «+i int», «+s string» := range upTo(3) { _, _ = «@i», «@s»; «loop»}",
	"switch «I» % 3 { case 0, 2: «body»; fallthrough; default: «body»; case «I»: «body»}",
	"switch { default: «body»; case «bool», «bool»: if «bool» { break }; «body»}",
	"switch «+v fixed» := «any».(type) { case I: «=I» = «@v»; case Sizer: «=int» = «@v».Size(); case nil, string: «body»; default: fmt.Println(«@v») }",
	"{ var «+fs fixed» []func() int; for «+i fixed» := 0; «@i» < 3; «@i»++ { «@fs» = append(«@fs», func() int { «@i» += 2; return «@i» }) }\n" +
		"for _, f := range «@fs» { fmt.Println(f(), f()) } }",
	"{ «+m fixed», «+n fixed» := «=Point».Size, «=Point».Shift; «body»; fmt.Println(«@m»()); «@n»(1) }",
	"func() { defer fmt.Println(«N», «Point»); defer func() { «inner» }(); «inner» }()",
	"{ «+c fixed» := make(chan T, 1); select { case «@c» <- «T»: «body»; default: }; «=T» = <-«@c» }",
	"{ var «+wg fixed» sync.WaitGroup; «@wg».Go(func() { «inner» }); «@wg».Wait() }",
}

func choose[T any](g *generator, list []T) T { return list[g.random.IntN(len(list))] }

func (g *generator) newName() string {
	g.names++
	return fmt.Sprintf("v%d%s", g.names, g.suffix)
}

func (g *generator) expand(template string, depth int) string {
	letters := map[string]string{"T": choose(g, allTypes), "N": choose(g, numberTypes), "I": choose(g, integerTypes)}
	template = strings.ReplaceAll(template, "%T", "%\x00")
	template = strings.ReplaceAll(typeLetter.ReplaceAllStringFunc(template, func(l string) string { return letters[l] }), "\x00", "T")
	declared, label := map[string]string{}, ""
	return placeholder.ReplaceAllStringFunc(template, func(p string) string {
		switch p = strings.Trim(p, "«»"); {
		case p[0] == '=':
			return g.place(p[1:], depth-1)
		case p[0] == '+':
			name, typ, _ := strings.Cut(p[1:], " ")
			declared[name] = g.newName()
			g.scope = append(g.scope, randomVariable{declared[name], typ})
			return declared[name]
		case p[0] == '@':
			return declared[p[1:]]
		case p == "label":
			label = g.newName()
			return label + ": "
		}
		return g.part(p, label, depth)
	})
}

func (g *generator) part(name, label string, depth int) string {
	saved := *g
	switch name {
	case "declare":
		typ := choose(g, allTypes)
		value, name := g.expression(typ, depth), g.newName()
		g.scope = append(g.scope, randomVariable{name, typ})
		return fmt.Sprintf(choose(g, []string{"%[1]s := %[3]s; _ = %[1]s", "var %s %s = %s; _ = %[1]s"}), name, typ, value)
	case "call":
		if len(g.funcs) == 0 {
			return "1, Point{}"
		}
		return choose(g, g.funcs) + g.expand("(«int», «string»)", depth)
	case "jump":
		jumps := []string{"fmt.Print(0)"}
		for _, label := range g.loops {
			jumps = append(jumps, "break "+label, "continue "+label, "continue")
		}
		if g.returns {
			jumps = append(jumps, "return", "return «int», «Point»")
		}
		return g.expand("if «bool» { "+choose(g, jumps)+" }", depth)
	case "inner":
		g.loops, g.returns = nil, false
	case "loop":
		g.loops = append(slices.Clip(g.loops), label)
	case "body":
	default:
		return g.expression(name, depth-1)
	}
	body := g.block(depth-1, 1+g.random.IntN(3))
	g.scope, g.loops, g.returns = saved.scope, saved.loops, saved.returns
	if name == "loop" {
		return "if false { continue " + label + " }" + body
	}
	return body
}

func (g *generator) block(depth, length int) string {
	text := ""
	for range length {
		text += "\n" + g.statement(depth)
	}
	return text
}

func (g *generator) statement(depth int) string {
	if depth <= 0 || g.random.IntN(5) < 3 {
		return g.expand(choose(g, statements), 3)
	}
	defer func(scope []randomVariable) { g.scope = scope }(g.scope)
	return g.expand(choose(g, compoundStatements), depth)
}

func (g *generator) place(typ string, depth int) string {
	if len(places[typ]) > 0 && depth > 0 && g.random.IntN(2) == 0 {
		return g.expand(choose(g, places[typ]), min(depth, 1))
	}
	return choose(g, slices.DeleteFunc(slices.Clone(g.scope), func(v randomVariable) bool { return v.typ != typ })).name
}

func (g *generator) leaf(typ string) string {
	if list := leaves[typ]; list != nil {
		return choose(g, list)
	}
	return fmt.Sprintf("sum[%s](%d)", typ, g.random.IntN(128))
}

func (g *generator) expression(typ string, depth int) string {
	if depth <= 0 || g.random.IntN(5) == 0 {
		if g.random.IntN(8) == 0 {
			return g.leaf(typ)
		}
		return g.place(typ, 1)
	}
	forms := append([]string{"pick(«bool», «$», «$»)"}, expressions[typ]...)
	if slices.Contains(numberTypes, typ) {
		forms = append(forms, expressions["number"]...)
	}
	if slices.Contains(integerTypes, typ) {
		forms = append(forms, expressions["integer"]...)
	}
	defer func(scope []randomVariable) { g.scope = scope }(g.scope)
	return g.expand(strings.ReplaceAll(choose(g, forms), "$", typ), depth)
}

// randomProgram returns cells of declarations and cells of statements. No two seeds share a name.
func randomProgram(seed int) (declarations, cells []string) {
	g := &generator{random: rand.New(rand.NewPCG(uint64(seed), 0)), suffix: fmt.Sprint("_", seed)}
	variables := func() (text string) {
		for _, typ := range allTypes {
			name := g.newName()
			text += fmt.Sprintf("var %s %s = %s\n", name, typ, g.leaf(typ))
			g.scope = append(g.scope, randomVariable{name, typ})
		}
		return text
	}
	for range 2 {
		name := g.newName()
		g.scope, g.returns = []randomVariable{{"n", "int"}, {"s", "string"}, {"r", "int"}, {"p", "Point"}}, true
		locals := variables()
		for _, v := range g.scope {
			locals += "_ = " + v.name + "\n"
		}
		declarations = append(declarations, "func "+name+"(n int, s string) (r int, p Point) {\n"+locals+g.block(2, 4)+g.expand("\nreturn «int», «Point»\n}", 2))
		g.funcs = append(g.funcs, name)
	}
	g.scope, g.returns = nil, false
	declarations = append(declarations, variables())
	for range 3 {
		cells = append(cells, g.block(3, 4))
	}
	dump := ""
	for _, v := range g.scope {
		shown := map[string]string{"*Node": "$.Size(), $.big[60]", "*Point": "*$", "func(int) int": "$(1)"}[v.typ]
		dump += "fmt.Println(" + strings.ReplaceAll(cmp.Or(shown, "$"), "$", v.name) + ")\n"
	}
	return declarations, append(cells, dump)
}
