package rtabi

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"unsafe"
)

var checked struct {
	once sync.Once
	err  error
}

// Check reports whether the running Go is laid out as this package assumes. A wrong guess would corrupt memory, so
// nothing else here may be used unless it returns nil.
func Check() error {
	checked.once.Do(func() { checked.err = checkAll(assumptions()) })
	return checked.err
}

type assumption struct {
	about string
	holds func() bool
}

// assumptions come in an order in which each is safe to try once those before it hold. The first only read.
func assumptions() []assumption {
	return []assumption{
		{"the header of a type", headersAgree},
		{"the place of a type's methods", methodCountsAgree},
		{"the fields of a struct", fieldsAgree},
		{"reflect.Value", valuesAgree},
		{"a goroutine's stack", stackAgrees},
		{"sync.WaitGroup", waitGroupAgrees},
		{"slices and maps", collectionsAgree},
		{"channels", channelsAgree},
		{"the registers of a call", registersAgree},
		{"method tables", methodTablesAgree},
	}
}

func checkAll(list []assumption) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for _, a := range list {
		if !holdsWithoutPanic(a) {
			return fmt.Errorf("this quench was built with %s, which has changed %s in a way that Go cells cannot follow; "+
				"use a newer quench, or build it with the Go that its go.mod names", runtime.Version(), a.about)
		}
	}
	return nil
}

func holdsWithoutPanic(a assumption) (holds bool) {
	defer func() { _ = recover() }()
	return a.holds()
}

// There is a specimen of each kind of type whose descriptor has a size of its own.
type (
	numberSpecimen int16
	sliceSpecimen  []int
	arraySpecimen  [3]*int
	chanSpecimen   chan int
	funcSpecimen   func(int, string) bool
	structSpecimen struct {
		Count int8 `tag:"text"`
		numberSpecimen
		next *int
	}
	interfaceSpecimen interface {
		Scale(int8, float64, string) (string, float32)
	}
)

func (numberSpecimen) Mark() {}
func (sliceSpecimen) Mark()  {}
func (arraySpecimen) Mark()  {}
func (chanSpecimen) Mark()   {}
func (funcSpecimen) Mark()   {}

func specimens() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[numberSpecimen](), reflect.TypeFor[*numberSpecimen](), reflect.TypeFor[sliceSpecimen](),
		reflect.TypeFor[arraySpecimen](), reflect.TypeFor[chanSpecimen](), reflect.TypeFor[funcSpecimen](),
		reflect.TypeFor[structSpecimen](), reflect.TypeFor[mapSpecimen]()}
}

func headersAgree() bool {
	for _, t := range specimens() {
		h, kind := TypeOf(t), t.Kind()
		isDirect := kind == reflect.Pointer || kind == reflect.Chan || kind == reflect.Func || kind == reflect.Map
		sizesAgree := h.size == t.Size() && int(h.align) == t.Align() && int(h.fieldAlign) == t.FieldAlign()
		flagsAgree := h.flags&flagUncommon != 0 && (h.flags&flagNamed != 0) == (t.Name() != "") && (h.flags&flagDirect != 0) == isDirect
		partsAgree := (h.ptrBytes == 0) == (kind == reflect.Int16) && (h.equal != nil) == t.Comparable()
		isPlain := h.flags&flagPlainMemory != 0
		if isPlain != (t.Comparable() && kind != reflect.Struct) { // the struct has padding
			return false
		}
		if reflect.Kind(h.kind) != kind || !sizesAgree || !flagsAgree || !partsAgree {
			return false
		}
	}
	return true
}

func methodCountsAgree() bool {
	for _, t := range specimens() {
		u := (*uncommon)(unsafe.Add(descriptor(t), kindSize(t.Kind())))
		if u.methods != 1 || u.exported != 1 || uintptr(u.methodsOffset) < unsafe.Sizeof(*u)+signatureSize(t) {
			return false
		}
	}
	return len((*listType[interfaceMethod])(descriptor(reflect.TypeFor[interfaceSpecimen]())).list) == 1
}

func fieldsAgree() bool {
	t := reflect.TypeOf(structSpecimen{next: nil})
	fields := (*listType[structField])(descriptor(t)).list
	if len(fields) != t.NumField() {
		return false
	}
	for i, raw := range fields {
		field := t.Field(i)
		length := 2 + len(field.Name) // the flags, one byte of length, and the text
		if field.Tag != "" {
			length += 1 + len(field.Tag)
		}
		want := unsafe.Slice((*byte)(encodeName(field.Name, string(field.Tag), field.Anonymous)), length)
		if raw.typ != descriptor(field.Type) || raw.offset != field.Offset || !bytes.Equal(unsafe.Slice((*byte)(raw.name), length), want) {
			return false
		}
	}
	return true
}

