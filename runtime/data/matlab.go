package data

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/quench-mrf/quench/dsl/array"
)

// MATLAB's MAT-files, after MathWorks' "MAT-File Format". Level 5, which save -v6 and -v7 write, is a list of tagged elements,
// each a matrix or a compressed one. Level 4 is a list of plain matrices. Numbers lie with the first axis running fastest.

var errMATDamaged = errors.New("the MAT-file is damaged or cut short")

// matVariable is a variable whose numbers are not yet read.
type matVariable struct {
	name string
	read func(field string) (array.Array, error) // the field is "" unless a part of a struct is wanted
}

// decodeMAT reads a variable, or a field as in "s.cost". A file with a single variable needs no name. It may change content.
func decodeMAT(content []byte, member string) (array.Array, error) {
	const headerBytes, level5, hdf5 = 128, 0x100, 0x200
	list := listMAT4
	if len(content) >= headerBytes && !slices.Contains(content[:4], 0) {
		var order binary.ByteOrder = binary.LittleEndian
		if string(content[headerBytes-2:headerBytes]) == "MI" {
			order = binary.BigEndian
		}
		switch order.Uint16(content[headerBytes-4:]) {
		case level5:
			list, content = matReader{order}.list, content[headerBytes:]
		case hdf5:
			return array.Array{}, errors.New("this is a MAT-file of version 7.3, which cannot be read: save it with -v7")
		}
	}
	if bytes.HasPrefix(content, []byte("# Created by Octave")) {
		return array.Array{}, errors.New("this is Octave's own text, not a MAT-file: save it with -v7")
	}
	variables, err := list(content)
	if err != nil {
		return array.Array{}, err
	}
	return readVariable(variables, member, "the file")
}

func readVariable(variables []matVariable, member, holder string) (array.Array, error) {
	name, field, _ := strings.Cut(member, ".")
	var names []string
	for _, v := range variables {
		names = append(names, v.name)
	}
	i, err := chooseMember(names, name, holder)
	if err != nil {
		return array.Array{}, err
	}
	return variables[i].read(field)
}

type matReader struct{ order binary.ByteOrder }

// The types of elements, and the classes of matrices.
const (
	matMatrix, matCompressed = 14, 15

	cellClass, structClass, textClass, sparseClass, doubleClass, uint64Class, opaqueClass = 1, 2, 4, 5, 6, 15, 17
)

var matKinds = [...]string{1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}

type matElement struct {
	kind int
	body []byte
}

// next cuts the first element off. If it is cut short, the error says so and its body is what there is.
func (r matReader) next(content []byte) (e matElement, rest []byte, err error) {
	const tagBytes = 8
	if len(content) < tagBytes {
		return e, nil, errMATDamaged
	}
	kind, length := int(r.order.Uint32(content)), int(r.order.Uint32(content[4:]))
	if small := kind >> 16; small > 0 { // four bytes at most, within the tag
		return matElement{kind & 0xffff, content[4 : 4+min(small, 4)]}, content[tagBytes:], nil
	}
	if length > len(content)-tagBytes {
		return matElement{kind, content[tagBytes:]}, nil, errMATDamaged
	}
	end := tagBytes + length
	if kind != matCompressed {
		end = min(end+(-length&7), len(content))
	}
	return matElement{kind, content[tagBytes : tagBytes+length]}, content[end:], nil
}

// elements splits the body of a matrix. On an error it returns the elements before it.
func (r matReader) elements(content []byte) (list []matElement, err error) {
	for len(content) > 0 {
		var e matElement
		if e, content, err = r.next(content); err != nil {
			return list, err
		}
		list = append(list, e)
	}
	return list, nil
}

// inflate returns the matrix in an element, or its first bytes.
func (r matReader) inflate(e matElement, limit int64) (matElement, error) {
	if e.kind != matCompressed {
		return e, nil
	}
	reader, err := zlib.NewReader(bytes.NewReader(e.body))
	var content []byte
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(reader, limit))
	}
	if err != nil {
		return e, errMATDamaged
	}
	e, _, err = r.next(content)
	if int64(len(content)) == limit {
		return e, nil
	}
	return e, err
}

