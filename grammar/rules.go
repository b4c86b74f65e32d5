package grammar

import "github.com/alecthomas/participle/v2/lexer"

// The participle rules for statements and declarations. Their names, less the suffix, are those of the EBNF.
// Participle fills a field called Tokens with the tokens that its rule matched.

// Productions that the expression parser supplies. Participle tells them apart by their interface types.
type (
	clauseRule    interface{ Node } // a *Clause
	argumentsRule interface{ Node } // an *argumentList
	solverRule    interface{ Node } // a *Solver
)

type fileRule struct {
	Statements []statementRule `parser:"@@*"`
}

type statementRule struct {
	Model *modelRule `parser:"  @@"`
	Solve *solveRule `parser:"| @@"`
}

type modelRule struct {
	Tokens []lexer.Token
	Name   lexer.Token       `parser:"'model' @Name"`
	Decls  []declarationRule `parser:"'{' @@* '}'"`
}

type solveRule struct {
	Tokens []lexer.Token
	Infers bool          `parser:"('solve' | @'infer')"`
	Target lexer.Token   `parser:"@(Name | String)"`
	Args   argumentsRule `parser:"@@?"`
	Solver solverRule    `parser:"('with' @@)?"`
	Result *lexer.Token  `parser:"('as' @Name)?"`
}

type declarationRule struct {
	Tokens []lexer.Token
	Param  *paramRule  `parser:"  @@"`
	Labels *labelsRule `parser:"| @@"`
	Var    *varRule    `parser:"| @@"`
	Table  *tableRule  `parser:"| @@"`
	Let    *letRule    `parser:"| @@"`
	Term   *termRule   `parser:"| @@"`
	Report *reportRule `parser:"| @@"`
}

type paramRule struct {
	Name       lexer.Token `parser:"'param' @Name"`
	Sets       bool        `parser:"( @'sets'"`
	Submodular bool        `parser:"| @'submodular' 'func'"`
	Func       bool        `parser:"| @'func'"`
	Table      bool        `parser:"| (?! 'table' Name) @'table'"`
	Shape      shapeRule   `parser:"| @@ ('='"`
	Default    Expr        `parser:"      @@)?"`
	Number     Expr        `parser:"| '=' @@ )?"`
}

type shapeRule struct {
	Axes []Expr `parser:"'[' @@ (',' @@)* ']'"`
}

type labelsRule struct {
	Name lexer.Token `parser:"'labels' @Name"`
	Set  Expr        `parser:"'=' @@"`
	More []Expr      `parser:"(',' @@)*"`
}

type varRule struct {
	Names []variableRule `parser:"'var' @@ (',' @@)*"`
	Set   Expr           `parser:"'in' @@"`
	Where Expr           `parser:"('where' @@)?"`
}

type variableRule struct {
	Tokens []lexer.Token
	Name   lexer.Token `parser:"@Name"`
	Shape  shapeRule   `parser:"@@?"`
}

type tableRule struct {
	Name  lexer.Token `parser:"'table' @Name"`
	Axes  []axisRule  `parser:"'[' @@ (',' @@)* ']'"`
	Value Expr        `parser:"'=' @@"`
}

type axisRule struct {
	Tokens []lexer.Token
	Name   *lexer.Token `parser:"((?= Name 'in') @Name 'in')?"`
	Set    Expr         `parser:"@@"`
}

type letRule struct {
	Name   lexer.Token     `parser:"'let' @Name"`
	IsFunc bool            `parser:"(@'('"`
	Params []parameterRule `parser:" (@@ (',' @@)*)? ')')?"`
	Value  Expr            `parser:"'=' @@"`
}

type parameterRule struct {
	Name lexer.Token `parser:"@Name"`
}

type termRule struct {
	Keyword lexer.Token  `parser:"@('unary' | 'pairwise' | 'clique' | 'require')"`
	Name    *lexer.Token `parser:"@Name?"`
	Clauses []clauseRule `parser:"@@*"`
	Body    Expr         `parser:"':' @@"`
}

type reportRule struct {
	Name  lexer.Token `parser:"'report' @Name"`
	Value Expr        `parser:"'=' @@"`
}
