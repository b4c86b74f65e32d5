package data

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/image/tiff"

	"github.com/quench-mrf/quench/dsl/array"
)

// The TIFF decoder reads the first page of unsigned pixels. For other pages, and for the floats and signed integers
// of scientific images, we rewrite the file's directories in memory into what it does read.

const (
	subfileTypeTag  = 254
	widthTag        = 256
	sampleBitsTag   = 258
	photometricTag  = 262
	orientationTag  = 274
	samplesTag      = 277
	predictorTag    = 317
	tileWidthTag    = 322
	sampleFormatTag = 339

	shortType, longType = 3, 4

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

// entry returns the entry of a tag that holds one number, or nil.
func (p tiffPage) entry(tag uint16) []byte {
	for entry := range slices.Chunk(p.entries, entryBytes) {
		if p.order.Uint16(entry) == tag && p.order.Uint32(entry[4:]) == 1 {
			return entry
		}
	}
	return nil
}

// tag returns the value of a tag that holds one number, or 0.
func (p tiffPage) tag(tag uint16) int {
	switch entry := p.entry(tag); {
	case entry != nil && p.order.Uint16(entry[2:]) == shortType:
		return int(p.order.Uint16(entry[8:]))
	case entry != nil && p.order.Uint16(entry[2:]) == longType:
		return int(p.order.Uint32(entry[8:]))
	}
	return 0
}

// setTag changes a tag, if the page has it.
func (p tiffPage) setTag(tag uint16, value int) {
	if entry := p.entry(tag); entry != nil {
		p.order.PutUint16(entry[2:], longType)
		p.order.PutUint32(entry[8:], uint32(value))
	}
}

// decodeTIFF stacks several pages along a first axis. It may change content.
func decodeTIFF(content []byte) (stack array.Array, single bool, err error) {
	pages := tiffPages(content)
	if len(pages) == 0 {
		return stack, false, io.ErrUnexpectedEOF
	}
	for i, page := range pages {
		a, err := decodeTIFFPage(content, page)
		if err != nil {
			return stack, false, err
		}
		a = upright(a, page.tag(orientationTag))
		switch {
		case len(pages) == 1:
			return a, true, nil
		case len(pages)*len(a.Data) > maxElements:
			return stack, false, fmt.Errorf("its %d pages have over %d numbers, which is the limit", len(pages), maxElements)
		case i == 0:
			stack = array.New(append([]int{len(pages)}, a.Shape...)...)
		case !slices.Equal(a.Shape, stack.Shape[1:]):
			return stack, false, fmt.Errorf("page %d has the shape %s, but page 1 has %s", i+1, array.FormatShape(a.Shape), array.FormatShape(stack.Shape[1:]))
		}
		copy(stack.Data[i*len(a.Data):], a.Data)
	}
	return stack, false, nil
}

func decodeTIFFPage(content []byte, page tiffPage) (array.Array, error) {
	page.order.PutUint32(content[firstPageAt:], uint32(page.offset))
	format, bits := max(1, page.tag(sampleFormatTag)), page.tag(sampleBitsTag)
	if format == 1 && bits <= 16 {
		return decodeWith(content, tiff.DecodeConfig, tiff.Decode)
	}
	element, ok := npyElements[map[int]string{1: "u", 2: "i", 3: "f"}[format]+fmt.Sprint(bits/8)]
	if !ok || bits != 8*element.size || bits > 64 || page.tag(samplesTag) > 1 || page.tag(predictorTag) > 1 {
		return array.Array{}, errors.New("signed, wide and floating-point samples are read only in one channel, with no predictor: save the array as .npy")
	}
	// Read the page as a grey image with a pixel for each byte.
	const blackIsZero = 1
	page.setTag(widthTag, min(page.tag(widthTag), maxPixels+1)*element.size)
	page.setTag(tileWidthTag, page.tag(tileWidthTag)*element.size)
	page.setTag(sampleBitsTag, 8)
	page.setTag(sampleFormatTag, 1)
	page.setTag(photometricTag, blackIsZero)
	wide, err := decodeWith(content, tiff.DecodeConfig, tiff.Decode)
	if err != nil {
		return wide, err
	}
	body := make([]byte, len(wide.Data))
	for i, b := range wide.Data {
		body[i] = byte(b)
	}
	if page.order == binary.BigEndian {
		swapBytes(body, element.size)
	}
	return element.decode(body, wide.Shape[0], wide.Shape[1]/element.size), nil
}
