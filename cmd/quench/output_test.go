//go:build linux

package main

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const tinyModel = "model m { var x in 2 unary: x }"

func TestFilesAreSavedWhateverBecomesOfStandardOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	notebook := `{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [{"cell_type": "code", "metadata": {}, "source": "1", "outputs": []}]}`
	for name, text := range map[string]string{"m.mrf": tinyModel, "n.ipynb": notebook} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	reader, closed, err := os.Pipe()
	if err != nil || reader.Close() != nil {
		t.Fatal(err)
	}
	defer closed.Close()
	unwritable, err := os.Open("m.mrf")
	if err != nil {
		t.Fatal(err)
	}
	defer unwritable.Close()
	for _, line := range []string{
		"solve m.mrf -o r.json", "solve m.mrf --json -o x.npy", "run n.ipynb -o n.html", "sweep m.mrf -o runs.jsonl --summary s.csv",
	} {
		args := strings.Fields(line)
		for stdout, fails := range map[*os.File]bool{closed: false, unwritable: true} {
			command := exec.Command("quench", args...)
			command.Stdout = stdout
			if err, missing := command.Run(), os.Remove(args[len(args)-1]); (err != nil) != fails || missing != nil {
				t.Errorf("%s > %s: %v, %v", line, stdout.Name(), err, missing)
			}
		}
	}
}

func TestAModelMayComeThroughAPipe(t *testing.T) {
	command := exec.Command("quench", "solve", "/dev/stdin")
	command.Stdin = strings.NewReader(tinyModel)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}

// Small models are solved in less time than compiling a few regular expressions takes.
func TestPackagesDoLittleAtStart(t *testing.T) {
	command := exec.Command("quench", "version")
	command.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	output, err := command.CombinedOutput()
	inits := regexp.MustCompile(`init (github.com/quench-mrf/\S+) .* (\d+) allocs`).FindAllStringSubmatch(string(output), -1)
	if err != nil || inits == nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, match := range inits {
		if allocations, _ := strconv.Atoi(match[2]); allocations > 300 {
			t.Errorf("%s makes %d allocations before main", match[1], allocations)
		}
	}
}
