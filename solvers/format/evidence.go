package format

import (
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/atomicfile"
	"github.com/quench-mrf/quench/internal/textfile"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// The two files that go with a UAI model: evidence, and a solution. Both number variables and labels from 0.

// Evidence gives the observed label of some variables.
type Evidence map[int32]int32

// ReadEvidence reads an evidence file for a model.
func ReadEvidence(m *mrf.Model, path string) (Evidence, error) {
	content, err := textfile.Bytes(path)
	if err != nil {
		return nil, err
	}
	s := newScanner(path, content)
	observed := readEvidence(s, m.LabelCounts())
	if s.err != nil {
		return nil, s.err
	}
	return observed, nil
}

// EvidenceBeside returns the file with observations for a model that lies beside the model's file, or "".
// toulbar2 applies such a file unasked.
func EvidenceBeside(m *mrf.Model, path string) string {
	name := textfile.UnpackedName(path)
	for _, stem := range slices.Compact([]string{path, name, strings.TrimSuffix(name, filepath.Ext(name))}) {
		if observed, _ := ReadEvidence(m, stem+".evid"); len(observed) > 0 {
			return stem + ".evid"
		}
	}
	return ""
}

// Observe returns the model with every label forbidden that the evidence rules out.
// Variables keep their numbers, and a labeling that agrees with the evidence keeps its energy.
func Observe(m *mrf.Model, observed Evidence) (*mrf.Model, error) {
	if len(observed) == 0 {
		return m, nil
	}
	b := m.Rebuild()
	for v, seen := range observed {
		costs := b.Unary(v)
		for label := range costs {
			if int32(label) != seen {
				costs[label] = math.Inf(1)
			}
		}
	}
	return b.Build()
}

// readEvidence reads a count and pairs of a variable and its label. The older layout puts a count of samples first,
// which makes the number of words even.
func readEvidence(s *scanner, counts []int32) Evidence {
	words := countWords(s.text)
	if words == 0 {
		return nil
	}
	n := s.count("observed variables", 0)
	if n == 0 {
		return nil
	}
	if n == 1 && words%2 == 0 {
		n = s.count("observed variables", 0)
		words--
	}
	if words != 1+2*n {
		s.fail("%d observed variables need %d numbers, but %d follow; a file of several samples must be split", n, 2*n, words-1)
	}
	observed := Evidence{}
	s.each("observation", n, func(int) {
		v := int32(s.integer("a variable", 0, len(counts)-1))
		if s.err != nil {
			return
		}
		label := int32(s.integer("a label", 0, int(counts[v])-1))
		if earlier, ok := observed[v]; ok && earlier != label {
			s.fail("variable %d is observed as both %d and %d", v, earlier, label)
		}
		observed[v] = label
	})
	return observed
}

// ReadSolution reads a labeling of m: the last one in a UAI result file (MPE or MAP), or a bare list of labels.
func ReadSolution(m *mrf.Model, path string) ([]int32, error) {
	content, err := textfile.Bytes(path)
	if err != nil {
		return nil, err
	}
	s := newScanner(path, content)
	labels := readSolution(s, m.LabelCounts())
	if s.err != nil {
		return nil, s.err
	}
	return labels, nil
}

func readSolution(s *scanner, counts []int32) []int32 {
	body := 0
	for s.more() {
		word := s.word("")
		if len(word) >= 3 && slices.Contains([]string{"MPE", "MAP", "-BEGIN-"}, strings.ToUpper(string(word))) {
			body = s.at
		}
	}
	s.at, s.start = body, body
	// The labels may follow their count, which in the older layout follows a count of one sample.
	n, words := len(counts), countWords(s.text[body:])
	if body > 0 && words == n+2 {
		s.integer("a number of samples", 1, 1)
		words--
	}
	if body > 0 || words == n+1 {
		if given := s.integer("the number of variables", 0, math.MaxInt32); given != n {
			s.fail("this is a labeling of %d variables, but the model has %d", given, n)
		}
		words--
	}
	if words != n {
		s.fail("the file has %d labels, but the model has %d variables", words, n)
	}
	labels := make([]int32, n)
	s.each("label", n, func(v int) { labels[v] = int32(s.integer("a label", 0, int(counts[v])-1)) })
	return labels
}

// IsSolution reports whether a path names a solution file.
func IsSolution(path string) bool {
	return slices.Contains([]string{".sol", ".best", ".mpe", ".map"}, strings.ToLower(filepath.Ext(path)))
}

// WriteSolution writes a labeling atomically: as a UAI result file if the path ends in .MPE or .MAP, and otherwise as the
// bare list that toulbar2 reads.
func WriteSolution(path string, labels []int32) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		out := newPrinter(w)
		if task := strings.ToUpper(filepath.Ext(path)); task == ".MPE" || task == ".MAP" {
			out.text(task[1:]).line().integers(len(labels))
		}
		return out.list(labels).line().flush()
	})
}
