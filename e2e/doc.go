// Package e2e tests the built program as its users meet it: through real Jupyter, JupyterLab in a browser, and
// `quench run`. .ci/tools.sh installs what the tests need. Without it they are skipped, or fail when CI=true.
package e2e
