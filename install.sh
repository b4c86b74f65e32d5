#!/bin/sh
# Builds quench, registers its Jupyter kernel for this user, and runs the tour. It needs Go, and no root.
set -eu

usage() {
	cat <<'END'
usage: ./install.sh [--lab [JUPYTERLAB OPTION]...]

Builds quench, registers its Jupyter kernel for this user, and runs the tour.

  --lab   then open the tour in JupyterLab, which is set up privately if there is none

PREFIX (default ~/.local) is where bin/quench and share/quench go.
END
}

fail() {
	echo "install.sh: $*" >&2
	exit 1
}

have() { command -v "$1" >/dev/null; }

lab=false
case ${1:-} in
"") ;;
--lab) lab=true && shift ;;
-h | --help) usage && exit ;;
*) usage >&2 && exit 2 ;;
esac

prefix=${PREFIX:-$HOME/.local}
mkdir -p "$prefix/bin" "$prefix/share/quench"
prefix=$(cd "$prefix" && pwd)
quench=$prefix/bin/quench
private=$prefix/share/quench/lab
manual=$prefix/share/quench/manual
cd "$(dirname "$0")"

build() {
	if [ -d cmd/quench ]; then
		have go || fail "Go is not on the PATH; install it from https://go.dev/dl/"
		echo "Building $quench"
		CGO_ENABLED=0 go build -o "$quench" ./cmd/quench
	else # a release archive holds the binary
		install -m 755 quench "$quench"
	fi
}

# The tour links to the manual, which must outlive this folder.
copy_manual() {
	rm -rf "$manual"
	mkdir -p "$manual/grammar"
	cp -R docs examples notebooks ./*.md LICENSE "$manual"
	cp grammar/grammar.ebnf "$manual/grammar"
}

lab_by_pip() {
	have python3 && python3 -m venv "$private" && "$private/bin/pip" install -q --retries 1 jupyterlab
}

lab_by_conda() {
	for conda in micromamba mamba conda; do
		if have "$conda"; then
			"$conda" create -y -q -p "$private" --override-channels -c conda-forge jupyterlab
			return
		fi
	done
	return 1
}

# Sets $jupyter_lab to a JupyterLab that works.
find_lab() {
	for jupyter_lab in jupyter-lab "$private/bin/jupyter-lab"; do
		! "$jupyter_lab" --version >/dev/null 2>&1 || return 0
	done
	echo "Setting up JupyterLab in $private"
	log=$prefix/share/quench/lab.log
	: >"$log"
	for way in lab_by_pip lab_by_conda; do
		rm -rf "$private"
		! "$way" >>"$log" 2>&1 || return 0
	done
	rm -rf "$private"
	tail -n 5 "$log" >&2
	fail "could not set up JupyterLab (see $log); that takes the network, and python3 with venv or else conda"
}

build
"$quench" install
echo
copy_manual
"$quench" run "$manual/notebooks/tour.ipynb" -o "$prefix/share/quench/tour.html"
echo
echo "The tour, with its pictures: $prefix/share/quench/tour.html"
case :$PATH: in
*:"$prefix/bin":*) ;;
*) echo "To run quench by name: export PATH=\"$prefix/bin:\$PATH\"" ;;
esac

if $lab; then
	find_lab
	if [ "$(id -u)" = 0 ]; then set -- --allow-root "$@"; fi
	exec "$jupyter_lab" --ServerApp.root_dir="$PWD" "$@" notebooks/tour.ipynb # so that links to docs/ work
fi
echo "To open it in JupyterLab: ./install.sh --lab"
