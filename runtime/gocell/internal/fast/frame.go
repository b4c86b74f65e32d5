package fast

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// A frame holds the variables of one call. It is on the stack, so a call allocates nothing, and so no pointer into it
// may ever be stored in the heap.
//
// The collector has to know which words are pointers, but a function's variables are not known until run time. So every
// frame repeats one fixed pattern of pointers and other words, and each variable is put where the pattern matches its
// own. Those that match nowhere, are large, or escape, share one struct in the heap.
type frame = unsafe.Pointer

// A block is the unit of a frame's size. The named fields of a frame's first block are its header. Other frames are
// given by their distances in bytes, which stay right when the stack moves.
type block struct {
	toCaller int
	toNext   int // where the frame of a callee goes
	toLimit  int // the end of the room for that
	_        [9]uintptr
	_        [3]rtabi.Slice
	_        [2]string
	_        [4]unsafe.Pointer
	closure  unsafe.Pointer // the func value that was called
	code     *code          // stays alive, even if the function is redefined meanwhile
	back     *step          // the caller's next step, or nil if the caller is outside
}

const (
	word       = unsafe.Sizeof(uintptr(0))
	blockSize  = int(unsafe.Sizeof(block{}))
	blockWords = blockSize / int(word)
	mostBlocks = 32
	// largestInFrame is the longest run of words in the pattern that are not pointers.
	largestInFrame = 12 * word
)

var pattern = sync.OnceValue(func() []bool { return rtabi.PointerWords(reflect.TypeFor[block]()) })

// A layout records which words of a frame are taken.
type layout struct{ taken []bool }

func newLayout() layout {
	var b block
	taken := make([]bool, blockWords)
	for _, offset := range []uintptr{unsafe.Offsetof(b.toCaller), unsafe.Offsetof(b.toNext), unsafe.Offsetof(b.toLimit),
		unsafe.Offsetof(b.closure), unsafe.Offsetof(b.code), unsafe.Offsetof(b.back)} {
		taken[offset/word] = true
	}
	return layout{taken}
}

func (l layout) clone() layout { return layout{slices.Clone(l.taken)} }

// size returns the bytes of the frame.
func (l layout) size() int { return (len(l.taken) + blockWords - 1) / blockWords * blockSize }

// fitsInFrame reports whether a type matches the pattern anywhere.
func fitsInFrame(t reflect.Type) bool {
	if t.Size() > largestInFrame {
		return false
	}
	l := newLayout()
	_, fits := l.find(rtabi.PointerWords(t), 3*blockWords)
	return fits
}

// add finds a place for a type that fits in a frame. It fails if the largest frame is full.
func (l *layout) add(t reflect.Type) (offset uintptr, ok bool) {
	isPointer := rtabi.PointerWords(t)
	start, ok := l.find(isPointer, mostBlocks*blockWords)
	if !ok {
		return 0, false
	}
	for len(l.taken) < start+len(isPointer) {
		l.taken = append(l.taken, false)
	}
	for i := range isPointer {
		l.taken[start+i] = true
	}
	return uintptr(start) * word, true
}

func (l *layout) find(isPointer []bool, limit int) (start int, ok bool) {
	pattern := pattern()
	matches := func(start int) bool {
		for i, wanted := range isPointer {
			at := start + i
			isTaken := at < len(l.taken) && l.taken[at]
			if isTaken || pattern[at%len(pattern)] != wanted {
				return false
			}
		}
		return true
	}
	for start := 0; start+len(isPointer) <= limit; start++ {
		if matches(start) {
			return start, true
		}
	}
	return 0, false
}

// A signature says where a caller puts the arguments and finds the results. That depends on their layouts alone.
type signature struct {
	typ             reflect.Type
	params, results []slot
	layout          layout
	convention      *rtabi.Convention // nil if compiled code does not pass everything in registers
}

// A slot holds a value or, if that does not fit in a frame, a pointer to it that is good until the value is copied.
type slot struct {
	rtabi.Slot
	indirect bool
}

var signatures sync.Map // by func type

func signatureOf(t reflect.Type) *signature {
	if known, ok := signatures.Load(t); ok {
		return known.(*signature)
	}
	s := &signature{typ: t, layout: newLayout()}
	allDirect := true
	place := func(types []reflect.Type) (slots []slot, direct []rtabi.Slot) {
		for _, t := range types {
			added := s.addSlot(t)
			slots, direct = append(slots, added), append(direct, added.Slot)
			allDirect = allDirect && !added.indirect
		}
		return slots, direct
	}
	var in, out []rtabi.Slot
	s.params, in = place(slices.Collect(t.Ins()))
	s.results, out = place(slices.Collect(t.Outs()))
	if allDirect {
		s.convention = rtabi.NewConvention(in, out)
	}
	signatures.Store(t, s)
	return s
}

func (s *signature) addSlot(t reflect.Type) slot {
	held, indirect := t, !fitsInFrame(t)
	if indirect {
		held = reflect.TypeFor[unsafe.Pointer]()
	}
	offset, ok := s.layout.add(held)
	if !ok {
		panic("a function has too many parameters")
	}
	return slot{rtabi.Slot{Type: t, Offset: offset}, indirect}
}

// storeValues puts values of any types with the right layouts in their slots.
func storeValues(f frame, slots []slot, values []reflect.Value) {
	for i, s := range slots {
		to := unsafe.Add(f, s.Offset)
		if s.indirect {
			held := rtabi.TypeOf(s.Type).New()
			*(*unsafe.Pointer)(to), to = held, held
		}
		rtabi.At(s.Type, to).Set(rtabi.Cast(values[i], s.Type))
	}
}

// loadValues returns copies of what some slots hold.
func loadValues(f frame, slots []slot) []reflect.Value {
	values := make([]reflect.Value, len(slots))
	for i, s := range slots {
		from, t := unsafe.Add(f, s.Offset), rtabi.TypeOf(s.Type)
		if s.indirect {
			from = *(*unsafe.Pointer)(from)
		}
		held := t.New()
		t.Move(held, from)
		values[i] = rtabi.At(s.Type, held)
	}
	return values
}
