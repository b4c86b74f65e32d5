package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/internal/lazy"
)

// HDF5 files, read through the HDF Group's h5dump: one run lists the datasets, and another writes them out end to end.

type dataset struct {
	path   string
	kind   string // U, I or F; empty if it holds no numbers
	width  int    // bytes
	length float64
}

// readDatasets returns the numbers in each dataset of an HDF5 file that choose picks from the paths of all.
func readDatasets(content []byte, choose func(paths []string) ([]string, error)) (map[string][]float64, error) {
	if !bytes.Contains(content[:min(len(content), 1<<16)], []byte("\x89HDF\r\n\x1a\n")) {
		return nil, errors.New("this is not an HDF5 file")
	}
	dir, err := os.MkdirTemp("", "quench-hdf5-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	in, out := filepath.Join(dir, "model.h5"), filepath.Join(dir, "numbers")
	if err := os.WriteFile(in, content, 0o600); err != nil {
		return nil, err
	}
	listing, err := h5dump("--header", in)
	if err != nil {
		return nil, err
	}
	all := parseListing(listing)
	var paths []string
	for _, d := range all {
		paths = append(paths, d.path)
	}
	if paths, err = choose(paths); err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(all, func(d dataset) bool { return d.length == 0 || !slices.Contains(paths, d.path) })
	args, size := []string{"--no-compact-subset", "--binary=LE", "--output=" + out}, 0.0
	for _, d := range chosen {
		if d.kind == "" {
			return nil, fmt.Errorf("the dataset %s does not hold numbers", d.path)
		}
		args, size = append(args, "--dataset="+d.path), size+d.length*float64(d.width)
	}
	const bestCompression = 1032
	if size == 0 || size > bestCompression*float64(len(content)) {
		return nil, fmt.Errorf("the datasets announce %.0f bytes in a file of %d", size, len(content))
	}
	if _, err := h5dump(append(args, in)...); err != nil {
		return nil, err
	}
	raw, err := os.ReadFile(out)
	if err != nil || float64(len(raw)) != size {
		return nil, errors.Join(fmt.Errorf("h5dump wrote %d bytes, and not %.0f", len(raw), size), err)
	}
	numbers := map[string][]float64{}
	for _, d := range chosen {
		numbers[d.path], raw = d.decode(raw), raw[int(d.length)*d.width:]
	}
	return numbers, nil
}

func h5dump(args ...string) (string, error) {
	output, err := exec.Command("h5dump", args...).Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("reading HDF5 needs the program h5dump on the PATH: install hdf5-tools (apt) or hdf5 (Homebrew, conda)")
	}
	if _, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("the HDF5 file is damaged or cut short: h5dump ended with %w", err)
	}
	return string(output), err
}

var (
	listedBlock = lazy.Regexp(`^(\w+) "(.*)" \{$`)
	listedType  = lazy.Regexp(`^DATATYPE +H5T_(?:STD_([UI])(8|16|32|64)|IEEE_(F)(32|64))[LB]E$`)
	listedSpace = lazy.Regexp(`^DATASPACE +SIMPLE \{ \(([\d, ]+)\)`)
)

// parseListing follows the nesting of blocks by their indentation, three spaces a level.
func parseListing(listing string) (datasets []dataset) {
	var groups []string
	datasetDepth := -1
	for line := range strings.Lines(listing) {
		depth := (len(line) - len(strings.TrimLeft(line, " "))) / 3
		line = strings.TrimSpace(line)
		if depth <= datasetDepth {
			datasetDepth = -1
		}
		if datasetDepth >= 0 {
			if depth == datasetDepth+1 { // deeper lines describe attributes
				datasets[len(datasets)-1].describe(line)
			}
			continue
		}
		block := listedBlock().FindStringSubmatch(line)
		if block == nil || depth < 1 || depth-1 > len(groups) {
			continue
		}
		groups = append(groups[:depth-1], block[2])
		if block[1] == "DATASET" {
			datasets, datasetDepth = append(datasets, dataset{path: "/" + strings.Join(groups, "/")}), depth
		}
	}
	return datasets
}

func (d *dataset) describe(line string) {
	if match := listedType().FindStringSubmatch(line); match != nil {
		bits, _ := strconv.Atoi(match[2] + match[4])
		d.kind, d.width = match[1]+match[3], bits/8
	} else if match := listedSpace().FindStringSubmatch(line); match != nil {
		d.length = 1
		for axis := range strings.SplitSeq(match[1], ",") {
			n, _ := strconv.ParseFloat(strings.TrimSpace(axis), 64)
			d.length *= n
		}
	}
}

func (d *dataset) decode(raw []byte) []float64 {
	numbers := make([]float64, int(d.length))
	for i := range numbers {
		var word [8]byte
		copy(word[:], raw[i*d.width:(i+1)*d.width])
		switch bits, unused := binary.LittleEndian.Uint64(word[:]), 64-8*d.width; {
		case d.kind == "U":
			numbers[i] = float64(bits)
		case d.kind == "I":
			numbers[i] = float64(int64(bits<<unused) >> unused)
		case d.width == 4:
			numbers[i] = float64(math.Float32frombits(uint32(bits)))
		default:
			numbers[i] = math.Float64frombits(bits)
		}
	}
	return numbers
}
