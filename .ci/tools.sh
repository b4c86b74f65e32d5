#!/bin/sh
# Installs what the tests in e2e/ and bench/kernel need: Jupyter, in a cache folder outside the checkout, and Chromium.
# It does nothing when they are there. QUENCH_TOOLS names another folder.
set -eu

tools=${QUENCH_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/quench/tools}
packages="jupyterlab ipykernel jupyter_kernel_test flake8"

apt_install() {
	if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
		echo "tools.sh: please install: $*" >&2
		return 1
	fi
	apt-get -o DPkg::Lock::Timeout=300 -qq update
	DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 -qq install -y --no-install-recommends "$@" >/dev/null
}

install_jupyter() {
	[ "$(cat "$tools/.packages" 2>/dev/null)" != "$packages" ] || return 0
	mkdir -p "$(dirname "$tools")"
	# shellcheck disable=SC2086 # $packages is a list of words
	if command -v micromamba >/dev/null; then
		verb=create
		[ ! -d "$tools/conda-meta" ] || verb=install
		micromamba "$verb" -y -q -p "$tools" --override-channels -c conda-forge python=3.12 $packages
	else
		python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
		python3 -m venv "$tools"
		"$tools/bin/pip" install -q $packages
	fi
	echo "$packages" >"$tools/.packages"
}

install_browser() {
	for name in chromium chromium-browser google-chrome; do
		! command -v "$name" >/dev/null || return 0
	done
	# Without a browser its test is skipped, which only CI forbids.
	apt_install chromium fonts-dejavu-core || [ "${CI:-}" != true ]
}

install_browser &
browser=$!
install_jupyter
wait "$browser"
