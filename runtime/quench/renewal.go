package quench

import (
	"reflect"
	"slices"
	"sync"
)

// A renewal keeps an instance in step with a notebook's functions. A compiled model holds the answers that they gave,
// and any cell may edit a function or a variable that it reads. So the first use in each cell compiles the model again.
type renewal struct {
	args    Args // copies, so that the data stays as it was when it was bound
	request request

	mu       sync.Mutex
	cell     int64
	instance *Instance // which has no renewal of its own
}

func hasFunction(args Args) bool {
	for _, value := range args {
		if reflect.ValueOf(value).Kind() == reflect.Func {
			return true
		}
	}
	return false
}

func (m *Model) bindRenewable(args Args, r request) (instance *Instance, err error) {
	defer recoverInto(&err)
	values, err := m.values(args, r)
	if err != nil {
		return nil, err
	}
	kept := Args{}
	for name, value := range values {
		value.Array = Array{Shape: slices.Clone(value.Array.Shape), Data: slices.Clone(value.Array.Data)}
		value.Columns = cloneColumns(value.Columns)
		value.Sets = slices.Clone(value.Sets)
		for i, set := range value.Sets {
			value.Sets[i] = slices.Clone(set)
		}
		kept[name] = value
	}
	first, err := m.bind(kept, r)
	if err != nil {
		return nil, err
	}
	renewable := *first
	renewable.renewal = &renewal{args: kept, request: r, cell: m.host.CellsRun(), instance: first}
	return &renewable, nil
}

// current returns the instance that agrees with the functions as they are now.
func (in *Instance) current() (*Instance, error) {
	r, host := in.renewal, in.model.host
	if r == nil {
		return in, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if cell := host.CellsRun(); cell != r.cell {
		r.request.ctx = host.context()
		instance, err := in.model.bind(r.args, r.request)
		if err != nil {
			return nil, err
		}
		r.cell, r.instance = cell, instance
	}
	return r.instance, nil
}
