//go:build unix

package main

import (
	"os"
	"syscall"
)

// requests returns standard input. A pipe is left to Go's poller, since a thread that blocks in a read keeps a core from
// the solve for milliseconds.
func requests() *os.File {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&os.ModeNamedPipe == 0 || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin
	}
	return os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name())
}