func valuesAgree() bool {
	variable := new(int16)
	want, got := reflect.ValueOf(variable).Elem(), At(reflect.TypeFor[int16](), unsafe.Pointer(variable))
	return unsafe.Sizeof(want) == unsafe.Sizeof(value{}) && *(*value)(unsafe.Pointer(&got)) == *(*value)(unsafe.Pointer(&want))
}

func stackAgrees() bool {
	var local byte
	g := currentGoroutine()
	address := uintptr(unsafe.Pointer(&local))
	guarded := int(g.stackGuard) < 0 || g.stackLow < g.stackGuard && g.stackGuard < g.stackHigh
	return guarded && g.stackLow < address && address < g.stackHigh
}

func waitGroupAgrees() bool {
	var wg sync.WaitGroup
	wg.Add(3)
	return WaitGroupCount(&wg) == 3
}

func collectionsAgree() bool {
	original := []int{7}
	grown := TypeOf(reflect.TypeFor[int]()).Grow(*(*Slice)(unsafe.Pointer(&original)), 2)
	return grown.Len == 3 && grown.Cap >= 3 && *(*int)(grown.Data) == 7 && mapAgrees(5) && mapAgrees("key") && mapAgrees([2]int8{1, 2})
}

func mapAgrees[K comparable](key K) bool {
	const hashed = 64 // a capacity at which a map no longer just scans its keys
	m := make(map[K]int, hashed)
	t, raw := MapTypeOf(reflect.TypeOf(m)), reflect.ValueOf(m).UnsafePointer()
	*(*int)(t.Insert(raw, unsafe.Pointer(&key))) = 1
	m[key]++
	elem, found := t.Find(raw, unsafe.Pointer(&key))
	agrees := found && *(*int)(elem) == 2
	t.Delete(raw, unsafe.Pointer(&key))
	return agrees && len(m) == 0
}

func channelsAgree() bool {
	channel, sent, got := reflect.ValueOf(make(chan int, 1)).UnsafePointer(), new(5), new(int)
	cases := []Case{{Direction: reflect.SelectDefault}, {Direction: reflect.SelectRecv, Channel: channel, Value: unsafe.Pointer(got)}}
	if ready, _ := TryReceive(channel, unsafe.Pointer(got)); ready || !TrySend(channel, unsafe.Pointer(sent)) {
		return false
	}
	chosen, received := Select(cases)
	return chosen == 1 && received && *got == *sent
}

// A specimenFrame holds the arguments and the results of scale.
type specimenFrame struct {
	receiver *int
	count    int8
	factor   float64
	text     string
	tail     string
	product  float32
	_        uintptr
}

func scale(receiver *int, count int8, factor float64, text string) (string, float32) {
	return text[*receiver:], float32(count) * float32(factor)
}

func specimenConvention() *Convention {
	var slots []Slot
	for field := range reflect.TypeFor[specimenFrame]().Fields() {
		slots = append(slots, Slot{field.Type, field.Offset})
	}
	return NewConvention(slots[:4], slots[4:6])
}

func registersAgree() bool {
	fn, f := scale, specimenFrame{receiver: new(1), count: -3, factor: 0.5, text: "abc"}
	specimenConvention().Call(*(*unsafe.Pointer)(unsafe.Pointer(&fn)), Hide(unsafe.Pointer(&f)))
	return f.tail == "bc" && f.product == -1.5
}

// methodTablesAgree makes a type whose method receives its arguments by their registers, and calls it as compiled code does.
func methodTablesAgree() bool {
	convention, closure := specimenConvention(), new(Closure)
	closure.Define(&Target{Convention: convention, Receive: func(_ *Closure, r *Registers) {
		var f specimenFrame
		convention.TakeArguments(Hide(unsafe.Pointer(&f)), r)
		f.tail, f.product = scale(f.receiver, f.count, f.factor, f.text)
		convention.GiveResults(r, Hide(unsafe.Pointer(&f)))
	}}, reflect.Value{})
	entry, err := NewEntry()
	if err != nil {
		return false
	}
	entry.Lead(closure)
	pointer := Declare(Package, "main.specimen", reflect.TypeFor[int](), 0).DeclarePointer(1)
	pointer.SetMethods([]Method{{Name: "Scale", Type: reflect.TypeFor[interfaceSpecimen]().Method(0).Type, ByValue: entry}})
	v, ok := Cast(reflect.ValueOf(new(1)), pointer.Type).Interface().(interfaceSpecimen)
	if !ok || MethodOf((*words)(unsafe.Pointer(&v)).typ, 0) != unsafe.Pointer(closure) {
		return false
	}
	if Dynamic(unsafe.Pointer(&v), true) != TypeOf(pointer.Type) {
		return false
	}
	tail, product := v.Scale(-3, 0.5, "abc")
	return tail == "bc" && product == -1.5
}
