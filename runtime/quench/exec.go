package quench

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/paths"
)

// script runs the statements of a cell or a file.
type script struct {
	host *Host
	env  environment
	path string // empty for a cell

	// What the command line sets for every solve.
	args    Args
	solver  *grammar.Solver
	options []Option

	declared func(model *Model, solvedLater bool)
	solved   func(*Result) error
}

// Exec runs a cell of the modelling language. It binds each model and named result in the scope, and shows them.
// A statement that fails changes nothing, and an interrupt ends the cell after binding the best labeling so far.
func (h *Host) Exec(name, source string, scope Scope) error {
	file, err := grammar.Parse(name, source)
	if err != nil {
		return err
	}
	return h.showing(scope, "", h.Dir).run(file)
}

// ExecFile is Exec for a .mrf file, whose paths are relative to it.
func (h *Host) ExecFile(path string, scope Scope) error {
	path = resolve(h.Dir, path)
	file, err := parseFile(path)
	if err != nil {
		return err
	}
	return h.showing(scope, path, filepath.Dir(path)).run(file)
}

func (h *Host) showing(scope Scope, path, dir string) *script {
	s := &script{host: h, env: environment{dir: dir, scope: scope}, path: path}
	s.solved = func(r *Result) error {
		h.Show(r)
		return nil
	}
	s.declared = func(model *Model, solvedLater bool) {
		if solvedLater {
			h.Show(model)
		} else {
			h.Show(model.preview(s.env))
		}
	}
	return s
}

// SolveFile solves a model file of any format, and passes on each result: one for each solve statement, or one if it
// has none. The arguments, the solver, if it is not empty, and the options override those of the statements.
func (h *Host) SolveFile(path string, args Args, solver string, solved func(*Result) error, options ...Option) error {
	tree, err := parseSolver(solver)
	if err != nil {
		return err
	}
	var model *Model
	if resolved, began := resolve(h.Dir, path), time.Now(); isFlat(path, h.Format) {
		model, err = h.loadFlat(resolved, h.Format)
	} else {
		var file *grammar.File // read once, since it may be a pipe
		if file, err = parseFile(resolved); err != nil {
			return err
		}
		if countSolves(file.Statements, "") > 0 {
			env := environment{dir: filepath.Dir(resolved), scope: mapScope{}}
			// The command is one run, so its output spares the inputs of every statement.
			options = append(slices.Clip(options), reading(append(filesNamedBy(file.Statements, env.dir), resolved)...))
			s := script{host: h, env: env, path: resolved, args: args, solver: tree, options: options, solved: solved, declared: func(*Model, bool) {}}
			return s.run(file)
		}
		if model, err = h.mainModel(file, resolved, ""); err == nil {
			model.loaded = time.Since(began)
		}
	}
	if err != nil {
		return err
	}
	result, err := model.Solve(args, solver, options...)
	if err != nil {
		return err
	}
	return solved(result)
}

// countSolves counts the statements that solve the named model, or any.
func countSolves(statements []grammar.Statement, model string) int {
	count := 0
	for _, statement := range statements {
		if s, ok := statement.(*grammar.Solve); ok && (model == "" || s.Model != nil && s.Model.Name == model) {
			count++
		}
	}
	return count
}

func (s *script) run(file *grammar.File) error {
	for i, statement := range file.Statements {
		err := s.host.context().Err()
		if err != nil {
			return err
		}
		switch statement := statement.(type) {
		case *grammar.Model:
			err = s.declare(statement, countSolves(file.Statements[i:], statement.Name.Name) > 0)
		case *grammar.Solve:
			err = s.solve(statement, countSolves(file.Statements[i:], "") == 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *script) declare(tree *grammar.Model, solvedLater bool) error {
	model, err := s.host.check(tree, s.path, nil)
	if err != nil {
		return err
	}
	if err := s.env.scope.Set(model.Name(), model); err != nil {
		return placed(tree.Name, err)
	}
	s.declared(model, solvedLater)
	return nil
}

func (s *script) solve(statement *grammar.Solve, isLast bool) error {
	model, err := s.model(statement)
	if err != nil {
		return err
	}
	tree, env := statement.Solver, s.env
	if s.solver != nil {
		tree, env.dir = s.solver, s.host.Dir
	}
	var errs grammar.ErrorList
	began := time.Now()
	plan, err := s.host.plan(tree, env, s.options)
	errs.Add(err)
	args, err := s.arguments(model, statement.Args)
	if errs.Add(err); len(errs) > 0 {
		return errs.Err()
	}
	plan.reads = append(plan.reads, filesNamedBy([]grammar.Statement{statement}, s.env.dir)...)
	if err := paths.Spare(resolve(s.host.Dir, plan.savedAs), plan.reads); err != nil {
		return err
	}
	if !isLast {
		plan.savedAs = "" // a file's result is its last
	}
	loading := time.Since(began)
	instance, err := model.bind(args, plan.request)
	if err != nil {
		return placed(statement, err)
	}
	instance.seconds.Load += loading.Seconds()
	result, err := instance.solve(plan)
	if err != nil {
		return placed(statement, err)
	}
	result.Notes = append(result.Notes, model.hiddenVariables(args, s.env.scope, result)...)
	if statement.Result != nil {
		if err := s.env.scope.Set(statement.Result.Name, result); err != nil {
			return placed(statement.Result, err)
		}
	}
	return s.solved(result)
}

func (s *script) model(statement *grammar.Solve) (*Model, error) {
	if statement.Path != nil {
		return s.host.loadNamedBy(statement.Path, s.env.dir)
	}
	name := statement.Model
	value, found := s.env.scope.Get(name.Name)
	if model, ok := value.(*Model); ok && model != nil {
		return model, nil
	}
	if found {
		return nil, grammar.Errorf(name, "%s is a %T, not a model", name.Name, value).WithHint("run the cell that declares the model again")
	}
	models := slices.DeleteFunc(s.env.scope.Names(), func(other string) bool {
		value, _ := s.env.scope.Get(other)
		_, ok := value.(*Model)
		return !ok
	})
	return nil, grammar.Errorf(name, "there is no model %s", name.Name).Suggest(name.Name, models)
}

// arguments returns the script's own arguments, then the statement's, then the variables named as params are.
func (s *script) arguments(model *Model, written []*grammar.Arg) (Args, error) {
	values := map[string]dsl.Value{}
	for name := range s.args {
		values[name] = dsl.Value{} // taken, so that a file which the statement names need not exist
	}
	var errs grammar.ErrorList
	errs.Add(model.evaluateArgs(s.host.context(), written, s.env, values))
	errs.Add(model.implicitArgs(s.env, values))
	args := Args{}
	for name, value := range values {
		if args[name] = value; s.args[name] != nil {
			args[name] = s.args[name]
		}
	}
	return args, errs.Err()
}
