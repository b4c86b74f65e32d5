//go:build unix

package serve

import (
	"os"
	"syscall"
)

func mapRegion(file *os.File, r region) ([]byte, error) {
	data, err := syscall.Mmap(int(file.Fd()), r.Offset, int(r.Size), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	return data, os.NewSyscallError("mapping shared memory", err)
}
