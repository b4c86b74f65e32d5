package quench

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
)

// toColumns copies a Go value for a table param: a slice of structs, whose fields are the columns, or the columns themselves.
func toColumns(value any) ([]array.Column, error) {
	if columns, ok := value.([]array.Column); ok {
		return cloneColumns(columns), nil
	}
	rows := reflect.ValueOf(value)
	if rows.Kind() != reflect.Slice && rows.Kind() != reflect.Array || rows.Type().Elem().Kind() != reflect.Struct {
		return nil, fmt.Errorf("a table is the path of a file with a header, or a slice of structs, not a %T", value)
	}
	var columns []array.Column
	for field := range rows.Type().Elem().Fields() {
		column := array.Column{Name: field.Name}
		for row := range rows.Len() {
			cell := rows.Index(row).FieldByIndex(field.Index)
			switch number, isNumber := numberOf(cell); {
			case isNumber:
				column.Numbers = append(column.Numbers, number)
			case cell.Kind() == reflect.String:
				column.Words = append(column.Words, cell.String())
			default:
				return nil, fmt.Errorf("its field %s is a %s, which is neither a number nor a string", field.Name, field.Type)
			}
		}
		columns = append(columns, column)
	}
	if columns == nil {
		return nil, errors.New("its structs have no fields")
	}
	return columns, nil
}

func cloneColumns(columns []array.Column) []array.Column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Words, columns[i].Numbers = slices.Clone(columns[i].Words), slices.Clone(columns[i].Numbers)
	}
	return columns
}
