package serve

import (
	"errors"
	"os"
	"sync"
	"unsafe"
)

// region is a part of the shared file. The client uses few of them, again and again.
type region struct{ Offset, Size int64 }

// sharedMemory maps each region once, and for good.
type sharedMemory struct {
	file *os.File

	mu     sync.Mutex
	mapped map[region][]byte
}

func (m *sharedMemory) bytes(r region) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if data, ok := m.mapped[r]; ok {
		return data, nil
	}
	if m.file == nil {
		return nil, errors.New("no memory is shared")
	}
	data, err := mapRegion(m.file, r)
	if err != nil {
		return nil, err
	}
	if m.mapped == nil {
		m.mapped = map[region][]byte{}
	}
	m.mapped[r] = data
	return data, nil
}

func floatsOf(data []byte) []float64 {
	if len(data) == 0 {
		return nil
	}
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/8)
}
