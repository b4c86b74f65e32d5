package data

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
)

// The directories of a TIFF file (TIFF 6.0, section 2), and of a BigTIFF, which only widens their offsets and counts.

const (
	subfileTypeTag  = 254
	widthTag        = 256
	heightTag       = 257
	sampleBitsTag   = 258
	compressionTag  = 259
	photometricTag  = 262
	fillOrderTag    = 266
	descriptionTag  = 270
	stripOffsetsTag = 273
	orientationTag  = 274
	samplesTag      = 277
	stripRowsTag    = 278
	stripBytesTag   = 279
	planarTag       = 284
	faxOptionsTag   = 292
	predictorTag    = 317
	colourMapTag    = 320
	tileWidthTag    = 322
	tileHeightTag   = 323
	tileOffsetsTag  = 324
	tileBytesTag    = 325
	extraSamplesTag = 338
	sampleFormatTag = 339
	jpegTablesTag   = 347
	depthTag        = 32997

	byteType, textType, shortType, longType, undefinedType, long8Type = 1, 2, 3, 4, 7, 16
)

// tiffPage is an image file directory.
type tiffPage struct {
	tiffFile
	entries []byte
}

type tiffFile struct {
	content []byte
	order   binary.ByteOrder
	word    int // bytes in an offset
}

// unsigned reads a number of so many bytes. One beyond any file comes out as a large one that is safe to add to.
func (f tiffFile) unsigned(b []byte, size int) int {
	switch size {
	case 1:
		return int(b[0])
	case 2:
		return int(f.order.Uint16(b))
	case 4:
		return int(f.order.Uint32(b))
	}
	return int(min(f.order.Uint64(b), math.MaxInt64>>16))
}

// tiffPages lists the pages of a file, without thumbnails and masks. On an error, it returns those before it.
func tiffPages(content []byte) (pages []tiffPage, err error) {
	const shortestHeader, bigVersion, thumbnailOrMask = 8, 43, 1 | 4
	if len(content) < shortestHeader {
		return nil, io.ErrUnexpectedEOF
	}
	f, countBytes := tiffFile{content, binary.LittleEndian, 4}, 2
	if content[0] == 'M' {
		f.order = binary.BigEndian
	}
	if f.order.Uint16(content[2:]) == bigVersion {
		f.word, countBytes = 8, 8
	}
	seen := map[int]bool{0: true}
	for link := f.word; link+f.word <= len(content); {
		offset := f.unsigned(content[link:], f.word)
		if seen[offset] && len(pages) > 0 {
			return pages, nil
		}
		if seen[offset] || offset+countBytes > len(content) {
			break
		}
		seen[offset] = true
		link = offset + countBytes + f.entryBytes()*f.unsigned(content[offset:], countBytes)
		if link > len(content) {
			break
		}
		page := tiffPage{f, content[offset+countBytes : link]}
		if page.tag(subfileTypeTag, 0)&thumbnailOrMask == 0 {
			pages = append(pages, page)
		}
	}
	return pages, io.ErrUnexpectedEOF
}

func (f tiffFile) entryBytes() int { return 4 + 2*f.word }

// field returns the bytes of a tag's values, and the size of one. It has none if it is absent, damaged, or not of integers or text.
func (p tiffPage) field(tag uint16) (values []byte, size int) {
	for rest := p.entries; len(rest) > 0; rest = rest[p.entryBytes():] {
		if p.order.Uint16(rest) != tag {
			continue
		}
		switch p.order.Uint16(rest[2:]) {
		case byteType, textType, undefinedType:
			size = 1
		case shortType:
			size = 2
		case longType:
			size = 4
		case long8Type:
			size = 8
		}
		length, inline := size*p.unsigned(rest[4:], p.word), rest[4+p.word:]
		if length <= p.word {
			return inline[:length], size
		}
		if offset := p.unsigned(inline, p.word); offset+length <= len(p.content) {
			return p.content[offset : offset+length], size
		}
	}
	return nil, 0
}

func (p tiffPage) numbers(tag uint16) (numbers []int) {
	for values, size := p.field(tag); len(values) > 0; values = values[size:] {
		numbers = append(numbers, p.unsigned(values, size))
	}
	return numbers
}

// tag returns the first number of a tag, or the fallback.
func (p tiffPage) tag(tag uint16, fallback int) int {
	if values, size := p.field(tag); len(values) > 0 {
		return p.unsigned(values, size)
	}
	return fallback
}

func (p tiffPage) text(tag uint16) string {
	values, _ := p.field(tag)
	return string(bytes.TrimRight(values, "\x00"))
}
