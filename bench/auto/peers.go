package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quench-mrf/quench/solvers/format"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// peer is one program with one choice of method.
type peer struct {
	name, program string
	takes         func(m *mrf.Model) bool
	run           func(path string, m *mrf.Model, scratch string) (curve, error)
}

func peers() []peer {
	return []peer{toulbar2("toulbar2"), toulbar2("toulbar2 vns", "-vns", "-O=-3"), mqlib("BURER2002"), mqlib("PALUBECKIS2004bMST2")}
}

func toulbar2(name string, flags ...string) peer {
	const mostLabels = 120 // above that are the clustering models, whose tables it would have to spell out
	return peer{
		name: name, program: "toulbar2",
		takes: func(m *mrf.Model) bool { return m.MaxLabels() <= mostLabels },
		run: func(path string, m *mrf.Model, scratch string) (curve, error) {
			input, err := toulbar2Input(path, m, scratch)
			if err != nil {
				return curve{}, err
			}
			defer os.Remove(input)
			return runToulbar2(m, scratch, append([]string{input, "-s"}, flags...))
		},
	}
}

// toulbar2Input puts the model in the scratch folder, where no evidence file lies beside it, converting it if need be.
func toulbar2Input(path string, m *mrf.Model, scratch string) (string, error) {
	switch filepath.Ext(strings.TrimSuffix(path, ".gz")) {
	case ".mc", ".max", ".h5":
		input := filepath.Join(scratch, "model.LG")
		return input, format.Write(input, m)
	}
	absolute, err := filepath.Abs(path)
	input := filepath.Join(scratch, filepath.Base(path))
	return input, errors.Join(err, os.Symlink(absolute, input))
}

func runToulbar2(m *mrf.Model, dir string, args []string) (c curve, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), *budget)
	defer cancel()
	command := exec.CommandContext(ctx, "toulbar2", args...)
	command.Dir = dir
	output, err := command.StdoutPipe()
	began := time.Now()
	if err != nil || command.Start() != nil {
		return c, errors.New("it does not start")
	}
	// Labelings are scored afterwards, so that reading never holds the peer up.
	var times []float64
	var labelings []string
	scanner := bufio.NewScanner(output)
	scanner.Buffer(nil, 1<<26)
	for announced := false; scanner.Scan(); {
		line := scanner.Text()
		if announced {
			times, labelings = append(times, time.Since(began).Seconds()), append(labelings, line)
		}
		if announced = strings.HasPrefix(line, "New solution"); strings.HasPrefix(line, "Optimum") {
			c.Proved = time.Since(began).Seconds()
		}
	}
	_ = command.Wait() // it is killed at the limit
	for i, line := range labelings {
		if labels := parseLabels(line); m.CheckLabels(labels) == nil {
			c.add(times[i], m.Energy(labels))
		}
	}
	return c, nil
}

func parseLabels(line string) []int32 {
	var labels []int32
	for word := range strings.FieldsSeq(line) {
		label, err := strconv.Atoi(word)
		if err != nil {
			return nil
		}
		labels = append(labels, int32(label))
	}
	return labels
}

func mqlib(heuristic string) peer {
	return peer{
		name: "MQLib " + strings.TrimPrefix(heuristic, "PALUBECKIS2004b"), program: "MQLib",
		takes: func(m *mrf.Model) bool {
			return m.IsBinary() && !slices.Contains(m.LabelCounts(), 1) && m.NumCliques() == 0 && m.NumVariables() > 20
		},
		run: func(_ string, m *mrf.Model, scratch string) (curve, error) {
			input := filepath.Join(scratch, "model.txt")
			if err := os.WriteFile(input, maxCut(m), 0o644); err != nil {
				return curve{}, err
			}
			began := time.Now()
			output, err := exec.Command("MQLib", "-fM", input, "-h", heuristic, "-r", fmt.Sprint(budget.Seconds()), "-s", "1", "-ps", "-nv").Output()
			if err != nil {
				return curve{}, err
			}
			return parseMQLib(m, output, time.Since(began).Seconds())
		},
	}
}

// maxCut writes a graph whose cut is a constant minus the energy. Where there are fields, a last node stands for label 0.
func maxCut(m *mrf.Model) []byte {
	n, edges := int32(m.NumVariables()), m.Edges()
	weights := map[[2]int32]float64{}
	var order [][2]int32
	add := func(u, v int32, cost float64) {
		pair := [2]int32{min(u, v), max(u, v)}
		if _, known := weights[pair]; !known {
			order = append(order, pair)
		}
		weights[pair] -= cost
	}
	for e := range int32(edges.Len()) {
		a, b := capped(m.EdgeCost(e, 0, 0)), capped(m.EdgeCost(e, 0, 1))
		c, d := capped(m.EdgeCost(e, 1, 0)), capped(m.EdgeCost(e, 1, 1))
		add(edges.U[e], edges.V[e], (b+c-a-d)/2)
		add(edges.U[e], n, (c+d-a-b)/2)
		add(edges.V[e], n, (b+d-a-c)/2)
	}
	for v := range n {
		add(v, n, capped(m.Unary(v)[1])-capped(m.Unary(v)[0]))
	}
	order = slices.DeleteFunc(order, func(pair [2]int32) bool { return weights[pair] == 0 })
	if slices.ContainsFunc(order, func(pair [2]int32) bool { return pair[1] == n }) {
		n++
	}
	text := fmt.Appendf(nil, "%d %d\n", n, len(order))
	for _, pair := range order {
		text = fmt.Appendf(text, "%d %d %v\n", pair[0]+1, pair[1]+1, weights[pair])
	}
	return text
}

// capped makes a forbidden cost finite: above any finite one of a UAI file, whose entries are float64.
func capped(cost float64) float64 {
	if math.IsInf(cost, 1) {
		return 750
	}
	return cost
}

// parseMQLib anchors the history of cuts to the recomputed energy of the last labeling.
func parseMQLib(m *mrf.Model, output []byte, wall float64) (c curve, err error) {
	head, solution, _ := bytes.Cut(output, []byte("Solution:"))
	summary := regexp.MustCompile(`,([^,]+),([^,]+),\[(.*)\]`).FindSubmatch(head)
	sides, n := parseLabels(string(solution)), m.NumVariables()
	if summary == nil || len(sides) < n {
		return c, errors.New("its output has no solution")
	}
	labels := make([]int32, n)
	for v := range labels {
		if sides[v] != sides[len(sides)-1] {
			labels[v] = 1
		}
	}
	number := func(text string) float64 {
		x, failure := strconv.ParseFloat(text, 64)
		err = errors.Join(err, failure)
		return x
	}
	constant, loading := m.Energy(labels)+number(string(summary[1])), math.Max(0, wall-number(string(summary[2])))
	for event := range strings.SplitSeq(string(summary[3]), ";") {
		cut, seconds, _ := strings.Cut(event, ":")
		c.add(loading+number(seconds), constant-number(cut))
	}
	return c, err
}
