package gocell

import (
	"context"
	"flag"
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var programs = flag.String("programs", "ken/*.go", "which programs in the Go distribution's test folder to run as cells")

// TestDistributionPrograms runs Go's own test programs, which check their results themselves or come with their output.
func TestDistributionPrograms(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "test", *programs))
	if len(files) == 0 || testing.Short() {
		t.Skip("this needs the test folder of the Go distribution, and a few seconds")
	}
	runnable := regexp.MustCompile(`^// run\n`)
	slow := regexp.MustCompile(`ken/(divconst|modconst)\.go`) // millions of random trials; run by name
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil || !runnable.Match(text) || slow.MatchString(filepath.ToSlash(file)) && strings.Contains(*programs, "*") {
			continue
		}
		t.Run(filepath.Base(file), func(t *testing.T) {
			n := newNotebook(t)
			ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
			defer cancel()
			_, _, err := n.Run(ctx, filepath.Base(file), strings.ReplaceAll(string(text), "runtime.Breakpoint", "runtime.GC"))
			if err != nil && strings.Contains(err.Error(), "is not built into quench") {
				t.Skip(err)
			}
			want, _ := os.ReadFile(strings.TrimSuffix(file, ".go") + ".out")
			if got := n.output.String(); err != nil && !strings.Contains(err.Error(), "exit status 0") || got != string(want) {
				t.Errorf("%v\ngot  %.300q\nwant %.300q", err, got, want)
			}
		})
	}
}
