package data

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/lazy"
	"github.com/quench-mrf/quench/internal/parallel"
)

// What the samples of a TIFF file mean. A picture is read as it looks. But tifffile, ImageJ and OME keep arrays in the format,
// and describe their shape in the first page: those are read as they were saved, whatever colours a viewer would give them.

const whiteIsZeroPhoto, blackIsZeroPhoto, rgbPhoto, palettePhoto, yCbCrPhoto = 0, 1, 2, 3, 6

// tiffStack is the pages of a file, which agree in size and kind.
type tiffStack struct {
	tiffLayout // of the first
	pages      []tiffLayout
	note       tiffNote
}

func decodeTIFF(content []byte, part Part) (a array.Array, isImage bool, err error) {
	s, err := openTIFF(content)
	if err != nil {
		return a, false, err
	}
	values := make([]float64, len(s.pages)*s.size())
	errs, threads := make([]error, len(s.pages)), 0
	if len(s.pages) > 1 {
		threads = 1
	}
	parallel.For(0, len(s.pages), func(_, i int) { errs[i] = s.pages[i].read(values[i*s.size():][:s.size()], threads) })
	if err := firstOf(errs); err != nil {
		return a, false, err
	}
	a = array.Array{Shape: []int{len(s.pages), s.height, s.width, s.samples}, Data: values}
	if a, err = s.interpret(a, part); err != nil {
		return a, false, err
	}
	a = s.arrange(a)
	return a, len(s.pages) == 1 && (len(a.Shape) == 2 || len(a.Shape) == 3 && a.Shape[2] == 3 && s.samplesComeLast()), nil
}

func openTIFF(content []byte) (*tiffStack, error) {
	pages, err := tiffPages(content)
	if err != nil {
		return nil, err
	}
	s := &tiffStack{}
	for i, page := range pages {
		l, err := page.layout()
		if err != nil {
			return nil, err
		}
		if i == 0 {
			s.tiffLayout = l
		}
		if l.height != s.height || l.width != s.width || l.samples != s.samples {
			return nil, fmt.Errorf("page %d has the shape %s, but page 1 has %s", i+1, array.FormatShape(l.shape()), array.FormatShape(s.shape()))
		}
		if l.photometric() != s.photometric() || (l.bits < 8 || s.bits < 8) && l.bits != s.bits {
			return nil, fmt.Errorf("page %d has another kind of pixel than page 1", i+1)
		}
		s.pages = append(s.pages, l)
	}
	s.note = s.readNote(len(pages))
	if err := s.addUnlistedPages(); err != nil {
		return nil, err
	}
	if checkSize(len(s.pages), s.size()) != nil {
		return nil, fmt.Errorf("its %d pages have over %d numbers, which is the limit", len(s.pages), maxElements)
	}
	return s, nil
}

func (l *tiffLayout) shape() []int { return newShape(l.height, l.width, l.samples) }

// photometric guesses, as libtiff does, for a page that does not say.
func (l *tiffLayout) photometric() int {
	switch {
	case l.compression == fax3 || l.compression == fax4:
		return l.tag(photometricTag, whiteIsZeroPhoto)
	case l.samples == 3:
		return l.tag(photometricTag, rgbPhoto)
	}
	return l.tag(photometricTag, blackIsZeroPhoto)
}

// addUnlistedPages serves a stack with one directory, whose pages follow each other. ImageJ saves large stacks so.
func (s *tiffStack) addUnlistedPages() error {
	wanted := array.Size(s.note.outer)
	if wanted <= len(s.pages) {
		return nil
	}
	if len(s.pages) > 1 || s.compression != uncompressed || s.tiled {
		return fmt.Errorf("its description announces %d pages, but it has %d: is it one file of several?", wanted, len(s.pages))
	}
	pageBytes := s.rowBytes() * s.height * s.planes
	if last := len(s.offsets) - 1; s.offsets[last]+s.lengths[last]+(wanted-1)*pageBytes > len(s.content) {
		return fmt.Errorf("its description announces %d pages, but it is cut short", wanted)
	}
	for i := 1; i < wanted; i++ {
		page := s.tiffLayout
		page.offsets = slices.Clone(page.offsets)
		for block := range page.offsets {
			page.offsets[block] += i * pageBytes
		}
		s.pages = append(s.pages, page)
	}
	return nil
}

