// Package textfile reads whole files, compressed or not, and turns their bytes into UTF-8 text.
package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the text of a file: Bytes, then Decode.
func Read(path string) ([]byte, error) {
	content, err := Bytes(path)
	return Decode(content), err
}

// Bytes returns the content of a file, unpacked if it is compressed. An error names the path.
func Bytes(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err == nil {
		content, err = Unpack(content)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return content, nil
}

// Decode drops a byte order mark, and converts the UTF-16 that one announces. It may return its argument.
func Decode(content []byte) []byte {
	if len(content) == 0 || content[0] < 0x80 { // no mark, so spare a large file the copy
		return content
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // bad sequences become U+FFFD
	return text
}
