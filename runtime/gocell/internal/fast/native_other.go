//go:build !(linux && amd64)

package fast

// translate leaves every step to its closure, as there is no machine code for this system.
func (*compiler) translate(*code, []*step) {}

func (*machine) runNative(uintptr) {}
