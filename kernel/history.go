package kernel

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/kernel/wire"
)

const (
	thisSession = 1 // history is not kept across restarts
	maxHistory  = 10_000
)

type historyEntry struct {
	line          int
	input, output string
}

func (s *server) remember(entry historyEntry) {
	s.history = append(s.history[max(len(s.history)+1-maxHistory, 0):], entry)
}

type historyRequest struct {
	Access                  string `json:"hist_access_type"`
	Output, Unique          bool
	Session, Start, Stop, N int
	Pattern                 string
}

func (s *server) recall(r historyRequest) wire.Object {
	glob := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(cmp.Or(r.Pattern, "*")))
	pattern := regexp.MustCompile("(?s)^" + glob + "$")
	seen := map[string]bool{}
	found := []any{}
	for _, e := range slices.Backward(s.history) {
		switch r.Access {
		case "range":
			if r.Session != 0 && r.Session != thisSession || e.line < r.Start || r.Stop > 0 && e.line >= r.Stop {
				continue
			}
		case "search":
			if !pattern.MatchString(e.input) || r.Unique && seen[e.input] {
				continue
			}
			seen[e.input] = true
		}
		var item any = e.input
		if r.Output {
			item = []string{e.input, e.output}
		}
		if found = append(found, []any{thisSession, e.line, item}); r.Access != "range" && len(found) == r.N {
			break
		}
	}
	slices.Reverse(found)
	return wire.Object{"history": found}
}
