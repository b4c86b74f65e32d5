package display

import (
	"math"

	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

const (
	boardCell     = 24.0 // the height of a cell, and its least width
	maxBoardCells = 625  // a sudoku of 25 by 25
	maxBoardSide  = 900.0
)

var boardFont = scene.Font{Size: smallFontSize}

// fitsBoard reports whether a grid is small enough to write each label in its cell. Two labels need no writing,
// so they get it only where the grid is tiny or an axis has names.
func (l Labeling) fitsBoard(used []float64) bool {
	rows, columns := float64(l.Values.Shape[0]), float64(l.Values.Shape[1])
	named := l.axis(0).Names != nil || l.axis(1).Names != nil
	if rows*columns > maxBoardCells || len(used) <= 2 && max(rows, columns) > maxTextBoard && !named {
		return false
	}
	return max(rows*boardCell, columns*l.cellWidth(used)) <= maxBoardSide
}

func (l Labeling) cellWidth(used []float64) float64 {
	const padding = 8
	width := boardCell
	for _, value := range used {
		width = max(width, boardFont.Width(l.label(value))+padding)
	}
	return math.Ceil(width)
}

// positionsWidth returns the width of the longest name of a position on an axis.
func (l Labeling) positionsWidth(k int) (width float64) {
	for i := range l.Values.Shape[k] {
		width = max(width, boardFont.Width(l.axis(k).Name(i)))
	}
	return math.Ceil(width)
}

// drawBoard draws a grid with each label written on its colour, and the positions of both axes beside it.
func (l Labeling) drawBoard(used []float64, s scale) *scene.Scene {
	const gap, toBaseline = 5.0, 4.0 // the second is from the middle of a text
	rows, columns := l.Values.Shape[0], l.Values.Shape[1]
	cell := scene.Point{X: l.cellWidth(used), Y: boardCell}
	corner := scene.Point{X: l.positionsWidth(0) + gap, Y: lineHeight}
	upward := l.positionsWidth(1) > cell.X-2
	if upward {
		corner.Y = l.positionsWidth(1) + gap
	}
	board := &scene.Scene{Width: corner.X + float64(columns)*cell.X, Height: corner.Y + float64(rows)*cell.Y}
	for j := range columns {
		name := scene.Text{Text: l.axis(1).Name(j), Font: boardFont, Anchor: scene.Middle,
			At: scene.Point{X: corner.X + (float64(j)+0.5)*cell.X, Y: corner.Y - gap}}
		if upward {
			name.Upward, name.Anchor, name.At.X = true, scene.Start, name.At.X+toBaseline
		}
		board.Add(name)
	}
	masked := framed(int(cell.X)-1, int(cell.Y)-1, hatching)
	for i := range rows {
		top := corner.Y + float64(i)*cell.Y
		baseline := top + cell.Y/2 + toBaseline
		board.Add(scene.Text{At: scene.Point{X: corner.X - gap, Y: baseline}, Text: l.axis(0).Name(i), Font: boardFont, Anchor: scene.End})
		for j := range columns {
			at, site := scene.Point{X: corner.X + float64(j)*cell.X, Y: top}, i*columns+j
			size := scene.Point{X: cell.X - 1, Y: cell.Y - 1}
			if !l.exists(site) {
				board.Add(scene.Bitmap{At: at, Size: size, Image: masked})
				continue
			}
			colour := s.colour(l.Values.Data[site])
			board.Add(scene.Box{At: at, Size: size, Colour: colour}, scene.Text{
				At: scene.Point{X: at.X + size.X/2, Y: baseline}, Text: l.siteText(site), Font: boardFont, Anchor: scene.Middle, Colour: legibleOn(colour),
			})
		}
	}
	return board
}
