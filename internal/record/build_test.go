package record

import (
	"runtime/debug"
	"testing"
)

func TestVersionOfEachKindOfBuild(t *testing.T) {
	const commit = "214ab91fb4190000000000000000000000000000"
	pseudo := debug.Module{Path: modulePath, Version: "v0.1.1-0.20270102150405-214ab91fb419", Sum: "h1:x"}
	checkout := func(path, modified string, deps ...*debug.Module) *debug.BuildInfo {
		settings := []debug.BuildSetting{{Key: "vcs.revision", Value: commit}, {Key: "vcs.modified", Value: modified}}
		return &debug.BuildInfo{Main: debug.Module{Path: path}, Settings: settings, Deps: deps}
	}
	for name, test := range map[string]struct {
		info    *debug.BuildInfo
		version string
		exact   bool
	}{
		"a checkout":           {checkout(modulePath, "false"), "0.2.0+214ab91fb419", true},
		"an edited checkout":   {checkout(modulePath, "true"), "0.2.0+214ab91fb419.dirty", false},
		"an archive of source": {&debug.BuildInfo{Main: debug.Module{Path: modulePath, Version: "(devel)"}}, "0.2.0", false},
		"go install, commit":   {&debug.BuildInfo{Main: pseudo}, "0.2.0+214ab91fb419", true},
		"go install, tag":      {&debug.BuildInfo{Main: debug.Module{Path: modulePath, Version: "v0.2.1-rc.1", Sum: "h1:x"}}, "0.2.1-rc.1", true},
		"a user's program":     {checkout("example.com/mine", "true", &pseudo), "0.2.0+214ab91fb419", true},
		"with a replacement": {
			checkout("example.com/mine", "false", &debug.Module{Path: modulePath, Version: "v0.1.0", Replace: &debug.Module{Path: "../quench"}}), "0.2.0", false,
		},
		"no information": {nil, "0.2.0", false},
	} {
		if version, exact := versionOf("0.2.0", test.info); version != test.version || exact != test.exact {
			t.Errorf("%s: %s, %v", name, version, exact)
		}
	}
}
