package kernel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDataDirFollowsJupyter(t *testing.T) {
	for _, test := range []struct{ system, variable, value, want string }{
		{"linux", "", "", "/home/.local/share/jupyter"},
		{"linux", "XDG_DATA_HOME", "/xdg", "/xdg/jupyter"},
		{"darwin", "JUPYTER_PLATFORM_DIRS", "off", "/home/Library/Jupyter"},
		{"darwin", "JUPYTER_PLATFORM_DIRS", "1", "/home/Library/Application Support/Jupyter"},
		{"windows", "APPDATA", "/roaming", "/roaming/jupyter"},
		{"windows", "", "", "/home/.jupyter/data"},
		{"windows", "JUPYTER_DATA_DIR", "/mine", "/mine"},
	} {
		env := func(name string) string { return map[string]string{test.variable: test.value}[name] }
		if got := filepath.ToSlash(dataDir(test.system, "/home", env)); got != test.want {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

func TestUninstallRemovesWhatInstallWrote(t *testing.T) {
	data := t.TempDir()
	spec := Spec{Name: "k", Command: []string{`C:\Program Files\k`, "kernel"}, LabScript: "//"}
	dir, err := spec.Install(data)
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(filepath.Join(dir, "kernel.json")); !strings.Contains(string(text), `"C:\\Program Files\\k"`) {
		t.Errorf("kernel.json is %s", text)
	}
	for _, want := range []bool{true, false} {
		if _, found, err := spec.Uninstall(data); found != want || err != nil {
			t.Errorf("found %v, error %v; want found %v", found, err, want)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(data, "*", "*")); left != nil {
		t.Errorf("left behind: %v", left)
	}
}
