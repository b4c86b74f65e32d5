#!/bin/sh
# Builds this system's wheel, installs it in a fresh environment away from the checkout, and tests it there.
# Arguments go to pytest. tools.sh installs what it needs.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
python=${QUENCH_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/quench/tools}/python/bin/python
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' INT TERM
cd "$stage"
unset PYTHONPATH QUENCH_PROGRAM

# Without -trimpath, the packages that the Go tests compiled serve here too.
export BUILD_FLAGS=
DIST=dist TARGETS=$(go env GOOS)/$(go env GOARCH) "$python" "$root/python/packaging/backend.py"

site_packages() { "$1" -c 'import sysconfig; print(sysconfig.get_path("platlib"))'; }
"$python" -m venv --without-pip env
installed=$(site_packages "$python")
fresh=$(site_packages env/bin/python)

# At first the environment has NumPy and nothing else, and the PATH has no Go.
ln -s "$installed"/numpy* "$fresh"
"$python" -m pip --python env/bin/python install --quiet --root-user-action=ignore --no-index dist/*.whl
awk '/^```/ { inside = 0 } inside; /^```python/ { inside = 1 }' "$root/README.md" >readme.py
grep -q 'import quench' readme.py
PATH=$stage/env/bin python readme.py

echo "$installed" >"$fresh/tools.pth"
PATH=$stage/env/bin:$PATH python -B -m pytest -q -p no:cacheprovider "$root/python/tests" "$@"
