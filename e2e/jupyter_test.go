package e2e

import (
	"strings"
	"testing"
)

func TestJupyterKernelTest(t *testing.T) {
	t.Parallel()
	output := expect(t, 0, []string{python(t, "jupyter_kernel_test"), "-B", "conformance.py"}, "\nOK")
	if strings.Contains(output, "skipped") {
		t.Errorf("a test lacks its sample:\n%s", output)
	}
}

// What Jupyter stores must also be what `quench run --check` repeats.
func TestTourUnderNbconvert(t *testing.T) {
	t.Parallel()
	path := copyTour(t)
	expect(t, 0, []string{python(t, "nbconvert"), "-m", "nbconvert", "--execute", "--to", "notebook", "--inplace", path})
	contains(t, read(t, path), "status: optimal", "segment with hybrid", "with vcycle", "image/png")
	expect(t, 0, []string{quench, "run", "--check", path}, "every solve repeats")
}