func (r matReader) list(content []byte) (variables []matVariable, err error) {
	const enoughForName, longestMatrix = 512, 1 << 33
	elements, err := r.elements(content)
	if err != nil {
		return nil, err
	}
	for _, e := range elements {
		head, err := r.inflate(e, enoughForName)
		parts, _ := r.elements(head.body)
		if err != nil || head.kind != matMatrix || len(parts) < 3 || len(parts[0].body) < 4 {
			return nil, errMATDamaged
		}
		name := string(parts[2].body)
		if r.order.Uint32(parts[0].body)&0xff == opaqueClass { // it has no shape before its name
			name = string(parts[1].body)
		}
		if name == "" { // where MATLAB keeps its objects
			continue
		}
		variables = append(variables, matVariable{name, func(field string) (array.Array, error) {
			matrix, err := r.inflate(e, longestMatrix)
			if err != nil {
				return array.Array{}, err
			}
			return r.matrix(matrix, name, field)
		}})
	}
	return variables, nil
}

// numbers converts an element, which may be of a narrower type than its matrix.
func (r matReader) numbers(e matElement) (npyElement, []byte, error) {
	if e.kind >= len(matKinds) || matKinds[e.kind] == "" || len(e.body)%npyElements[matKinds[e.kind]].size != 0 {
		return npyElement{}, nil, errMATDamaged
	}
	element := npyElements[matKinds[e.kind]]
	if r.order == binary.BigEndian {
		swapBytes(e.body, element.size)
	}
	return element, e.body, nil
}

func (r matReader) vector(e matElement) []float64 {
	element, body, err := r.numbers(e)
	if err != nil {
		return nil
	}
	return element.decode(body, len(body)/element.size).Data
}

func (r matReader) matrix(e matElement, name, field string) (array.Array, error) {
	const complexFlag, logicalFlag = 0x800, 0x200
	if len(e.body) == 0 {
		return array.New(0, 0), nil
	}
	parts, err := r.elements(e.body)
	if err != nil || len(parts) < 3 || len(parts[0].body) < 4 {
		return array.Array{}, errMATDamaged
	}
	flags := r.order.Uint32(parts[0].body)
	class := flags & 0xff
	switch {
	case class == cellClass:
		return array.Array{}, fmt.Errorf("%s is a cell array: save it as a matrix, with cell2mat", name)
	case class == textClass:
		return array.Array{}, fmt.Errorf("%s holds text, not numbers", name)
	case class != structClass && (class < sparseClass || class > uint64Class):
		return array.Array{}, fmt.Errorf("%s is an object, such as a table or a string: save its numbers as a matrix", name)
	case class != structClass && field != "":
		return array.Array{}, fmt.Errorf("%s is not a struct, so it has no field %s", name, field)
	case flags&complexFlag != 0:
		return array.Array{}, fmt.Errorf("%s holds complex numbers", name)
	}
	var shape []int
	for _, n := range r.vector(parts[1]) {
		shape = append(shape, int(n))
	}
	if err := checkSize(shape...); err != nil {
		return array.Array{}, fmt.Errorf("%s: %w", name, err)
	}
	switch parts = parts[3:]; {
	case class == structClass:
		return r.field(parts, shape, name, field)
	case class == sparseClass:
		return r.sparse(parts, shape, flags&logicalFlag != 0)
	case len(parts) == 0:
		return array.Array{}, errMATDamaged
	}
	element, body, err := r.numbers(parts[0])
	if err != nil || len(body) != element.size*array.Size(shape) {
		return array.Array{}, errMATDamaged
	}
	return element.gather(body, shape, columnMajor(shape)), nil
}

func (r matReader) field(parts []matElement, shape []int, name, wanted string) (array.Array, error) {
	if array.Size(shape) != 1 {
		return array.Array{}, fmt.Errorf("%s is an array of structs: save its numbers as a matrix", name)
	}
	if len(parts) < 2 {
		return array.Array{}, errMATDamaged
	}
	length, names, values := r.vector(parts[0]), parts[1].body, parts[2:]
	if len(length) != 1 || length[0] < 0 || length[0]*float64(len(values)) != float64(len(names)) {
		return array.Array{}, errMATDamaged
	}
	var fields []matVariable
	for i, value := range values {
		own, _, _ := strings.Cut(string(names[i*int(length[0]):][:int(length[0])]), "\x00")
		fields = append(fields, matVariable{own, func(inner string) (array.Array, error) { return r.matrix(value, name+"."+own, inner) }})
	}
	if wanted == "" && len(fields) > 1 {
		return array.Array{}, fmt.Errorf("%s is a struct: choose a field by ending the path in :%[1]s.%s", name, fields[0].name)
	}
	return readVariable(fields, wanted, "the struct "+name)
}