// interpret turns samples of the shape [pages, H, W, samples] into the wanted part, of the shape [pages, H, W, channels].
func (s *tiffStack) interpret(a array.Array, part Part) (array.Array, error) {
	photometric, channels := s.photometric(), 1
	switch {
	case photometric == rgbPhoto && s.samples >= 3, photometric == yCbCrPhoto && s.compression == jpegCoded && s.planes == 1 && s.samples == 3:
		channels = 3
	case photometric > blackIsZeroPhoto && photometric != palettePhoto:
		return a, errors.New("its colours are CMYK, Lab, YCbCr or a camera's mosaic: save it as RGB or grey")
	}
	const premultiplied, straight = 1, 2
	extra := s.tag(extraSamplesTag, 0)
	hasAlpha := s.samples == channels+1 && (extra == premultiplied || extra == straight)
	switch {
	case part == Alpha && hasAlpha:
		return takeChannels(a, channels, 1), nil
	case part == Alpha:
		return filledLike(takeChannels(a, 0, 1), s.opaque()), nil
	case part == Indexes && channels > 1:
		return a, errNoPalette
	case part == Indexes:
		return takeChannels(a, 0, 1), nil
	}
	if hasAlpha {
		alpha := takeChannels(a, channels, 1)
		isOpaque := all(alpha.Data, func(x float64) bool { return x == s.opaque() })
		if s.note.mayMisnameAlpha && (!isOpaque || s.planes > 1 || s.format != unsignedFormat) {
			return a, nil
		}
		a = takeChannels(a, 0, channels)
		if extra == premultiplied {
			s.divideByAlpha(a, alpha)
		}
		if err := checkAlpha(a.Data, alpha.Data); err != nil {
			return a, err
		}
	}
	return s.asItLooks(a)
}

func (s *tiffStack) opaque() float64 {
	if s.format == floatFormat {
		return 1
	}
	return math.Ldexp(1, s.bits) - 1
}

func (s *tiffStack) divideByAlpha(a, alpha array.Array) {
	for i, value := range a.Data {
		if weight := alpha.Data[i/a.Shape[3]]; weight != 0 && s.format == floatFormat {
			a.Data[i] = value / weight
		} else if weight != 0 {
			a.Data[i] = min(math.Round(value*s.opaque()/weight), s.opaque())
		}
	}
}

// asItLooks applies a palette, makes black 0, and stretches samples of less than a byte.
func (s *tiffStack) asItLooks(a array.Array) (array.Array, error) {
	photometric := s.photometric()
	switch {
	case s.format != unsignedFormat || s.note.byImageJ:
		return a, nil
	case photometric == palettePhoto:
		return s.applyPalettes(a)
	case s.note.byTifffile || s.bits > 16:
		return a, nil
	}
	white := s.opaque()
	if photometric == whiteIsZeroPhoto {
		for i, value := range a.Data {
			a.Data[i] = white - value
		}
	}
	if s.bits < 8 {
		for i, value := range a.Data {
			a.Data[i] = math.Round(value * 0xff / white)
		}
	}
	return a, nil
}

func (s *tiffStack) applyPalettes(indexes array.Array) (array.Array, error) {
	a, isGrey := array.New(len(s.pages), s.height, s.width, 3), true
	for i, page := range s.pages {
		table := page.numbers(colourMapTag)
		entries := len(table) / 3
		if indexes.Shape[3] != 1 || page.bits > 16 || entries < 1<<page.bits {
			return a, errors.New("its palette is damaged")
		}
		shift := 8
		if slices.Max(table) <= 0xff { // as some programs write it, against the standard
			shift = 0
		}
		isGrey = isGrey && slices.Equal(table[:entries], table[entries:2*entries]) && slices.Equal(table[:entries], table[2*entries:])
		for pixel := i * s.height * s.width; pixel < (i+1)*s.height*s.width; pixel++ {
			for c := range 3 {
				a.Data[3*pixel+c] = float64(table[c*entries+int(indexes.Data[pixel])] >> shift)
			}
		}
	}
	if isGrey {
		return takeChannels(a, 0, 1), nil
	}
	return a, nil
}

// samplesComeLast is false where separate planes are slices, or bands, and not the colours of a picture.
func (s *tiffStack) samplesComeLast() bool {
	return s.planes == 1 || !s.note.byTifffile && s.photometric() == rgbPhoto
}

