package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// lab is a folder with a sweep of 1,000 runs in it: 5 files × 2 fields × 2 solvers × 50 seeds.
type lab struct {
	*testing.T
	dir  string
	args []string
}

const glassModel = `model glass {
    param field = 0
    param coupling[H, W, 2]
    labels Spin = {-1, 1}
    var s[H, W] in Spin
    unary for p in s: field * s[p]
    pairwise for p, q, k in stencil(s, [[0, 1], [1, 0]]): coupling[p, k] * s[p] * s[q]
}
`

func newLab(t *testing.T) lab {
	// The names hold what a shell, sbatch or a pattern would take for more than text.
	l := lab{T: t, dir: filepath.Join(t.TempDir(), "it's 50%a [x] $HOME")}
	l.check(os.Mkdir(l.dir, 0o777))
	random, table := rand.New(rand.NewPCG(1, 2)), "coupling\n"
	for i := range 5 {
		var coupling [12][12][2]float64
		for p := range 12 * 12 {
			coupling[p/12][p%12] = [2]float64{random.NormFloat64(), random.NormFloat64()}
		}
		text, err := json.Marshal(coupling)
		l.check(err)
		l.write(fmt.Sprint(i, ".json"), string(text))
		table += fmt.Sprint(i, ".json\n")
	}
	const model = "a $(touch x) `touch y`; b.mrf"
	l.write(model, glassModel)
	l.write("instances.csv", table)
	l.args = []string{"sweep", model, "--instances", "instances.csv", "--set", "field=0,0.5",
		"--solver", "anneal(steps = 2)", "--solver", "icm", "--seeds", "50", "--labels"}
	return l
}

func (l lab) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l lab) write(name, text string) {
	l.check(os.WriteFile(filepath.Join(l.dir, name), []byte(text), 0o666))
}

// read returns nothing for a file that is not there yet.
func (l lab) read(name string) []byte {
	text, _ := os.ReadFile(filepath.Join(l.dir, name))
	return text
}

func (l lab) lines(name string) int { return bytes.Count(l.read(name), []byte("\n")) }

// transcript is what a command has printed so far.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

func (l lab) start(journal string, more ...string) (*exec.Cmd, *transcript) {
	command, output := exec.Command("quench", slices.Concat(l.args, more, []string{"-o", journal})...), new(transcript)
	command.Dir, command.Stdout, command.Stderr = l.dir, output, output
	l.check(command.Start())
	l.Cleanup(func() { _ = command.Process.Kill() })
	return command, output
}

func (l lab) sweep(journal string, more ...string) string {
	l.Helper()
	command, output := l.start(journal, more...)
	if err := command.Wait(); err != nil {
		l.Fatalf("%v: %s", err, output)
	}
	return output.String()
}

func (l lab) await(what string, holds func() bool) {
	l.Helper()
	for began := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			l.Fatal("gave up waiting for", what)
		}
	}
}

// results returns each run's energy and labeling, by its inputs. The journal must hold 1,000 runs, each once.
func (l lab) results(journal string) map[string]string {
	l.Helper()
	results := map[string]string{}
	for line := range bytes.Lines(l.read(journal)) {
		var run struct{ File, Params, Solver, Seed, Energy, Labels json.RawMessage }
		l.check(json.Unmarshal(line, &run))
		results[fmt.Sprintf("%s %s %s %s", run.File, run.Params, run.Solver, run.Seed)] = fmt.Sprintf("%s %s", run.Energy, run.Labels)
	}
	if len(results) != 1000 || l.lines(journal) != 1000 {
		l.Fatalf("%s has %d runs on %d lines, want 1000", journal, len(results), l.lines(journal))
	}
	return results
}

func (l lab) compare(want map[string]string, journal string) {
	l.Helper()
	if diff := cmp.Diff(want, l.results(journal)); diff != "" {
		l.Errorf("%s differs from an undisturbed sweep:\n%.2000s", journal, diff)
	}
}

func TestDisturbedSweepsAgree(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes thousands of runs")
	}
	calm := newLab(t)
	calm.sweep("calm.jsonl")
	want := calm.results("calm.jsonl")

	t.Run("killed three times", func(t *testing.T) {
		l := lab{t, calm.dir, calm.args}
		var kept []byte
		for _, runs := range []int{50, 200, 350} {
			command, _ := l.start("killed.jsonl")
			runs = max(runs, l.lines("killed.jsonl")+1)
			l.await("runs", func() bool { return l.lines("killed.jsonl") >= min(runs, 1000) })
			_ = command.Process.Kill()
			_ = command.Wait()
			text := l.read("killed.jsonl")
			if !bytes.HasPrefix(text, kept) {
				t.Fatal("a finished run was lost or repeated")
			}
			kept = text[:bytes.LastIndexByte(text, '\n')+1]
			t.Logf("killed after %d runs", l.lines("killed.jsonl"))
		}
		l.sweep("killed.jsonl")
		if !bytes.HasPrefix(l.read("killed.jsonl"), kept) {
			t.Error("a finished run was lost or repeated")
		}
		l.compare(want, "killed.jsonl")
	})
	t.Run("two at once", func(t *testing.T) {
		l := lab{t, calm.dir, calm.args}
		other, _ := l.start("shared.jsonl", "--threads=1")
		l.sweep("shared.jsonl", "--threads=1")
		l.check(other.Wait())
		l.compare(want, "shared.jsonl")
	})
	t.Run("on Slurm", func(t *testing.T) { testOnSlurm(lab{t, calm.dir, calm.args}, want) })
}
