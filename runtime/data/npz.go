package data

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/quench-mrf/quench/dsl/array"
)

// NumPy's archives: a zip file with a .npy file for each array.

// Member is one of several arrays in a file.
type Member struct {
	Name  string
	Array array.Array
}

// chooseMember finds a name. Where there is only one, it need not be given.
func chooseMember(names []string, member, holder string) (int, error) {
	switch i := slices.Index(names, member); {
	case i >= 0:
		return i, nil
	case len(names) == 0:
		return 0, fmt.Errorf("%s is empty", holder)
	case member == "" && len(names) == 1:
		return 0, nil
	case member == "":
		return 0, fmt.Errorf("%s holds %s: choose one by adding :%s to the path", holder, strings.Join(names, ", "), names[0])
	}
	return 0, fmt.Errorf("%s has no array %s, only %s", holder, member, strings.Join(names, ", "))
}

func openNPZ(content []byte) (files []*zip.File, names []string, err error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, nil, fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	for _, file := range archive.File {
		names = append(names, strings.TrimSuffix(file.Name, ".npy"))
	}
	return archive.File, names, nil
}

func decodeNPZ(content []byte, member string) (array.Array, error) {
	files, names, err := openNPZ(content)
	if err != nil {
		return array.Array{}, err
	}
	if member == "" && slices.Contains(names, "format") && slices.Contains(names, "shape") && slices.Contains(names, "data") {
		return array.Array{}, errors.New("the archive holds a sparse matrix of SciPy: save matrix.toarray(), or its entries as a table")
	}
	i, err := chooseMember(names, strings.TrimSuffix(member, ".npy"), "the archive")
	if err != nil {
		return array.Array{}, err
	}
	return decodeMember(files[i])
}

func decodeAllMembers(content []byte) ([]Member, error) {
	files, names, err := openNPZ(content)
	members := make([]Member, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		members[i].Name = names[i]
		members[i].Array, err = decodeMember(files[i])
	}
	return members, err
}

func decodeMember(file *zip.File) (array.Array, error) {
	var content bytes.Buffer
	reader, err := file.Open()
	if err == nil {
		defer reader.Close()
		content.Grow(int(min(file.UncompressedSize64, 1<<27)) + bytes.MinRead) // the size is only a claim
		_, err = io.Copy(&content, reader)
	}
	if err != nil {
		return array.Array{}, fmt.Errorf("the archive is damaged: %w", err)
	}
	if !bytes.HasPrefix(content.Bytes(), []byte(npyMagic)) {
		return array.Array{}, fmt.Errorf("%s in the archive is not a NumPy array", file.Name)
	}
	return decodeNPY(content.Bytes())
}

func encodeNPZ(w io.Writer, members []Member) error {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, member := range members {
		if err := member.Array.Check(); err != nil {
			return err
		}
		file, err := archive.Create(member.Name + ".npy")
		if err != nil {
			return err
		}
		if err := encodeNPY(file, member.Array); err != nil {
			return err
		}
	}
	return archive.Close()
}
