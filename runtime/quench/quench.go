// Package quench is the Go API that notebook cells, the command line and Go programs share.
//
//	model, err := quench.Load("segment.mrf")
//	result, err := model.Solve(quench.Args{"prob": prob, "image": "cat.png"}, "hybrid")
//	quench.Show(result.Var("x"))
//
// A Model is an energy with params. Bind gives it data, which makes an Instance. Solving either gives a Result.
package quench

import (
	"sync"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/record"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Array is a dense array of float64 with any number of axes, in row-major order.
type Array = array.Array

// MRF is a compiled model as solvers see it. Its labels are positions, counted from 0.
type MRF = mrf.Model

// release is set by the linker in a release build.
var release = "0.2.0"

var running = sync.OnceValue(func() record.Build { return record.Running(release) })

// Version returns the release, and after a + the commit where the build recorded one.
func Version() string { return running().Version }

// Load reads a model: a .mrf file, or a file in another model format.
// Where a .mrf file has a solve statement, its arguments and solver become the model's defaults.
func Load(path string) (*Model, error) { return new(Host).Load(path) }

// Compile reads a model from text in the modelling language.
func Compile(source string) (*Model, error) { return new(Host).Compile(source) }

// Read loads an array from an image, or a .npy, .npz, .mat, .nii, .csv, .tsv or .json file.
func Read(path string) (Array, error) { return new(Host).Read(path) }

// Write saves an array as .npy, .npz, .png, .tif, .nii, .nii.gz, .csv, .tsv or .json, replacing the file atomically.
func Write(path string, a Array) error { return new(Host).Write(path, a) }

// Show displays each value: results, models, arrays, images, plots, tables or Markdown. Outside a notebook it prints their text.
func Show(values ...any) { new(Host).Show(values...) }

// Clear removes what the cell has shown so far, for an animation. Outside a notebook it does nothing.
func Clear() { new(Host).Clear() }

// NewBuilder starts a model without the language: one variable x of this shape, each site with this many labels.
func NewBuilder(labels int, shape ...int) *Builder { return new(Host).NewBuilder(labels, shape...) }

// FromMRF wraps a model that package mrf built, as one flat variable x.
func FromMRF(name string, m *MRF) *Model { return new(Host).FromMRF(name, m) }

// LoadResult reads a result that Result.Save or `quench solve --json` stored.
func LoadResult(path string) (*Result, error) { return new(Host).LoadResult(path) }

// Replay repeats a stored result exactly, or says which input has changed. Args supplies data that came from no file.
// Of a result from another build, it rescores the labeling, or else checks the energy against a new run's bound.
// Result.Replayed says which it did.
func Replay(path string, args Args, options ...Option) (*Result, error) {
	return new(Host).Replay(path, args, options...)
}

// Must returns a call's value, or panics with its error, which in a notebook fails the cell: Must(Read("cat.png")).
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
