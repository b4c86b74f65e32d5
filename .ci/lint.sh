#!/bin/sh
# Runs the linters and type checkers of every language here. tools.sh installs them.
set -eu
cd "$(dirname "$0")/.."

tools=${QUENCH_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/quench/tools}
PATH=$PATH:$tools/js/node_modules/.bin
export NODE_PATH="$tools/js/node_modules"

# check PATTERN COMMAND... runs a checker on the files of a kind. Only CI insists that it is installed.
check() {
	pattern=$1
	shift
	if command -v "$1" >/dev/null || [ "${CI:-}" = true ]; then
		find . -name "$pattern" -not -path './dist/*' -exec "$@" {} +
	else
		echo "lint.sh: skipping $1, which is not installed" >&2
	fi
}

unformatted=$(gofmt -l .)
[ -z "$unformatted" ] || { echo "gofmt would change: $unformatted" && exit 1; }
go vet ./...
"$tools/bin/golangci-lint" run
(cd solvers/internal/dual/gen && go vet ./... && "$tools/bin/golangci-lint" run)

"$tools/python/bin/ruff" check --quiet
"$tools/python/bin/ruff" format --quiet --diff
"$tools/python/bin/mypy" --no-error-summary

check '*.sh' shellcheck .ci/run
check '*.cpp' cppcheck --quiet --enable=warning,style,performance,portability --error-exitcode=1
check '*.js' eslint --config .ci/eslint.config.cjs
check '*.js' tsc --noEmit --allowJs --checkJs --strict --target es2022
