package data

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
)

// The little of TIFF's structure, which EXIF shares, that the decoders leave out: pages and orientation.

const (
	subfileTypeTag  = 254
	orientationTag  = 274
	sampleFormatTag = 339

	firstPageAt = 4
	entryBytes  = 12
)

// tiffPage is an image file directory.
type tiffPage struct {
	order   binary.ByteOrder
	offset  int
	entries []byte
}

// pageNamedAt returns the page whose offset is written at content[at:], and where the next page's offset is written.
func pageNamedAt(content []byte, at int) (page tiffPage, next int, ok bool) {
	if at+4 > len(content) {
		return page, 0, false
	}
	if page.order = binary.LittleEndian; content[0] == 'M' {
		page.order = binary.BigEndian
	}
	if page.offset = int(page.order.Uint32(content[at:])); page.offset == 0 || page.offset+2 > len(content) {
		return page, 0, page.offset == 0
	}
	if next = page.offset + 2 + entryBytes*int(page.order.Uint16(content[page.offset:])); next > len(content) {
		return page, 0, false
	}
	page.entries = content[page.offset+2 : next]
	return page, next, true
}

// tiffPages lists the pages of a file, without thumbnails. A file that is cut short has none.
func tiffPages(content []byte) (pages []tiffPage) {
	const thumbnail = 1
	seen := map[int]bool{0: true}
	for at := firstPageAt; ; {
		page, next, ok := pageNamedAt(content, at)
		if !ok {
			return nil
		}
		if seen[page.offset] {
			return pages
		}
		if page.tag(subfileTypeTag)&thumbnail == 0 {
			pages = append(pages, page)
		}
		seen[page.offset], at = true, next
	}
}

// tag returns the value of a tag that holds one number, or 0.
func (p tiffPage) tag(tag uint16) int {
	const short, long = 3, 4
	for entry := range slices.Chunk(p.entries, entryBytes) {
		if p.order.Uint16(entry) != tag || p.order.Uint32(entry[4:]) != 1 {
			continue
		}
		switch p.order.Uint16(entry[2:]) {
		case short:
			return int(p.order.Uint16(entry[8:]))
		case long:
			return int(p.order.Uint32(entry[8:]))
		}
	}
	return 0
}

// exifOrientation returns 0 where there is none.
func exifOrientation(exif []byte) int {
	page, _, _ := pageNamedAt(exif, firstPageAt)
	return page.tag(orientationTag)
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

func pngExif(content []byte) []byte {
	const signature, head, checksum = 8, 8, 4
	for rest := content[signature:]; len(rest) >= head+checksum; {
		end := min(head+int(binary.BigEndian.Uint32(rest)), len(rest)-checksum)
		if string(rest[4:head]) == "eXIf" {
			return rest[head:end]
		}
		rest = rest[end+checksum:]
	}
	return nil
}

// upright undoes an EXIF orientation: 2 to 4 mirror the axes, and 5 to 8 also exchange them.
func upright(a array.Array, orientation int) array.Array {
	if orientation < 2 || orientation > 8 {
		return a
	}
	channels := array.Size(a.Shape[2:])
	shape, strides, offset := slices.Clone(a.Shape), []int{a.Shape[1] * channels, channels, 1}, 0
	if orientation >= 5 {
		shape[0], shape[1], strides[0], strides[1] = shape[1], shape[0], strides[1], strides[0]
	}
	mirrored := [4][2]bool{{false, false}, {false, true}, {true, true}, {true, false}}[(orientation-1)%4]
	for axis, mirror := range mirrored {
		if mirror {
			offset += (shape[axis] - 1) * strides[axis]
			strides[axis] = -strides[axis]
		}
	}
	return gather(a.Data, offset, shape, strides)
}
