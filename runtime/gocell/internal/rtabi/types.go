package rtabi

import (
	"cmp"
	"go/token"
	"math/rand/v2"
	"reflect"
	"slices"
	"unsafe"
)

// Package is the import path of unexported fields and methods.
const Package = "main"

// A Draft is a type under construction. Other types may be built from it before it is defined.
type Draft struct {
	Type reflect.Type
	size uintptr // up to the uncommon
}

// Declare starts a type that prints as name and has room for some methods. The shape has the type's kind and
// memory layout, and for a function its number of parameters and results. An empty pkgPath makes an unnamed type.
func Declare(pkgPath, name string, shape reflect.Type, methods int) Draft {
	size := kindSize(shape.Kind())
	methodsOffset := unsafe.Sizeof(uncommon{}) + signatureSize(shape)
	// The collector does not look inside: all that a descriptor points to is pinned, or cached by reflect.
	memory := make([]uint64, (size+methodsOffset+uintptr(methods)*unsafe.Sizeof(method{}))/8+1)
	p := unsafe.Pointer(&memory[0])
	pin(p)
	h := (*header)(p)
	h.hash, h.name, h.flags = rand.Uint32(), pinName(name), flagUncommon
	d := Draft{typeAt(p), size}
	*d.uncommon() = uncommon{pkgPath: pinName(cmp.Or(pkgPath, Package)), methodsOffset: uint32(methodsOffset)}
	if pkgPath != "" {
		h.flags |= flagNamed
	}
	d.Define(shape)
	return d
}

// Define gives the type the structure of another.
func (d Draft) Define(underlying reflect.Type) {
	to, from := descriptor(d.Type), descriptor(underlying)
	h := (*header)(to)
	own := *h
	move(to, from, d.size)
	const ownFlags = flagUncommon | flagExtraStar | flagNamed
	if (*header)(from).flags&flagUncommon != 0 {
		from = unsafe.Add(from, unsafe.Sizeof(uncommon{}))
	}
	if size := signatureSize(underlying); size > 0 {
		move(unsafe.Add(to, d.size+unsafe.Sizeof(uncommon{})), unsafe.Add(from, d.size), size)
	}
	h.hash, h.name, h.pointerToThis = own.hash, own.name, own.pointerToThis
	h.flags = h.flags&^ownFlags | own.flags&ownFlags
	if underlying.Kind() == reflect.Struct && isPlainMemory(underlying) { // reflect would go field by field
		h.flags |= flagPlainMemory
		h.equal = equalBytes(h.size)
		pin(FuncValue(reflect.ValueOf(h.equal)))
	}
	if underlying.Kind() == reflect.Interface && underlying.NumMethod() > 0 {
		d.setInterfaceMethods(interfaceMethods(underlying)) // a compiled type's handles mean nothing in ours
	}
}

func equalBytes(size uintptr) func(x, y unsafe.Pointer) bool {
	if size == 2*wordSize { // as a site of a grid has
		return func(x, y unsafe.Pointer) bool { return *(*[2]uintptr)(x) == *(*[2]uintptr)(y) }
	}
	return func(x, y unsafe.Pointer) bool {
		return unsafe.String((*byte)(x), size) == unsafe.String((*byte)(y), size)
	}
}

// isPlainMemory reports whether a struct is nothing but integers, pointers and the like, with no padding.
func isPlainMemory(t reflect.Type) bool {
	size := uintptr(0)
	for field := range t.Fields() {
		if field.Name == "_" || TypeOf(field.Type).flags&flagPlainMemory == 0 {
			return false
		}
		size += field.Type.Size()
	}
	return size == t.Size()
}

// DeclarePointer starts the pointer to the type, which has methods of its own.
func (d Draft) DeclarePointer(methods int) Draft {
	pointer := Declare("", "*"+d.Type.String(), reflect.TypeFor[*int](), methods)
	*(*uintptr)(unsafe.Add(descriptor(pointer.Type), unsafe.Sizeof(header{}))) = uintptr(descriptor(d.Type))
	(*header)(descriptor(d.Type)).pointerToThis = pin(descriptor(pointer.Type))
	return pointer
}

// Embed marks fields of a defined struct as embedded.
func (d Draft) Embed(embedded func(field int) bool) {
	t := (*listType[structField])(descriptor(d.Type))
	fields := slices.Clone(t.list)
	for i := range fields {
		if embedded(i) {
			field := d.Type.Field(i)
			fields[i].name = encodeName(field.Name, string(field.Tag), true)
		}
	}
	pin(unsafe.Pointer(unsafe.SliceData(fields)))
	t.list = fields
}

// A Method belongs to an interface, or with its entries to a concrete type.
type Method struct {
	Name string
	Type reflect.Type // without the receiver
	// ByValue takes the receiver itself, and ByPointer its address. A pointer type needs only the first.
	ByValue, ByPointer Entry
}

// SetMethods completes a concrete type with as many methods as it has room for.
func (d Draft) SetMethods(methods []Method) {
	if len(methods) == 0 {
		return
	}
	u := d.uncommon()
	table := unsafe.Slice((*method)(unsafe.Add(unsafe.Pointer(u), u.methodsOffset)), len(methods))
	for i, m := range sorted(methods) {
		viaInterface := m.ByPointer
		if (*header)(descriptor(d.Type)).flags&flagDirect != 0 {
			viaInterface = m.ByValue
		}
		table[i] = method{pinName(m.Name), pin(descriptor(m.Type)), pin(viaInterface.code), pin(m.ByValue.code)}
		if token.IsExported(m.Name) {
			u.exported++
		}
	}
	u.methods = uint16(len(methods))
}

// Interface returns an unnamed interface type with at least one method.
func Interface(name string, methods []Method) reflect.Type {
	d := Declare("", name, reflect.TypeFor[error](), 0)
	d.setInterfaceMethods(methods)
	return d.Type
}

func (d Draft) setInterfaceMethods(methods []Method) {
	list := make([]interfaceMethod, len(methods))
	for i, m := range sorted(methods) {
		list[i] = interfaceMethod{pinName(m.Name), pin(descriptor(m.Type))}
	}
	t := (*listType[interfaceMethod])(descriptor(d.Type))
	t.pkgPath, t.list = encodeName(Package, "", false), list
	pin(t.pkgPath)
	pin(unsafe.Pointer(&list[0]))
}

func interfaceMethods(t reflect.Type) []Method {
	methods := make([]Method, t.NumMethod())
	for i := range methods {
		methods[i] = Method{Name: t.Method(i).Name, Type: t.Method(i).Type}
	}
	return methods
}

// sorted puts methods in the runtime's order: exported ones first, then by name.
func sorted(methods []Method) []Method {
	return slices.SortedFunc(slices.Values(methods), func(a, b Method) int {
		switch x, y := token.IsExported(a.Name), token.IsExported(b.Name); {
		case x == y:
			return cmp.Compare(a.Name, b.Name)
		case x:
			return -1
		}
		return 1
	})
}

func (d Draft) uncommon() *uncommon { return (*uncommon)(unsafe.Add(descriptor(d.Type), d.size)) }

// signatureSize returns the size of the list of parameter and result types that follows a function's uncommon.
func signatureSize(t reflect.Type) uintptr {
	if t.Kind() != reflect.Func {
		return 0
	}
	return uintptr(t.NumIn()+t.NumOut()) * unsafe.Sizeof(uintptr(0))
}

func move(to, from unsafe.Pointer, size uintptr) {
	copy(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from), size))
}
