package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"quench": main}) }

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs(filepath.Join("..", "..", "examples"))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("STORED", filepath.Join(examples, "..", "cmd", "quench", "testdata", "0.1.0"))
			env.Setenv("FILES", filepath.Join(examples, "..", "cmd", "quench", "testdata", "files"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "edit": edit},
	})
}

// exits runs `exits CODE COMMAND...`, which must end with that code.
func exits(script *testscript.TestScript, _ bool, args []string) {
	code := 0
	if failure, ok := errors.AsType[*exec.ExitError](script.Exec(args[1], args[2:]...)); ok {
		code = failure.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		script.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// edit runs `edit FROM TO OLD NEW`, which copies a file with its first OLD replaced.
func edit(script *testscript.TestScript, _ bool, args []string) {
	text := script.ReadFile(args[0])
	if !strings.Contains(text, args[2]) {
		script.Fatalf("%s has no %s", args[0], args[2])
	}
	script.Check(os.WriteFile(script.MkAbs(args[1]), []byte(strings.Replace(text, args[2], args[3], 1)), 0o600))
}
