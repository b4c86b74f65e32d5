package serve

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/runtime/quench"
)

const cellName = "cell"

// cell runs statements of the language on the client's variables.
func (c *call) cell() error {
	return c.host().Exec(cellName, c.Text, &clientScope{call: c, known: map[string]any{}})
}

// clientScope is the variables of the client's notebook. It asks for those that a cell reads, each once.
type clientScope struct {
	call  *call
	known map[string]any
}

func (s *clientScope) Names() []string { return slices.Clone(s.call.Names) }

// Get gives an error as the value of a variable that cannot be passed, which fails the statement only if it needs that.
func (s *clientScope) Get(name string) (any, bool) {
	if !slices.Contains(s.call.Names, name) {
		return nil, false
	}
	if _, asked := s.known[name]; !asked {
		value, err := s.call.ask(name)
		if err != nil {
			value = err
		}
		s.known[name] = value
	}
	return s.known[name], true
}

func (c *call) ask(name string) (any, error) {
	c.send(c.number, reply{Event: "ask", Name: name})
	select {
	case <-c.ctx.Done():
		return nil, c.ctx.Err()
	case answer := <-c.answers:
		if answer.Value == nil {
			return nil, errors.New(answer.Text)
		}
		return c.decode(*answer.Value, answer.payload)
	}
}

func (s *clientScope) Set(name string, value any) error {
	var event reply
	var err error
	switch v := value.(type) {
	case *quench.Model:
		event, _ = s.call.modelReply(v, nil)
		event.Model.Source = declaration(s.call.Text, name)
	case *quench.Result:
		event, err = s.call.resultReply(v, nil)
	case *quench.Distribution:
		event, err = s.call.distributionReply(v, nil)
	default:
		err = fmt.Errorf("a %T cannot be bound to a variable", value)
	}
	if err != nil {
		return err
	}
	event.Event, event.Name = "bind", name
	s.call.send(s.call.number, event)
	if !slices.Contains(s.call.Names, name) {
		s.call.Names = append(s.call.Names, name)
	}
	s.known[name] = value
	return nil
}

// declaration returns the text of a cell's last model of this name, from which another process can make it again.
func declaration(cell, name string) (text string) {
	file, _ := grammar.Parse(cellName, cell) // it has been parsed before
	for _, statement := range file.Statements {
		if model, ok := statement.(*grammar.Model); ok && model.Name.Name == name {
			text = model.Text()
		}
	}
	return text
}
