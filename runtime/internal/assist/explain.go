package assist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/runtime/quench"
	"github.com/quench-mrf/quench/solvers"
)

const (
	solveHelp = "solve MODEL(param = value, ...) with SOLVER(option = value, ...) as RESULT\n" +
		"MODEL may be a file's path in quotes. Values may use Go variables. with defaults to auto; %solvers lists the others."
	termHelp = "unary|pairwise|clique NAME for p in SET where CONDITION: EXPR\n" +
		"A term of the energy: EXPR summed over the bindings. unary reads one variable, pairwise two, clique any number."
	choiceHelp = "if CONDITION then A else B\nEvaluates only the branch that it takes."
)

var keywordHelp = map[string]string{
	"model":   "model NAME { param ... labels ... var ... unary ... pairwise ... clique ... }\nDeclares a model, and a Go variable of that name.",
	"param":   "param lambda = 2, param cost[H, W, K], param groups sets, param f func\nData given at solve time. A new name in a shape takes the size of the data.",
	"labels":  "labels Side = {bg, fg}, labels Spin = {-1, 1}, labels D = 0..15\nA set of labels.",
	"var":     "var x[H, W] in LABELS where MASK\nDecision variables. With a mask, only the sites where it is not zero exist.",
	"table":   "table V[Side, Side] = [[0, 1], [1, 0]], table V[a in D, b in D] = abs(a - b)\nA literal or computed table.",
	"let":     "let m = EXPR, let d(p, q) = EXPR\nA named value or function.",
	"require": "require NAME for p in SET where CONDITION: CONDITION\nA constraint, or an array of them, that every labeling must keep.",
	"report":  "report NAME = EXPR\nA figure computed on each result, and never optimised.",
	"for":     "for NAMES in SET\nBinds names to each element of a set. A whole number n is the set 0..n-1.",
	"where":   "where CONDITION\nKeeps the bindings that meet a condition on data.",
	"inf":     "inf\nForbids a configuration. 0 * inf is 0, so inf * (x[a] == x[b]) is a hard constraint.",
	"infer": "infer MODEL(param = value, ...) with METHOD(temperature = 2, samples = 10, ...) as RESULT\n" +
		"Finds the marginals, log Z and the expectations of the reports under exp(-energy / temperature) / Z.",
	"solve": solveHelp, "with": solveHelp, "as": solveHelp,
	"unary": termHelp, "pairwise": termHelp, "clique": termHelp,
	"if": choiceHelp, "then": choiceHelp, "else": choiceHelp,
}

// Inspect explains the name at the cursor or, failing that, the call around it. It returns the name too, which may be
// a Go variable's when the text is empty.
func Inspect(code string, cursor int, scope Scope) (name, text string) {
	start, end := Word(code, cursor)
	p := locate(code[:start])
	name = code[start:end]
	inArguments := len(p.brackets) > 0 && p.brackets[0] == "("
	switch {
	case !isName(name):
		name = p.callee
	case p.infers && p.previous == "with":
		return name, lineOf(name, quench.Methods())
	case p.infers && inArguments && p.afterWith && p.startsArgument():
		return name, lineOf(name, quench.InferenceSettings())
	case inArguments && p.afterWith:
		if text := explainOption(name, p); text != "" {
			return name, text
		}
	case inArguments && len(p.brackets) == 1 && p.startsArgument():
		return name, declarationOf(name, modelSource(p.callee, code, scope))
	}
	if name == "" {
		return "", ""
	}
	if inArguments || len(p.brackets) == 0 {
		if params := paramDeclarations(modelSource(name, code, scope)); params != nil {
			return name, "model " + name + "\n    " + strings.Join(params, "\n    ")
		}
		if _, isVariable := scope.Variables[name]; isVariable && p.previous != "with" {
			return name, ""
		}
		return name, Explain(name)
	}
	return name, cmp.Or(declarationOf(name, code[max(lastModelStart(code[:start]), 0):]), Explain(name))
}

// explainOption explains the name of an option of the solver around the cursor, or one of its words.
func explainOption(name string, p place) string {
	entry, _ := solvers.Find(p.callee)
	if option, ok := entry.Option(name); ok && p.startsArgument() {
		return optionLine(option)
	}
	if option, ok := entry.Option(p.argument); ok && p.previous == "=" && (slices.Contains(option.Words, name) || option.Kind == solvers.Switch) {
		return optionLine(option)
	}
	if p.startsArgument() {
		return settingLine(name)
	}
	return ""
}

// Explain describes a keyword, a built-in, a solver, a setting or an option. It returns "" for any other name.
func Explain(name string) string {
	if entry, ok := solvers.Find(name); ok {
		return solverText(entry) + "\n\n" + settingsText()
	}
	if name == "infer" {
		return keywordHelp[name] + "\n\n" + listText("The methods are:", quench.Methods()) + "\n" + listText("Each takes:", quench.InferenceSettings())
	}
	for _, builtin := range dsl.Builtins() {
		if builtin.Name == name {
			return builtin.Signature + "\n" + builtin.Help
		}
	}
	var options []string
	for _, entry := range solvers.All() {
		if option, ok := entry.Option(name); ok {
			options = append(options, entry.Name+" takes "+optionLine(option))
		}
	}
	return cmp.Or(settingLine(name), keywordHelp[name], strings.Join(options, "\n"),
		lineOf(name, quench.Methods()), lineOf(name, quench.InferenceSettings()))
}

func settingLine(name string) string { return lineOf(name, quench.Settings()) }

func lineOf(name string, settings []quench.Setting) string {
	for _, s := range settings {
		if s.Name == name {
			return s.Name + ": " + s.Help
		}
	}
	return ""
}

// Solvers describes every solver with its options.
func Solvers() string {
	var b strings.Builder
	for _, entry := range solvers.All() {
		b.WriteString(solverText(entry) + "\n\n")
	}
	return b.String() + settingsText()
}

func solverText(entry solvers.Entry) string {
	text := entry.Name + ": " + entry.Summary
	for _, option := range entry.Options {
		text += "\n    " + optionLine(option)
	}
	return text
}

func optionLine(option solvers.Option) string {
	takes := option.Takes()
	if option.Default != nil && option.Kind != solvers.Inner {
		takes += fmt.Sprintf("; default %v", option.Default)
	}
	return fmt.Sprintf("%s: %s (%s)", option.Name, option.Help, takes)
}

func settingsText() string { return listText("Every solver takes:", quench.Settings()) }

func listText(text string, settings []quench.Setting) string {
	for _, s := range settings {
		text += "\n    " + s.Name + ": " + s.Help
	}
	return text
}
