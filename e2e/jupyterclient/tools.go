package jupyterclient

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
)

// Python returns a Python that can import a module: one that .ci/tools.sh installs, or else the one on the PATH.
func Python(module string) (path string, found bool) {
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	tools := cmp.Or(os.Getenv("QUENCH_TOOLS"), filepath.Join(cache, "quench", "tools"))
	const probe = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"
	for _, python := range []string{filepath.Join(tools, "bin", "python"), filepath.Join(tools, "python", "bin", "python"), "python3"} {
		if exec.Command(python, "-c", probe, module).Run() == nil {
			return python, true
		}
	}
	return "", false
}
