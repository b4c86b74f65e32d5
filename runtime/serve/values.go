package serve

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/quench"
)

// value is an argument or a labeling. Its numbers are float64, and start at the index At of its request's payload.
type value struct {
	Kind    string // array, sets, table, text, named or object
	Shape   []int  // of an array; for sets, the size of each
	At      int
	Text    string
	Columns []column
	Members map[string]value
	Handle  int64
}

// column is part of a table. It has words or numbers.
type column struct {
	Name    string
	Words   []string
	Numbers *value
	Missing *int // the first row that has no value
}

// decode returns a value in a form that the API takes. Arrays stay in the payload.
func (s *server) decode(v value, payload []byte) (any, error) {
	switch v.Kind {
	case "array":
		numbers, err := v.numbers(payload, array.Size(v.Shape))
		return quench.Array{Shape: v.Shape, Data: numbers}, err
	case "sets":
		return v.sets(payload)
	case "table":
		return v.table(payload)
	case "text":
		return v.Text, nil
	case "named":
		return s.decodeArgs(v.Members, payload)
	case "object":
		return kept[any](s, v.Handle)
	}
	return nil, fmt.Errorf("there is no kind of value %q", v.Kind)
}

func (s *server) decodeArgs(values map[string]value, payload []byte) (quench.Args, error) {
	args := make(quench.Args, len(values))
	for name, v := range values {
		decoded, err := s.decode(v, payload)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		args[name] = decoded
	}
	return args, nil
}

func (v value) numbers(payload []byte, count int) ([]float64, error) {
	all := floatsOf(payload)
	if v.At < 0 || count < 0 || count > len(all)-v.At {
		return nil, errors.New("its numbers lie outside the request")
	}
	return all[v.At : v.At+count : v.At+count], nil
}

func (v value) sets(payload []byte) ([][]int, error) {
	sets := make([][]int, len(v.Shape))
	for i, size := range v.Shape {
		members, err := v.numbers(payload, size)
		if err != nil {
			return nil, err
		}
		v.At += size
		sets[i] = make([]int, size)
		for j, member := range members {
			if member != math.Floor(member) || math.Abs(member) > math.MaxInt32 {
				return nil, fmt.Errorf("rows that differ in length are sets of positions, but row %d holds %v", i, member)
			}
			sets[i][j] = int(member)
		}
	}
	return sets, nil
}

func (v value) table(payload []byte) ([]array.Column, error) {
	columns := make([]array.Column, len(v.Columns))
	for i, c := range v.Columns {
		columns[i] = array.Column{Name: c.Name, Words: c.Words}
		if c.Missing != nil {
			columns[i].Missing = fmt.Errorf("row %d, counting from 0, has no value for %s", *c.Missing, c.Name)
		}
		if c.Numbers == nil {
			continue
		}
		numbers, err := c.Numbers.numbers(payload, array.Size(c.Numbers.Shape))
		if err != nil {
			return nil, err
		}
		columns[i].Numbers = numbers
	}
	return columns, nil
}

// settings are those that every solver takes. Nil leaves one to the solver's text.
type settings struct {
	Time                          string
	Seed, Steps, Threads, Workers *int
	Samples                       *int
	Temperature                   *float64
	Fix                           [][2]string // variables and their labels
	Evidence                      string
}

func (s settings) options() ([]quench.Option, error) {
	var options []quench.Option
	if s.Time != "" {
		limit, err := time.ParseDuration(s.Time)
		if err != nil {
			return nil, fmt.Errorf("time takes a number of seconds, or a duration such as 500ms, not %q", s.Time)
		}
		options = append(options, quench.Time(limit))
	}
	if s.Seed != nil {
		options = append(options, quench.Seed(*s.Seed))
	}
	if s.Steps != nil {
		options = append(options, quench.Steps(*s.Steps))
	}
	if s.Threads != nil {
		options = append(options, quench.Threads(*s.Threads))
	}
	if s.Workers != nil {
		options = append(options, quench.Workers(*s.Workers))
	}
	if s.Samples != nil {
		options = append(options, quench.Samples(*s.Samples))
	}
	if s.Temperature != nil {
		options = append(options, quench.Temperature(*s.Temperature))
	}
	for _, pair := range s.Fix {
		options = append(options, quench.Fix(pair[0], pair[1]))
	}
	if s.Evidence != "" {
		options = append(options, quench.Evidence(s.Evidence))
	}
	return options, nil
}
