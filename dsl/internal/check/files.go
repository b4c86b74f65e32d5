package check

import "github.com/quench-mrf/quench/grammar"

// The functions that read a part of a file, as in alpha("a.png"). They take a path and not an array, so only the arguments of a
// solve have them. They are no built-ins, which leaves their names free for params.

func readsPart(name string) bool { return name == "alpha" || name == "indexes" || name == "spacing" }

// FileOfPart returns the path in a call of such a function, or nil for any other call.
func FileOfPart(call *grammar.Call) *grammar.String {
	if !readsPart(call.Func.Name) || len(call.Args) != 1 || call.Args[0].Name != nil {
		return nil
	}
	path, _ := call.Args[0].Value.(*grammar.String)
	return path
}
