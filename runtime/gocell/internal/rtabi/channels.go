package rtabi

import (
	"reflect"
	"unsafe"
)

// A Case is a case of a select statement. It mirrors runtime.runtimeSelect.
type Case struct {
	Direction      reflect.SelectDir
	_              *Type
	Channel, Value unsafe.Pointer // the address of the value is in the heap, or for a receive may be nil
}

// Select is the select statement. Unlike reflect's, it copies no values.
//
//go:linkname Select reflect.rselect
//go:noescape
func Select(cases []Case) (chosen int, received bool)

//go:linkname channelSend reflect.chansend0
func channelSend(channel, value unsafe.Pointer, nonBlocking bool) bool

//go:linkname channelReceive reflect.chanrecv
func channelReceive(channel unsafe.Pointer, nonBlocking bool, value unsafe.Pointer) (ready, received bool)

// TrySend sends the value at an address, if that does not block.
func TrySend(channel, value unsafe.Pointer) (sent bool) { return channelSend(channel, value, true) }

// TryReceive receives a value at an address, if that does not block.
func TryReceive(channel, value unsafe.Pointer) (ready, received bool) {
	return channelReceive(channel, true, value)
}
