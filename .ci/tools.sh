#!/bin/sh
# Installs what the tests and linters need, and does nothing when it is there. System packages take root and apt; without
# them, the checks that need one are skipped, which only CI forbids. The rest goes in a cache folder, QUENCH_TOOLS.
set -eu

tools=${QUENCH_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/quench/tools}
jupyter_packages="jupyterlab ipykernel jupyter_kernel_test jupyter_console"
client_packages="numpy pandas dimod papermill ipykernel pip pytest ruff mypy"
golangci_version=2.12.2

have() { command -v "$1" >/dev/null; }

# Prints the Debian packages that are missing.
missing_packages() {
	have chromium || have chromium-browser || have google-chrome || echo chromium fonts-dejavu-core
	for need in cppcheck shellcheck toulbar2 g++ h5dump:hdf5-tools npm slurmctld slurmd pdflatex:texlive-latex-base pdftotext:poppler-utils sbatch:slurm-client munged:munge; do
		PATH=$PATH:/usr/sbin have "${need%:*}" || echo "${need#*:}"
	done
	[ -e /usr/include/maxflow.h ] || echo libmaxflow-dev
	have micromamba || python3 -c 'import ensurepip' 2>/dev/null || echo python3-venv
}

install_system() {
	packages=$(missing_packages | xargs)
	[ -n "$packages" ] || return 0
	if [ "$(id -u)" != 0 ] || ! have apt-get; then
		echo "tools.sh: some checks are skipped without these: $packages" >&2
		[ "${CI:-}" != true ]
		return
	fi
	apt-get -o DPkg::Lock::Timeout=300 -qq update
	# shellcheck disable=SC2086 # a list of words
	DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 -qq install -y --no-install-recommends $packages >/dev/null
}

install_cached() {
	wanted="$jupyter_packages golangci-lint=$golangci_version"
	[ "$(cat "$tools/.packages" 2>/dev/null)" != "$wanted" ] || return 0
	mkdir -p "$(dirname "$tools")"
	# shellcheck disable=SC2086 # lists of words
	if have micromamba; then
		verb=create
		[ ! -d "$tools/conda-meta" ] || verb=install
		micromamba "$verb" -y -q -p "$tools" --override-channels -c conda-forge python=3.12 $wanted
	else
		python3 -m venv "$tools"
		"$tools/bin/pip" install -q $jupyter_packages
		GOBIN=$tools/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version"
	fi
	echo "$wanted" >"$tools/.packages"
}

# The Python package is tested apart from Jupyter, and where possible on the oldest Python that it supports.
install_client() {
	[ "$(cat "$tools/python/.packages" 2>/dev/null)" != "$client_packages" ] || return 0
	rm -rf "$tools/python"
	# shellcheck disable=SC2086 # lists of words
	if have micromamba; then
		micromamba create -y -q -p "$tools/python" --override-channels -c conda-forge python=3.10 $client_packages
	else
		python3 -m venv "$tools/python"
		"$tools/python/bin/pip" install -q $client_packages
	fi
	echo "$client_packages" >"$tools/python/.packages"
}

install_javascript() {
	if have npm && [ ! -x "$tools/js/node_modules/.bin/tsc" ]; then
		npm install --silent --no-audit --no-fund --prefix "$tools/js" eslint@9 @eslint/js@9 typescript@5
	fi
}

install_system &
system=$!
have micromamba || wait "$system" # Python's venv may be among the system packages
install_cached
install_client
! have micromamba || wait "$system"
install_javascript
