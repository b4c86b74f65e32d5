package scene

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"maps"
	"slices"
)

// EncodeJPEG returns an opaque picture as a small file that is nearly exact.
func EncodeJPEG(img image.Image, quality int) []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, (*image.RGBA)(NRGBA(img)), &jpeg.Options{Quality: quality}) // a Buffer does not fail
	return file.Bytes()
}

// EncodeDrawing returns a picture of flat colours as a small PNG. Its 256 commonest colours are exact, and the others,
// which lie on the edges of lines and letters, become the nearest of those.
func EncodeDrawing(img *image.RGBA) []byte {
	const most = 256
	counts := map[uint32]int{}
	eachRun(img, func(key uint32, _, length int) { counts[key] += length })
	commonest := slices.SortedFunc(maps.Keys(counts), func(a, b uint32) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	out := image.NewPaletted(img.Rect, nil)
	indexes := make(map[uint32]uint8, len(commonest))
	for i, key := range commonest {
		if i < most {
			indexes[key], out.Palette = uint8(i), append(out.Palette, color.RGBA{uint8(key), uint8(key >> 8), uint8(key >> 16), 255})
		} else {
			indexes[key] = nearest(key, commonest[:most])
		}
	}
	eachRun(img, func(key uint32, first, length int) {
		index := indexes[key]
		for i := range length {
			out.Pix[first+i] = index
		}
	})
	var file bytes.Buffer
	_ = png.Encode(&file, out) // a Buffer does not fail
	return file.Bytes()
}

// eachRun visits the runs of equal pixels in a picture whose rows follow each other without gaps.
func eachRun(img *image.RGBA, visit func(key uint32, first, length int)) {
	pixels := len(img.Pix) / 4
	for first := 0; first < pixels; {
		key, end := binary.LittleEndian.Uint32(img.Pix[4*first:]), first+1
		for end < pixels && binary.LittleEndian.Uint32(img.Pix[4*end:]) == key {
			end++
		}
		visit(key, first, end-first)
		first = end
	}
}

func nearest(key uint32, palette []uint32) (index uint8) {
	least := 1 << 30
	for i, other := range palette {
		squared := 0
		for shift := 0; shift < 24; shift += 8 {
			apart := int(uint8(key>>shift)) - int(uint8(other>>shift))
			squared += apart * apart
		}
		if squared < least {
			least, index = squared, uint8(i)
		}
	}
	return index
}
