#!/bin/sh
# Builds the release archives and their checksums. It needs Go, tar, and zip for Windows.
#
#   TARGETS      the systems to build for, such as "linux/amd64 darwin/arm64"; all six by default
#   DIST         where the archives go; dist by default
#   VERSION      the release; by default the one in the source
#   BUILD_FLAGS  for go build; -trimpath by default
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${DIST:=$root/dist}"
dist=$(cd "$DIST" && pwd)
cd "$root"
targets=${TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}
version=${VERSION:-$(sed -n 's/^var release = "\(.*\)"$/\1/p' runtime/quench/quench.go)}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' INT TERM
export CGO_ENABLED=0

fail() {
	echo "dist.sh: $*" >&2
	exit 1
}

# Copies what users read and run to a folder. A checkout gives only the files that git tracks.
copy_manual() {
	to=$1
	set -- LICENSE docs examples notebooks grammar/grammar.ebnf
	[ "$GOOS" = windows ] || set -- "$@" install.sh
	for page in *.md; do
		[ ! -f "$page" ] || set -- "$@" "$page"
	done
	if [ -e .git ]; then git -c core.quotePath=false ls-files "$@"; else find "$@" -type f; fi >"$stage/files"
	tar -cf "$stage/manual.tar" -T "$stage/files"
	tar -xf "$stage/manual.tar" -C "$to"
}

pack() {
	if [ "$GOOS" = windows ]; then
		zip -qrX "archives/$1.zip" "$1"
	elif tar --version | grep -q GNU; then
		tar -czf "archives/$1.tar.gz" --owner=0 --group=0 --numeric-owner "$1"
	else
		COPYFILE_DISABLE=1 tar -czf "archives/$1.tar.gz" --uid 0 --gid 0 --numeric-owner "$1"
	fi
}

checksums() { if command -v sha256sum >/dev/null; then sha256sum -- *; else shasum -a 256 -- *; fi; }

case $version in
"" | *[!0-9A-Za-z.+-]*) fail "'$version' is not a version, such as 1.2.0" ;;
esac
for target in $targets; do
	go tool dist list | grep -qxF -- "$target" || fail "'$target' is not a system that Go builds for, such as linux/amd64"
	[ "${target%/*}" != windows ] || command -v zip >/dev/null || fail "zip is not on the PATH, and Windows archives need it"
done

mkdir "$stage/archives"
for target in $targets; do
	export GOOS="${target%/*}" GOARCH="${target#*/}"
	name=quench-$version-$GOOS-$GOARCH
	echo "Building $name"
	mkdir -p "$stage/$name"
	# shellcheck disable=SC2086 # a list of words
	go build ${BUILD_FLAGS--trimpath} -ldflags "-s -w -X github.com/quench-mrf/quench/runtime/quench.release=$version" \
		-o "$stage/$name/" ./cmd/quench
	GOOS="" GOARCH="" go run ./scripts/licences "$target" "$stage/$name/licenses"
	copy_manual "$stage/$name"
	(cd "$stage" && pack "$name")
done
(cd "$stage/archives" && checksums) >"$stage/SHA256SUMS"
mv "$stage"/archives/* "$stage/SHA256SUMS" "$dist"
echo "The archives and SHA256SUMS are in $dist"
