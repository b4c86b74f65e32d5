// Package textfile reads whole files, gzipped or not, and turns their bytes into UTF-8 text.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the text of a file: Bytes, then Decode.
func Read(path string) ([]byte, error) {
	content, err := Bytes(path)
	return Decode(content), err
}

// Bytes returns the content of a file, unpacked if it is gzipped. An error names the path.
func Bytes(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err == nil && bytes.HasPrefix(content, []byte{0x1f, 0x8b}) {
		content, err = gunzip(content)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return content, nil
}

func gunzip(packed []byte) ([]byte, error) {
	var content *bytes.Buffer
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		// The last four bytes give the size, unless the file is cut short, so believe only a plausible ratio.
		const plausibleRatio = 64
		size := min(int(binary.LittleEndian.Uint32(packed[len(packed)-4:])), plausibleRatio*len(packed))
		content = bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err = io.Copy(content, reader)
	}
	if err != nil {
		return nil, fmt.Errorf("the gzip data is damaged or cut short: %w", err)
	}
	return content.Bytes(), nil
}

// Decode drops a byte order mark, and converts the UTF-16 that one announces. It may return its argument.
func Decode(content []byte) []byte {
	if len(content) == 0 || content[0] < 0x80 { // no mark, so spare a large file the copy
		return content
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // bad sequences become U+FFFD
	return text
}