// arrange turns [pages, H, W, channels] upright, and gives it the axes that the file describes.
func (s *tiffStack) arrange(a array.Array) array.Array {
	a = upright(a, 1, s.tag(orientationTag, 0))
	height, width, channels := a.Shape[1], a.Shape[2], a.Shape[3]
	page := newShape(height, width, channels)
	if channels > 1 && !s.samplesComeLast() {
		page = []int{channels, height, width}
		a = gather(a.Data, 0, append([]int{len(s.pages)}, page...), []int{height * width * channels, 1, width * channels, channels})
	}
	switch {
	case s.note.shape != nil && channels == s.samples && height == s.height:
		a.Shape = s.note.shape
	case array.Size(s.note.outer) == len(s.pages):
		a.Shape = append(withoutOnes(s.note.outer), page...)
	default:
		a.Shape = append(withoutOnes([]int{len(s.pages)}), page...)
	}
	return a
}

func withoutOnes(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(n int) bool { return n == 1 })
}

// tiffNote is what the description of the first page says about the array.
type tiffNote struct {
	byTifffile, byImageJ bool
	mayMisnameAlpha      bool  // tifffile calls any fourth slice alpha, in its own files and in OME's
	outer                []int // the axes that run over pages
	shape                []int // all the axes, where they are given
}

var (
	tifffileShape = lazy.Regexp(`^(?:\{.*?"shape": ?\[|shape=\()([\d, ]+)[\])]`)
	imageJCount   = lazy.Regexp(`(?m)^(images|frames|slices|channels)=(\d+)`)
	omeField      = lazy.Regexp(`\b(Size[ZCT]|DimensionOrder)="(\w+)"`)
)

// readNote ignores a description that does not fit the pages, as when an editor has cropped them and kept it.
func (l *tiffLayout) readNote(pages int) tiffNote {
	text := l.text(descriptionTag)
	if match := tifffileShape().FindStringSubmatch(text); match != nil {
		return l.tifffileNote(match[1], pages, strings.Contains(text, `"truncated": true`))
	}
	counts := map[string]int{}
	count := func(name string) int { return min(max(counts[name], 1), maxElements) }
	var note tiffNote
	switch {
	case strings.HasPrefix(text, "ImageJ="):
		for _, match := range imageJCount().FindAllStringSubmatch(text, -1) {
			counts[match[1]], _ = strconv.Atoi(match[2])
		}
		note = tiffNote{byImageJ: true, outer: []int{count("frames"), count("slices"), count("channels")}}
		if checkSize(note.outer...) != nil || array.Size(note.outer) != count("images") {
			note.outer = []int{count("images")}
		}
		if l.compression != uncompressed && pages == 1 { // ImageJ does not compress, so this is one page of its stack
			note.outer = nil
		}
	case strings.Contains(text, "<OME") && strings.Count(text, "DimensionOrder=") == 1:
		order := ""
		for _, match := range omeField().FindAllStringSubmatch(text, -1) {
			counts[match[1]], _ = strconv.Atoi(match[2])
			if match[1] == "DimensionOrder" {
				order = strings.TrimPrefix(match[2], "XY")
			}
		}
		counts["SizeC"] /= l.samples
		note.mayMisnameAlpha = strings.Contains(text, `Creator="tifffile`)
		for _, axis := range slices.Backward([]byte(order)) {
			note.outer = append(note.outer, count("Size"+string(axis)))
		}
		if checkSize(note.outer...) != nil || array.Size(note.outer) != pages { // the others are in other files
			note.outer = nil
		}
	}
	return note
}

func (l *tiffLayout) tifffileNote(sizes string, pages int, isTruncated bool) tiffNote {
	var shape []int
	for _, word := range strings.FieldsFunc(sizes, func(r rune) bool { return r == ',' || r == ' ' }) {
		n, _ := strconv.Atoi(word)
		shape = append(shape, n)
	}
	page := []int{l.height, l.width, l.samples}
	if l.planes > 1 {
		page = []int{l.samples, l.height, l.width}
	}
	page = withoutOnes(page)
	axes := withoutOnes(shape)
	split := len(axes) - len(page)
	if split < 0 || checkSize(shape...) != nil || slices.Contains(shape, 0) || !slices.Equal(axes[split:], page) {
		return tiffNote{}
	}
	note := tiffNote{byTifffile: true, mayMisnameAlpha: true, outer: axes[:split], shape: shape}
	switch described := array.Size(note.outer); {
	case described == pages || isTruncated && pages == 1:
	case pages%described == 0: // arrays that were appended one by one
		note.outer, note.shape = append([]int{pages / described}, note.outer...), append([]int{pages / described}, shape...)
	default:
		note.outer, note.shape = nil, nil
	}
	return note
}
