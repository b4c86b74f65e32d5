package host

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// usualCases is how many cases a select may have without an allocation.
const usualCases = 4

// choose is a select statement that gives up when the run stops. The slice should have room for one more case.
func (r *Runtime) choose(cases []rtabi.Case) (chosen int, received bool) {
	run := r.self().run
	chosen, received = rtabi.Select(append(cases, rtabi.Case{Direction: reflect.SelectRecv, Channel: pointerAt(unsafe.Pointer(&run.stopped))}))
	if chosen < len(cases) {
		return chosen, received
	}
	// Prefer a case that is ready, so that a deferred call can still release what it holds.
	chosen, received = rtabi.Select(append(cases, rtabi.Case{Direction: reflect.SelectDefault}))
	if chosen == len(cases) {
		panic(stopFor(r.causeOf(run)))
	}
	return chosen, received
}

// Send takes a channel of type t and a value.
func (r *Runtime) Send(t reflect.Type) Primitive {
	elem, wait := rtabi.TypeOf(t.Elem()), waiterFor(t.Elem())
	return func(channel, value, _, _ unsafe.Pointer) {
		if rtabi.TrySend(pointerAt(channel), value) || wait != nil && wait.send(channel, value, r.self().run.stopped) {
			return
		}
		held := elem.New()
		elem.Move(held, value)
		var cases [2]rtabi.Case
		cases[0] = rtabi.Case{Direction: reflect.SelectSend, Channel: pointerAt(channel), Value: held}
		r.choose(cases[:1])
	}
}

// Receive takes a channel of type t, and gives a value and whether it was sent.
func (r *Runtime) Receive(t reflect.Type) Primitive {
	elem, wait := rtabi.TypeOf(t.Elem()), waiterFor(t.Elem())
	return func(channel, value, ok, _ unsafe.Pointer) {
		ready, received := rtabi.TryReceive(pointerAt(channel), value)
		if !ready && wait != nil {
			ready, received = wait.receive(channel, value, r.self().run.stopped)
		}
		if !ready {
			var cases [2]rtabi.Case
			cases[0] = rtabi.Case{Direction: reflect.SelectRecv, Channel: pointerAt(channel), Value: elem.New()}
			_, received = r.choose(cases[:1])
			elem.Move(value, cases[0].Value)
		}
		*(*bool)(ok) = received
	}
}

// Select returns a select statement. It takes a pointer to a struct in the heap that has two fields for each case but
// the default: the channel, and the value to send or the place for one received. It gives the index of the chosen
// case, and whether a value was received.
func (r *Runtime) Select(directions []reflect.SelectDir, operands reflect.Type) Primitive {
	var offsets []uintptr
	for field := range operands.Fields() {
		offsets = append(offsets, field.Offset)
	}
	blocks := !slices.Contains(directions, reflect.SelectDefault)
	return func(pointer, chosen, ok, _ unsafe.Pointer) {
		cases, base, rest := make([]rtabi.Case, 0, usualCases), pointerAt(pointer), offsets
		for _, direction := range directions {
			c := rtabi.Case{Direction: direction}
			if direction != reflect.SelectDefault {
				c.Channel, c.Value, rest = pointerAt(unsafe.Add(base, rest[0])), unsafe.Add(base, rest[1]), rest[2:]
			}
			cases = append(cases, c)
		}
		index, received := tryCases(cases)
		switch {
		case index >= 0:
		case blocks:
			index, received = r.choose(cases)
		default:
			index, received = rtabi.Select(cases)
		}
		*(*int)(chosen), *(*bool)(ok) = index, received
	}
}

// tryCases tries each of a few cases in a random order, which is much cheaper than a select if one is ready. It
// returns -1 if it has done nothing.
func tryCases(cases []rtabi.Case) (chosen int, received bool) {
	var order [usualCases]int
	if len(cases) > len(order) {
		return -1, false
	}
	for i := 1; i < len(cases); i++ {
		j := rand.IntN(i + 1)
		order[i] = order[j]
		order[j] = i
	}
	for _, i := range order[:len(cases)] {
		switch c := cases[i]; c.Direction {
		case reflect.SelectSend:
			if rtabi.TrySend(c.Channel, c.Value) {
				return i, false
			}
		case reflect.SelectRecv:
			if ready, received := rtabi.TryReceive(c.Channel, c.Value); ready {
				return i, received
			}
		}
	}
	return -1, false
}

// A waiter blocks on a channel without allocating, until the operation is done or the run has stopped. It takes the
// addresses of the channel and the value.
type waiter interface {
	send(channel, value unsafe.Pointer, stopped chan struct{}) (done bool)
	receive(channel, value unsafe.Pointer, stopped chan struct{}) (done, received bool)
}

// waiterFor returns a waiter for the commonest layouts of elements, and else nil.
func waiterFor(elem reflect.Type) waiter {
	switch {
	case elem.Kind() == reflect.String:
		return waiterOf[string]{}
	case elem.Kind() == reflect.Pointer:
		return waiterOf[unsafe.Pointer]{}
	case elem.Size() == 0:
		return waiterOf[struct{}]{}
	case elem.Size() == 1:
		return waiterOf[uint8]{}
	case elem.Size() == 8 && !rtabi.TypeOf(elem).HasPointers():
		return waiterOf[uint64]{}
	}
	return nil
}

type waiterOf[T any] struct{}

func (waiterOf[T]) send(channel, value unsafe.Pointer, stopped chan struct{}) (done bool) {
	select {
	case *(*chan T)(channel) <- *(*T)(value):
		return true
	case <-stopped:
		return false
	}
}

func (waiterOf[T]) receive(channel, value unsafe.Pointer, stopped chan struct{}) (done, received bool) {
	select {
	case *(*T)(value), received = <-*(*chan T)(channel):
		return true, received
	case <-stopped:
		return false, false
	}
}
