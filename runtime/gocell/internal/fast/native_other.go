//go:build !(linux && amd64) || race

package fast

// translate leaves every step to its closure: there is no machine code for this system, or the race detector is on,
// which cannot see what such code does.
func (*compiler) translate(*code, []*step) {}

func (*machine) runNative(uintptr) {}
