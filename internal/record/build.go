// Package record says which build of quench made a piece of work, what a notebook stores of each solve, and what two runs
// of one model may conclude about each other.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"runtime/debug"
	"strings"
)

const modulePath = "github.com/quench-mrf/quench"

// commitDigits is as many as Go keeps of a commit in the version of a module.
const commitDigits = 12

// Build identifies a program. Only equal builds are sure to take the same steps.
type Build struct {
	// Version is the release, and after a + the commit where that is known. Notebooks of 0.1.0 have none.
	Version string `json:"version"`
	// Program tells apart the executables that have no commit, or changes on top of it.
	Program string `json:"build,omitempty"`
}

// Release returns the version without its commit.
func (b Build) Release() string {
	release, _, _ := strings.Cut(b.String(), "+")
	return release
}

func (b Build) String() string {
	if b.Version == "" {
		return "0.1.0"
	}
	return b.Version
}

// Beside names the build in a message of the running one.
func (b Build) Beside(running Build) string {
	if b.Version == running.Version {
		return "another build of quench " + b.String()
	}
	return "quench " + b.String()
}

// Running identifies this program, whose source is of the given release.
func Running(release string) Build {
	info, _ := debug.ReadBuildInfo()
	version, exact := versionOf(release, info)
	if exact {
		return Build{Version: version}
	}
	return Build{Version: version, Program: hashProgram()}
}

// versionOf reports too whether the version names the source exactly. A build in a checkout has the commit among its
// settings. One by `go install`, or of a program that imports quench, has it in the version of the module.
func versionOf(release string, info *debug.BuildInfo) (version string, exact bool) {
	if info == nil {
		return release, false
	}
	own := &info.Main
	if own.Path != modulePath {
		own = dependency(info)
	} else if commit := setting(info, "vcs.revision"); commit != "" {
		version = release + "+" + commit[:min(len(commit), commitDigits)]
		if setting(info, "vcs.modified") == "true" {
			return version + ".dirty", false
		}
		return version, true
	}
	if own.Sum == "" { // the source was a folder, and not a download
		return release, false
	}
	// A commit with no tag has a version such as v0.2.1-0.20270102150405-214ab91c0ffe.
	if parts := strings.Split(own.Version, "-"); len(parts) > 2 && len(parts[len(parts)-1]) == commitDigits {
		return release + "+" + parts[len(parts)-1], true
	}
	return strings.TrimPrefix(own.Version, "v"), true // a tag
}

func dependency(info *debug.BuildInfo) *debug.Module {
	for _, dep := range info.Deps {
		if dep.Path == modulePath && dep.Replace != nil {
			return dep.Replace
		} else if dep.Path == modulePath {
			return dep
		}
	}
	return &debug.Module{}
}

func setting(info *debug.BuildInfo, key string) string {
	for _, s := range info.Settings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// hashProgram hashes the head of the executable, where the Go linker puts a hash of all the rest.
func hashProgram() string {
	const headBytes = 32 << 10 // as much as `go tool buildid` reads
	h := sha256.New()
	path, _ := os.Executable()
	if file, err := os.Open(path); err == nil { // programs that cannot read themselves count as one
		_, _ = io.CopyN(h, file, headBytes)
		file.Close()
	}
	return hex.EncodeToString(h.Sum(nil))[:commitDigits]
}
