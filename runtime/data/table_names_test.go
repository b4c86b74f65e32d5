package data

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quench-mrf/quench/dsl/array"
)

var openMatrix = []int{AnySize, AnySize}

func readText(text string, shape []int) string {
	a, err := decodeTable([]byte(text), shape)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(a.Shape, a.Data)
}

func TestNamesAreDropped(t *testing.T) {
	for name, text := range map[string]string{
		"write.table":               "\"V1\" \"V2\"\n\"1\" 9 2.5\n\"2\" 8 4\n\"3\" 7 6.25\n",
		"write.table, no quotes":    "V1 V2\n1 9 2.5\n2 8 4\n3 7 6.25\n",
		"write.table, no header":    "\"1\" 9 2.5\n\"2\" 8 4\n\"3\" 7 6.25\n",
		"write.table, filtered":     "a,b\n1,9,2.5\n3,8,4\n4,7,6.25\n",
		"write.table, dec":          "\"V1\" \"V2\"\n\"1\" 9 2,5\n\"2\" 8 4\n\"3\" 7 6,25\n",
		"write.table, dimnames":     "\"1\" \"2\"\n\"1\" 9 2.5\n\"2\" 8 4\n\"3\" 7 6.25\n",
		"write.csv, dimnames":       "\"1\",\"2\"\n9,2.5\n8,4\n7,6.25\n",
		"pandas, no index":          "0,1\n9.0,2.5\n8.0,4.0\n7.0,6.25\n",
		"pandas, sorted":            ",0,1\n2,9,2.5\n0,8,4.0\n1,7,6.25\n",
		"pandas, joined":            ",0,1\n0,9,2.5\n1,8,4.0\n0,7,6.25\n",
		"pandas, named index":       "site,0,1\n5,9,2.5\n3,8,4.0\n4,7,6.25\n",
		"pandas, words":             "city,0,1\nRome,9.0,2.5\nOslo,8.0,4.0\nBern,7.0,6.25\n",
		"pandas, saved twice":       ",Unnamed: 0,a,b\n0,0,9,2.5\n1,1,8,4.0\n2,2,7,6.25\n",
		"pandas, two index levels":  ",,a,b\n0,0,9,2.5\n0,1,8,4.0\n1,0,7,6.25\n",
		"pandas, two header levels": ",a,a\n,x,y\nid,,\n0,9,2.5\n1,8,4.0\n2,7,6.25\n",
		"pandas, dates":             "day,a,b\n2020-01-01,9,2.5\n2020-01-02,8,4\n2020-01-03,7,6.25\n",
		"pandas, printed":           "   0     1\n0  9  2.50\n1  8  4.00\n2  7  6.25\n",
		"ImageJ's results":          " ,Area,Mean\n1,9,2.5\n2,8,4\n3,7,6.25\n",
		"years":                     ",2019,2020\nRome,9,2.5\nOslo,8,4\nBern,7,6.25\n",
		"names and decimal commas":  "Stadt;a;b\nRom;9,0;2,5\nOslo;8;4\nBern;7;6,25\n",
		"a title":                   "Costs\n\n9,2.5\n8,4\n7,6.25\n",
	} {
		if got := readText(text, openMatrix); got != "[3 2] [9 2.5 8 4 7 6.25]" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestTheShapeSettlesADoubt(t *testing.T) {
	vector := []int{AnySize}
	for _, c := range []struct {
		text  string
		shape []int
		want  string
	}{
		{"0,1,2\n5,7,9\n", openMatrix, `1: the row "0, 1, 2" may be a header`},
		{"0,1,2\n5,7,9\n", []int{2, AnySize}, "[2 3] [0 1 2 5 7 9]"},
		{"0,1,2\n5,7,9\n", []int{1, AnySize}, "[1 3] [5 7 9]"},
		{"0.0,1,2\n5,7,9\n", openMatrix, "[2 3] [0 1 2 5 7 9]"},
		{"a,b,c\n0,1,2\n5,7,9\n", openMatrix, "[2 3] [0 1 2 5 7 9]"},
		{"0,1\n0,1\n1,2\n", openMatrix, "may be a header"},
		{"0\n0.5\n1.5\n", vector, "may be a header"},
		{"0\n0.5\n1.0\n", vector, "[2] [0.5 1]"},
		{"city,2019,2020\nRome,1,2\nOslo,3,4\n", nil, "may be a header"},
		{"id,a\n7,1\n3,2\n", openMatrix, `1: the column "id" may number the rows`},
		{"#,a\n1,5\n2,6\n", openMatrix, `1: the column "#" may number the rows`},
		{"id,a\n7,1\n3,2\n", []int{AnySize, 2}, "[2 2] [7 1 3 2]"},
		{"id,a\n7,1\n3,2\n", vector, "[2] [1 2]"},
		{"site,a\n0,0.5\n1,0.5\n2,0.5\n", openMatrix, `the column "site" may number the rows`},
		{"a b\n1 9 2\n3 8 4\n", openMatrix, "it may be a title, or a header above row names"},
		{"a b\n1 9 2\n3 8 4\n", []int{AnySize, 2}, "[2 2] [9 2 8 4]"},
		{"w\n1,5\n2,5\n", openMatrix, `2: "1,5" may be one number with a decimal comma, or two`},
		{"w\n1,5\n2,5\n", vector, "[2] [1.5 2.5]"},
		{"w\n1,5\n3\n", nil, "[2] [1.5 3]"},
		{"1,05\n2,50\n", nil, "[2] [1.05 2.5]"},
		{"1.234;2\n3.500;4\n", nil, `1: the point of "1.234"`},
		{"3.500\t2\n4\t1\n", nil, `1: the point of "3.500"`},
		{"1.234;0.5\n", nil, "[2] [1.234 0.5]"},
		{"a,1,5\nb,3,4\nTotal,4,9\n", nil, `3: the row "Total" adds up the others`},
		{"a,b,c\n1,5,\n3,4,\n", nil, `1: the column "c" has no values`},
		{"a,b,c\n,1,5\n,3,4\n", nil, `1: the column "a" has no values`},
		{"a,b,remarks\n1,5,\n3,4,\n", []int{AnySize, 2}, "[2 2] [1 5 3 4]"},
		{"# Created by Octave\n# name: r\n# type: double_range\n1 5 1\n", nil, "Octave's own text"},
		// What starts with 0, 1 because it is data.
		{"0,1\n1,2\n2,0\n", openMatrix, "[3 2]"},
		{"source,target\n0,1\n1,2\n2,0\n", openMatrix, "[3 2]"},
		{"0,1,2\n0,2,0.5\n1,2,1\n", openMatrix, "[3 3]"},
		{"0,1,2,3\n1,0,1,2\n2,1,0,1\n3,2,1,0\n", openMatrix, "[4 4]"},
		{"0,1,2,3\n4,5,6,7\n", openMatrix, "[2 4]"},
		{"0,1\n1,0\n0,1\n", openMatrix, "[3 2]"},
		{"1,2,3\n0.5,0.25,1.5\n", openMatrix, "[2 3]"},
		{"0\n1\n1\n", vector, "[3]"},
	} {
		if got := readText(c.text, c.shape); !strings.Contains(got, c.want) {
			t.Errorf("%q for %v: got %s, want %s", c.text, c.shape, got, c.want)
		}
	}
}

func TestAWrittenRowIsNotTakenForAHeader(t *testing.T) {
	want, path := array.Array{Shape: []int{2, 3}, Data: []float64{0, 1, 2, 0.5, 1.5, 2.5}}, filepath.Join(t.TempDir(), "a.csv")
	err := Write(path, want)
	if got, _, _ := Read(path); err != nil || !cmp.Equal(want, got) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSetsLoseTheirRowNames(t *testing.T) {
	for _, text := range []string{",0,1\n0,4,5\n1,6,\n", "\"\",\"V1\",\"V2\"\n\"1\",4,5\n\"2\",6\n", "\"1\" 4 5\n\"2\" 6\n"} {
		if sets, err := decodeTableSets([]byte(text)); fmt.Sprint(sets) != "[[4 5] [6]]" {
			t.Errorf("%q: got %v, %v", text, sets, err)
		}
	}
}

func TestTheShortWayAgreesWithTheGeneralOne(t *testing.T) {
	random, short := rand.New(rand.NewPCG(1, 2)), 0
	pick := func(items ...string) string { return items[random.IntN(len(items))] }
	for range 300 {
		separator, end, spelling, width := pick(",", ", ", ";", "\t", " ", "  "), pick("\n", "\r\n"), pick("%.0f", "%.3f", "%g", "%e"), 1+random.IntN(3)
		var cells []string
		for range 150 * width {
			cells = append(cells, fmt.Sprintf(spelling, 100*random.NormFloat64()))
		}
		if random.IntN(2) == 0 {
			cells[random.IntN(len(cells))] = pick("", "NA", "1.500", "1,5", "50%", "inf", "7 8", "x", `"3"`, "# note", "4\n", "TRUE")
		}
		text := pick("", strings.Join([]string{"a", "b", "c"}[:width], separator)+end)
		for row := range slices.Chunk(cells, width) {
			text += strings.Join(row, separator) + end
		}
		if got, isPlain := decodePlainTable([]byte(text), expect(nil)); isPlain {
			short++
			if want, err := decodeAnyTable([]byte(text), expect(nil)); err != nil || !cmp.Equal(want, got) {
				t.Fatalf("%q: %v, %s", text, err, cmp.Diff(want, got))
			}
		}
	}
	if short < 100 {
		t.Errorf("only %d tables took the short way", short)
	}
}
