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
		return nil, fmt.Errorf("a table is the path of a file with a header, a slice of structs, or from Python a DataFrame or a dict of columns, not a %T", value)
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

// columnsAsMatrix lets a table of numbers stand where an array is wanted, as a file with a header does.
func columnsAsMatrix(columns []array.Column) (Array, error) {
	if len(columns) == 0 {
		return array.New(0, 0), nil
	}
	matrix := array.New(columns[0].Len(), len(columns))
	for j, column := range columns {
		switch {
		case column.Len() != columns[0].Len():
			return Array{}, fmt.Errorf("its columns %s and %s differ in length", columns[0].Name, column.Name)
		case len(column.Numbers) != column.Len():
			return Array{}, fmt.Errorf("its column %s holds words, which only a param that is declared a table takes", column.Name)
		}
		for i, number := range column.Numbers {
			matrix.Data[i*len(columns)+j] = number
		}
	}
	return matrix, nil
}

func cloneColumns(columns []array.Column) []array.Column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Words, columns[i].Numbers = slices.Clone(columns[i].Words), slices.Clone(columns[i].Numbers)
	}
	return columns
}
