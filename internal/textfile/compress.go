package textfile

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// UnpackedName returns a path without the extension of a compressor.
func UnpackedName(path string) string {
	switch extension := filepath.Ext(path); strings.ToLower(extension) {
	case ".gz", ".xz", ".bz2", ".zst":
		return strings.TrimSuffix(path, extension)
	}
	return path
}

// Unpack undoes gzip, xz, bzip2 or Zstandard, which it knows by their first bytes. It returns any other content as it is.
func Unpack(packed []byte) ([]byte, error) {
	const usualRatio, plausibleRatio = 4, 64
	var (
		name   string
		reader io.Reader
		err    error
	)
	source, size := bytes.NewReader(packed), usualRatio*len(packed)
	switch start := string(packed[:min(len(packed), 10)]); {
	case strings.HasPrefix(start, "\x1f\x8b"):
		name = "gzip"
		reader, err = gzip.NewReader(source)
		if err == nil { // the last four bytes give the size, unless the file is cut short
			size = min(int(binary.LittleEndian.Uint32(packed[len(packed)-4:])), plausibleRatio*len(packed))
		}
	case strings.HasPrefix(start, "\xfd7zXZ\x00"):
		name = "xz"
		reader, err = xz.NewReader(source)
	case strings.HasPrefix(start, "BZh") && strings.HasSuffix(start, "1AY&SY"):
		name, reader = "bzip2", bzip2.NewReader(source)
	case strings.HasPrefix(start, "\x28\xb5\x2f\xfd"):
		name = "Zstandard"
		reader, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1)) // with no goroutine, it needs no closing
	default:
		return packed, nil
	}
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if err == nil {
		_, err = io.Copy(content, reader)
	}
	if err != nil {
		return nil, fmt.Errorf("the %s data is damaged or cut short: %w", name, err)
	}
	return content.Bytes(), nil
}

// Pack passes on what write writes, compressed if the path ends in .gz or .xz.
func Pack(w io.Writer, path string, write func(io.Writer) error) (err error) {
	var packer io.WriteCloser
	switch extension := strings.ToLower(strings.TrimPrefix(path, UnpackedName(path))); extension {
	case "":
		return write(w)
	case ".gz":
		packer = gzip.NewWriter(w)
	case ".xz":
		packer, err = xz.NewWriter(w)
	default:
		err = fmt.Errorf("%s is only read: use .gz or .xz", extension)
	}
	if err == nil {
		err = write(packer)
	}
	if err != nil {
		return err
	}
	return packer.Close()
}
