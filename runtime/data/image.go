package data

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"slices"

	"golang.org/x/image/bmp"

	"github.com/quench-mrf/quench/dsl/array"
)

// maxPixels is checked before an image is decoded, since a small file may announce any size.
const maxPixels = 1 << 28

// imageCodec is a format of images.
type imageCodec struct {
	name   string
	magic  []string
	decode func(content []byte, part Part) (a array.Array, single bool, err error) // not single: a stack of images
}

var imageCodecs = []imageCodec{
	{"PNG", []string{"\x89PNG"}, onePage(decodePNG)},
	{"JPEG", []string{"\xff\xd8\xff"}, onePage(decodeJPEG)},
	{"TIFF", []string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, decodeTIFF},
	{"GIF", []string{"GIF87a", "GIF89a"}, onePage(decodeGIF)},
	{"BMP", []string{"BM"}, onePage(decodeBMP)},
	{"Netpbm", []string{"P2", "P3", "P5", "P6"}, onePage(decodeNetpbm)},
	{"PBM", []string{"P1", "P4"}, onePage(decodePBM)},
	{"PFM", []string{"Pf", "PF"}, onePage(decodePFM)},
}

func onePage(decode func([]byte, Part) (array.Array, error)) func([]byte, Part) (array.Array, bool, error) {
	return func(content []byte, part Part) (array.Array, bool, error) {
		a, err := decode(content, part)
		return a, true, err
	}
}

func imageFormat(content []byte) *imageCodec {
	for i, codec := range imageCodecs {
		if slices.ContainsFunc(codec.magic, func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) }) {
			return &imageCodecs[i]
		}
	}
	return nil
}

// decodeImage also says whether the result is one image, and not a stack of them.
func decodeImage(content []byte, part Part) (a array.Array, single bool, err error) {
	codec := imageFormat(content)
	a, single, err = codec.decode(content, part)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errors.New("it is cut short")
	}
	if err != nil {
		return a, false, fmt.Errorf("cannot read the %s image: %w", codec.name, err)
	}
	return a, single, nil
}

func checkPixels(width, height int) error {
	if float64(width)*float64(height) > maxPixels || max(width, height) > maxPixels {
		return fmt.Errorf("its %d × %d pixels are over the limit of %d", width, height, maxPixels)
	}
	return nil
}

func decodeWith(content []byte, config func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error)) (image.Image, error) {
	size, err := config(bytes.NewReader(content))
	if err == nil {
		err = checkPixels(size.Width, size.Height)
	}
	if err != nil {
		return nil, err
	}
	return decode(bytes.NewReader(content))
}

func partOf(img image.Image, part Part) (array.Array, error) {
	switch part {
	case Alpha:
		return alphas(img), nil
	case Indexes:
		return indexes(img)
	}
	return FromImage(img)
}

func decodeBMP(content []byte, part Part) (array.Array, error) {
	img, err := decodeWith(content, bmp.DecodeConfig, bmp.Decode)
	if err != nil {
		return array.Array{}, err
	}
	return partOf(img, part)
}

var errAnimated = errors.New("it has several frames: save a stack as TIFF")

func decodeGIF(content []byte, part Part) (array.Array, error) {
	img, err := decodeWith(content, gif.DecodeConfig, func(r io.Reader) (image.Image, error) {
		frames, err := gif.DecodeAll(r)
		switch {
		case err != nil:
			return nil, err
		case len(frames.Image) > 1:
			return nil, errAnimated
		case frames.Image[0].Rect != image.Rect(0, 0, frames.Config.Width, frames.Config.Height):
			return nil, errors.New("its frame does not fill it: save it as PNG")
		}
		return frames.Image[0], nil
	})
	if err != nil {
		return array.Array{}, err
	}
	return partOf(img, part)
}

func decodeJPEG(content []byte, part Part) (array.Array, error) {
	img, err := decodeWith(content, jpeg.DecodeConfig, jpeg.Decode)
	if err != nil {
		return array.Array{}, err
	}
	a, err := partOf(img, part)
	if err != nil {
		return a, err
	}
	return upright(a, 0, exifOrientation(jpegExif(content))), nil
}

func decodePNG(content []byte, part Part) (array.Array, error) {
	const depthAt, colourTypeAt, hasColour = 24, 25, 2
	img, err := decodeWith(content, png.DecodeConfig, png.Decode)
	if err != nil {
		return array.Array{}, err
	}
	if animation := findPNGChunk(content, "acTL"); len(animation) >= 4 && binary.BigEndian.Uint32(animation) > 1 {
		return array.Array{}, errAnimated
	}
	var a array.Array
	isGrey := content[colourTypeAt]&hasColour == 0
	if isGrey && part == Indexes {
		a = colours(img)
	} else if a, err = partOf(img, part); err != nil {
		return a, err
	}
	if isGrey && len(a.Shape) == 3 { // the decoder turns grey with alpha into colour
		a = array.Array{Shape: a.Shape[:2], Data: takeChannels(a, 0, 1).Data}
	}
	if depth := content[depthAt]; isGrey && part == Indexes && depth < 8 { // and stretches few bits to 8
		for i := range a.Data {
			a.Data[i] /= float64(0xff / (int(1)<<depth - 1))
		}
	}
	return upright(a, 0, exifOrientation(findPNGChunk(content, "eXIf"))), nil
}

// encodePNG keeps every value, in 8 bits if they suffice and otherwise in 16.
func encodePNG(w io.Writer, a array.Array) error {
	if i := slices.IndexFunc(a.Data, func(x float64) bool { return !isIndex(x) || x > 0xffff }); i >= 0 {
		return fmt.Errorf("a PNG image holds whole numbers in 0..65535, not %v: use .npy, .csv or .json", a.Data[i])
	}
	bounds, grey, wide := image.Rect(0, 0, a.Shape[1], a.Shape[0]), len(a.Shape) == 2, slices.Max(a.Data) > 0xff
	var pix []byte
	put := func(sample uint16) {
		if wide {
			pix = append(pix, byte(sample>>8))
		}
		pix = append(pix, byte(sample))
	}
	for i, x := range a.Data {
		if put(uint16(x)); !grey && i%3 == 2 {
			put(0xffff)
		}
	}
	switch stride := len(pix) / a.Shape[0]; {
	case grey && wide:
		return png.Encode(w, &image.Gray16{Pix: pix, Stride: stride, Rect: bounds})
	case grey:
		return png.Encode(w, &image.Gray{Pix: pix, Stride: stride, Rect: bounds})
	case wide:
		return png.Encode(w, &image.NRGBA64{Pix: pix, Stride: stride, Rect: bounds})
	default:
		return png.Encode(w, &image.NRGBA{Pix: pix, Stride: stride, Rect: bounds})
	}
}
