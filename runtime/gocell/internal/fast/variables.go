package fast

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

// layOut gives every variable a place, and returns the body with the statements that those places call for.
func (c *compiler) layOut(source *ir.Function, fn *Function, body []ir.Statement) []ir.Statement {
	c.layout, c.offsets, c.inHeap = fn.signature.layout, map[*ir.Storage]uintptr{}, map[*ir.Storage]*ir.Expr{}
	prologue, epilogue := c.bindSignature(source, fn)
	whole := slices.Concat(prologue, body, epilogue)
	if allocation, ok := c.placeVariables(whole); ok {
		return append(allocation, whole...)
	}
	// All of them move, since a temporary in the heap must not point into an array in the frame.
	for _, storage := range storagesOf(body) {
		storage.Escapes = true
	}
	for _, v := range slices.Concat(source.Bound, source.Params, source.Results) {
		v.Escapes = true
	}
	return c.layOut(source, fn, body)
}

// bindSignature gives the parameters and results their slots. Those that cannot stay there, and the bound variables, are
// copied by the statements that it returns.
func (c *compiler) bindSignature(source *ir.Function, fn *Function) (prologue, epilogue []ir.Statement) {
	inSlot := func(t reflect.Type, offset uintptr) *ir.Expr {
		v := newVariable(t)
		c.offsets[v.Storage] = offset
		return ir.Use(v)
	}
	for i, v := range source.Params {
		switch s := fn.signature.params[i]; {
		case s.indirect:
			prologue = append(prologue, &ir.Assign{To: ir.Use(v), From: ir.Pointee(inSlot(reflect.PointerTo(v.Type), s.Offset))})
		case v.Escapes:
			prologue = append(prologue, &ir.Assign{To: ir.Use(v), From: inSlot(v.Type, s.Offset)})
		default:
			c.offsets[v.Storage] = s.Offset
		}
	}
	for i, v := range source.Results {
		switch s := fn.signature.results[i]; {
		case s.indirect: // so the variable is in the heap, and outlives the frame
			address := &ir.Expr{Op: ir.Address, Type: reflect.PointerTo(v.Type), Args: []*ir.Expr{ir.Use(v)}}
			epilogue = append(epilogue, &ir.Assign{To: inSlot(address.Type, s.Offset), From: address})
		case v.Escapes:
			epilogue = append(epilogue, &ir.Assign{To: inSlot(v.Type, s.Offset), From: ir.Use(v)})
		default:
			c.offsets[v.Storage] = s.Offset
			zero := &ir.Expr{Op: ir.Zero, Type: v.Type} // a frame holds what the last call left there
			prologue = append(prologue, &ir.Assign{To: ir.Use(v), From: zero})
		}
	}
	environment := ir.Pointee(inSlot(reflect.PointerTo(fn.environment), unsafe.Offsetof(block{}.closure)))
	for i, v := range source.Bound {
		prologue = append(prologue, &ir.Assign{To: ir.Use(v), From: ir.FieldOf(environment, 1+i)})
	}
	return prologue, epilogue
}

func newVariable(t reflect.Type) *ir.Variable { return &ir.Variable{Storage: &ir.Storage{Type: t}} }

// placeVariables finds a place for each variable that has none, and returns the statements that allocate those in the
// heap. It fails if the others are too many for the largest frame.
func (c *compiler) placeVariables(body []ir.Statement) (allocation []ir.Statement, ok bool) {
	var inFrame, inHeap []*ir.Storage
	for _, storage := range storagesOf(body) {
		switch _, placed := c.offsets[storage]; {
		case placed:
		case storage.Escapes || !fitsInFrame(storage.Type):
			inHeap = append(inHeap, storage)
		default:
			inFrame = append(inFrame, storage)
		}
	}
	slices.SortStableFunc(inFrame, func(a, b *ir.Storage) int { return cmp.Compare(b.Type.Size(), a.Type.Size()) })
	holder := newVariable(reflect.TypeFor[unsafe.Pointer]())
	if len(inHeap) > 0 {
		inFrame = append(inFrame, holder.Storage)
	}
	if !c.placeInFrame(inFrame) {
		return nil, false
	}
	return c.placeInHeap(inHeap, holder), true
}

func (c *compiler) placeInFrame(list []*ir.Storage) bool {
	trial, offsets := c.layout.clone(), make([]uintptr, len(list))
	for i, storage := range list {
		offset, ok := trial.add(storage.Type)
		if !ok {
			return false
		}
		offsets[i] = offset
	}
	c.layout = trial
	for i, storage := range list {
		c.offsets[storage] = offsets[i]
	}
	return true
}

func (c *compiler) placeInHeap(list []*ir.Storage, holder *ir.Variable) []ir.Statement {
	if len(list) == 0 {
		return nil
	}
	types := make([]reflect.Type, len(list))
	for i, storage := range list {
		types[i] = storage.Type
	}
	holder.Type = reflect.PointerTo(structOf(types))
	for i, storage := range list {
		c.inHeap[storage] = ir.FieldOf(ir.Pointee(ir.Use(holder)), i)
	}
	return []ir.Statement{&ir.Assign{To: ir.Use(holder), From: &ir.Expr{Op: ir.New, Type: holder.Type}}}
}

// storagesOf returns the storage that some statements use, in the order of first use.
func storagesOf(body []ir.Statement) []*ir.Storage {
	var list []*ir.Storage
	seen := map[*ir.Storage]bool{}
	for _, s := range body {
		walkStatement(s, func(at **ir.Expr) {
			if v := (*at).Variable; v != nil && !seen[v.Storage] {
				seen[v.Storage] = true
				list = append(list, v.Storage)
			}
		})
	}
	return list
}
