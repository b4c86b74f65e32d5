package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func record(run any) string { return fmt.Sprintf(`{"run":"%v","format":1}`+"\n", run) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// after returns a file's text once a journal has opened it and has been given these runs.
func after(t *testing.T, text string, runs ...any) (string, error) {
	path := filepath.Join(t.TempDir(), "runs.jsonl")
	check(t, os.WriteFile(path, []byte(text), 0o666))
	j, err := Open(path)
	for i := 0; err == nil && i < len(runs); i++ {
		_, err = j.Append([]byte(record(runs[i])))
	}
	content, readErr := os.ReadFile(path)
	check(t, readErr)
	return string(content), err
}

func TestResumesFromEveryCut(t *testing.T) {
	whole := record("a") + record("b")
	for cut := range len(whole) + 1 {
		if text, err := after(t, whole[:cut], "a", "b"); text != whole || err != nil {
			t.Errorf("from %q: %q, %v", whole[:cut], text, err)
		}
	}
}

func TestReadsWhatEditorsAndCrashesLeave(t *testing.T) {
	for _, kept := range []string{
		"\ufeff" + strings.ReplaceAll(record("a"), "\n", "\r\n"),
		"\n" + record("a") + "\n",
		`{"format": 1, "run": "a"}` + "\n",
		record("c") + "\x00\x00\x00\n" + `{"run":"b","for` + "\n" + record("a"),
	} {
		if text, err := after(t, kept+`{"energy": 1`, "a", "b"); text != kept+record("b") || err != nil {
			t.Errorf("from %q: %q, %v", kept, text, err)
		}
	}
}

func TestLeavesOtherFilesAlone(t *testing.T) {
	for _, other := range []string{
		"notes", "notes\n", "{\n", "{\n  \"a\": 1\n}", `{"energy":1,"format":1}`, `{"run":"a"}`, `{"a":`, "\x00\x01", "\x1f\x8b",
		record("a") + "my notes", record("a") + `{"mine":1}`, strings.ReplaceAll(record("a")+record("b"), "\n", "\r"),
		strings.ReplaceAll(record("a")+record("b"), "\n", ""),
	} {
		if text, err := after(t, other, "b"); text != other || err == nil {
			t.Errorf("%q became %q, %v", other, text, err)
		}
	}
}

func TestJournalsShareAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "runs.jsonl")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			j, err := Open(path)
			check(t, err)
			for run := range 100 {
				_, err := j.Append([]byte(record(run)))
				check(t, err)
			}
		})
	}
	group.Wait()
	want := ""
	for run := range 100 {
		want += record(run)
	}
	if text, err := os.ReadFile(path); string(text) != want {
		t.Errorf("%s, %v", text, err)
	}
}

func TestMergeWaitsForAWholeLine(t *testing.T) {
	path, whole := filepath.Join(t.TempDir(), "task.jsonl"), record("a")+record("b")
	j, err := Open("")
	check(t, err)
	var from int64
	for cut := range len(whole) + 1 {
		check(t, os.WriteFile(path, []byte(whole[:cut]), 0o666))
		from, _, err = j.Merge(path, from)
		check(t, err)
	}
	if j.memory.String() != whole {
		t.Errorf("merged %q", &j.memory)
	}
}
