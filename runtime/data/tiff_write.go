package data

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
)

// encodeTIFF writes a page for each matrix of the last two axes, or one colour picture. The samples lie end to end, as ImageJ
// likes them, after tifffile's description of the shape and before the directories.
func encodeTIFF(w io.Writer, a array.Array) error {
	const headerBytes = 8
	kind := narrowest(a.Data, "u1", "u2", "i2", "i4", "f4")
	size, axes := npyElements[kind].size, len(a.Shape)
	height, width, samples, photometric := a.Shape[axes-2], a.Shape[axes-1], 1, blackIsZeroPhoto
	if axes == 3 && width == 3 && kind[0] == 'u' {
		height, width, samples, photometric = a.Shape[0], a.Shape[1], 3, rgbPhoto
	}
	format := map[byte]int{'u': unsignedFormat, 'i': signedFormat, 'f': floatFormat}[kind[0]]
	pageBytes, pages := height*width*samples*size, len(a.Data)/(height*width*samples)

	// Before the samples: the depth of each of three channels, and the description.
	head := []byte("II*\x00\x00\x00\x00\x00")
	for range 3 {
		head = binary.LittleEndian.AppendUint16(head, uint16(8*size))
	}
	descriptionAt, description := len(head), `{"shape": `+strings.ReplaceAll(fmt.Sprint(a.Shape), " ", ", ")+"}\x00"
	head = padded(append(head, description...), 8)
	depth := 8 * size
	if samples > 1 {
		depth = headerBytes
	}

	tail := make([]byte, pages*pageBytes%2) // a directory starts on a word
	tailAt := len(head) + pages*pageBytes
	binary.LittleEndian.PutUint32(head[4:], uint32(tailAt+len(tail)))
	for page := range pages {
		entries := []tiffEntry{
			{widthTag, longType, 1, width}, {heightTag, longType, 1, height}, {sampleBitsTag, shortType, samples, depth},
			{compressionTag, shortType, 1, uncompressed}, {photometricTag, shortType, 1, photometric},
			{descriptionTag, textType, len(description), descriptionAt}, {stripOffsetsTag, longType, 1, len(head) + page*pageBytes},
			{samplesTag, shortType, 1, samples}, {stripRowsTag, longType, 1, height}, {stripBytesTag, longType, 1, pageBytes},
			{sampleFormatTag, shortType, 1, format},
		}
		entries = slices.DeleteFunc(entries, func(e tiffEntry) bool {
			return e.tag == descriptionTag && page > 0 || e.tag == sampleFormatTag && format == unsignedFormat
		})
		tail = appendDirectory(tail, entries)
		next := tailAt + len(tail) + 4
		if page == pages-1 {
			next = 0
		}
		tail = binary.LittleEndian.AppendUint32(tail, uint32(next))
	}
	if tailAt+len(tail) > math.MaxUint32 {
		return errors.New("a TIFF file holds 4 GB at most: use .npy or .nii.gz")
	}
	if err := writeElements(w, head, a.Data, kind); err != nil {
		return err
	}
	_, err := w.Write(tail)
	return err
}

// tiffEntry holds its value, or the offset of several.
type tiffEntry struct{ tag, kind, count, value int }

func appendDirectory(out []byte, entries []tiffEntry) []byte {
	le := binary.LittleEndian
	out = le.AppendUint16(out, uint16(len(entries)))
	for _, e := range entries {
		out = le.AppendUint16(le.AppendUint16(out, uint16(e.tag)), uint16(e.kind))
		out = le.AppendUint32(le.AppendUint32(out, uint32(e.count)), uint32(e.value))
	}
	return out
}

// padded appends zeros up to a multiple of a size.
func padded(b []byte, size int) []byte { return append(b, make([]byte, -len(b)&(size-1))...) }