// sparse fills a matrix from the row of each entry, the first entry of each column, and the entries.
func (r matReader) sparse(parts []matElement, shape []int, isLogical bool) (array.Array, error) {
	if len(parts) < 3 || len(shape) != 2 {
		return array.Array{}, errMATDamaged
	}
	rows, starts := r.vector(parts[0]), r.vector(parts[1])
	values := slices.Repeat([]float64{1}, len(rows)) // MATLAB gives the entries of a logical matrix a wrong type
	switch bytesOfLogical := parts[2].body; {
	case !isLogical:
		values = r.vector(parts[2])
	case len(bytesOfLogical) == len(rows): // SciPy may store an entry that is false
		values = npyElements["u1"].decode(bytesOfLogical, len(rows)).Data
	}
	if len(starts) != shape[1]+1 || !slices.IsSorted(starts) || !all(starts, isIndex) || int(starts[shape[1]]) > min(len(rows), len(values)) {
		return array.Array{}, errMATDamaged
	}
	a := array.New(shape...)
	for column := range shape[1] {
		for entry := int(starts[column]); entry < int(starts[column+1]); entry++ {
			if !isIndex(rows[entry]) || int(rows[entry]) >= shape[0] {
				return array.Array{}, errMATDamaged
			}
			a.Data[int(rows[entry])*shape[1]+column] += values[entry]
		}
	}
	return a, nil
}

// listMAT4 reads headers of five integers. The decimal digits of the first give the byte order, the type and the kind of matrix.
func listMAT4(content []byte) (variables []matVariable, err error) {
	const headerBytes, bigEndianCode, text, sparse = 20, 1000, 1, 2
	kinds := []string{"f8", "f4", "i4", "i2", "u2", "u1"}
	for len(content) > 0 {
		var h struct{ Code, Rows, Columns, Complex, NameBytes uint32 }
		var order binary.ByteOrder = binary.LittleEndian
		if len(content) >= headerBytes && order.Uint32(content) >= bigEndianCode {
			order = binary.BigEndian
		}
		_, err := binary.Decode(content, order, &h)
		precision, shape := int(h.Code%bigEndianCode/10), []int{int(h.Rows), int(h.Columns)}
		if err != nil || h.Code >= 2*bigEndianCode || precision >= len(kinds) || h.Complex > 1 || checkSize(shape...) != nil {
			return nil, errors.New("the content is not that of a MAT-file, or is damaged")
		}
		element := npyElements[kinds[precision]]
		start := headerBytes + int(h.NameBytes)
		end := start + array.Size(shape)*element.size*int(1+h.Complex)
		if end > len(content) {
			return nil, errMATDamaged
		}
		name, body := strings.TrimRight(string(content[headerBytes:start]), "\x00"), content[start:end]
		variables = append(variables, matVariable{name, func(field string) (array.Array, error) {
			if h.Code%10 == text || h.Complex == 1 || field != "" || h.Code%10 == sparse && h.Columns != 3 {
				return array.Array{}, fmt.Errorf("%s is not a matrix of real numbers", name)
			}
			if order == binary.BigEndian {
				swapBytes(body, element.size)
			}
			a := element.gather(body, shape, columnMajor(shape))
			if h.Code%10 == sparse {
				return fromTriples(a.Data)
			}
			return a, nil
		}})
		content = content[end:]
	}
	return variables, nil
}

// fromTriples fills a matrix from rows, columns and entries, counted from 1. The last triple gives the shape.
func fromTriples(triples []float64) (array.Array, error) {
	last := len(triples) - 3
	if last < 0 || !all(triples[last:last+2], isIndex) {
		return array.Array{}, errMATDamaged
	}
	rows, columns := triples[last], triples[last+1]
	if err := checkSize(int(rows), int(columns)); err != nil {
		return array.Array{}, err
	}
	a := array.New(int(rows), int(columns))
	for t := range slices.Chunk(triples[:last], 3) {
		if !(1 <= t[0] && t[0] <= rows && 1 <= t[1] && t[1] <= columns) {
			return array.Array{}, errMATDamaged
		}
		a.Data[(int(t[0])-1)*int(columns)+int(t[1])-1] += t[2]
	}
	return a, nil
}
