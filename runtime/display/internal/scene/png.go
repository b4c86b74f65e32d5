package scene

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/png"
)

// EncodePNG returns a picture, which must not be empty, as a file with 8 bits a channel.
func EncodePNG(img image.Image) []byte {
	var file bytes.Buffer
	const quick = 200_000 // pixels that compress well in a few milliseconds
	var encoder png.Encoder
	if img.Bounds().Dx()*img.Bounds().Dy() > quick {
		encoder.CompressionLevel = png.BestSpeed
	}
	pixels := NRGBA(img)
	if indexed := paletted(pixels); indexed != nil {
		_ = encoder.Encode(&file, indexed) // a Buffer does not fail
	} else {
		_ = encoder.Encode(&file, pixels)
	}
	return file.Bytes()
}

// NRGBA returns a picture in that form, which may share its pixels.
func NRGBA(img image.Image) *image.NRGBA {
	switch v := img.(type) {
	case *image.NRGBA:
		return v
	case *image.RGBA:
		if v.Opaque() {
			return (*image.NRGBA)(v)
		}
	}
	out := image.NewNRGBA(img.Bounds())
	draw.Draw(out, out.Rect, img, out.Rect.Min, draw.Src)
	return out
}

// paletted indexes a picture that has few colours, as a labeling does: it then encodes several times faster and smaller.
// It returns nil for any other.
func paletted(img *image.NRGBA) *image.Paletted {
	const most = 256
	out := image.NewPaletted(img.Rect, nil)
	indexes := map[uint32]uint8{}
	var last uint32
	var index uint8
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			pixel := img.Pix[y*img.Stride+4*x:][:4]
			key := binary.LittleEndian.Uint32(pixel)
			if key != last || len(indexes) == 0 {
				if _, known := indexes[key]; !known {
					if len(indexes) == most {
						return nil
					}
					indexes[key] = uint8(len(indexes))
					out.Palette = append(out.Palette, color.NRGBA{pixel[0], pixel[1], pixel[2], pixel[3]})
				}
				last, index = key, indexes[key]
			}
			out.Pix[y*out.Stride+x] = index
		}
	}
	return out
}
