package data

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
)

// An image's orientation, which the decoders leave out. EXIF data is a TIFF file without pixels.

// exifOrientation returns 0 where there is none.
func exifOrientation(exif []byte) int {
	pages, _ := tiffPages(exif)
	if len(pages) == 0 {
		return 0
	}
	return pages[0].tag(orientationTag, 0)
}

func jpegExif(content []byte) []byte {
	const app1, startOfScan = 0xe1, 0xda
	for rest := content[2:]; len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan; {
		if rest[1] == 0xff { // padding
			rest = rest[1:]
			continue
		}
		end := min(max(4, 2+int(binary.BigEndian.Uint16(rest[2:]))), len(rest))
		if exif, ok := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); ok && rest[1] == app1 {
			return exif
		}
		rest = rest[end:]
	}
	return nil
}

// findPNGChunk returns the body of the first chunk of a kind, or nil.
func findPNGChunk(content []byte, kind string) []byte {
	const signature, head, checksum = 8, 8, 4
	for rest := content[signature:]; len(rest) >= head+checksum; {
		end := min(head+int(binary.BigEndian.Uint32(rest)), len(rest)-checksum)
		if string(rest[4:head]) == kind {
			return rest[head:end]
		}
		rest = rest[end+checksum:]
	}
	return nil
}

// upright undoes an EXIF orientation, in an array whose rows run along an axis and whose columns along the next.
// Orientations 2 to 4 mirror those axes, and 5 to 8 also exchange them.
func upright(a array.Array, rows, orientation int) array.Array {
	if orientation < 2 || orientation > 8 {
		return a
	}
	shape, strides, offset := slices.Clone(a.Shape), make([]int, len(a.Shape)), 0
	for axis := range strides {
		strides[axis] = array.Size(shape[axis+1:])
	}
	if orientation >= 5 {
		slices.Reverse(shape[rows : rows+2])
		slices.Reverse(strides[rows : rows+2])
	}
	mirrored := [4][2]bool{{false, false}, {false, true}, {true, true}, {true, false}}[(orientation-1)%4]
	for i, mirror := range mirrored {
		if axis := rows + i; mirror {
			offset += (shape[axis] - 1) * strides[axis]
			strides[axis] = -strides[axis]
		}
	}
	return gather(a.Data, offset, shape, strides)
}
