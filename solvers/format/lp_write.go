package format

// A model as a mixed-integer program in CPLEX's LP format, which HiGHS, SCIP, Gurobi and CBC read.
//
// Variable v is the binary column xv if it has two labels, and otherwise a column xv_l for each label, of which one is 1.
// Constraints become rows. Every other factor gets helper columns (lp_factors.go), whose least cost for a labeling is the factor's.

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// maxColumns bounds a program that we write, at some gigabytes.
const maxColumns = 1 << 25

type lpWriter struct {
	model    *mrf.Model
	first    []int32 // the first column of each variable, and then the first helper
	owner    []int32 // the variable of each column that is no helper
	costs    []float64
	constant mrf.Sum
	integral []int32 // the helpers that are binary
	free     []int32 // the helpers that may be negative

	// The row that is being made.
	amounts []float64
	used    []int32
	shift   mrf.Sum

	rows *printer
	made int
}

func writeLP(out io.Writer, m *mrf.Model) error {
	system := linear.Of(m)
	var rows bytes.Buffer
	w := &lpWriter{model: m, rows: newPrinter(&rows)}
	if mrf.SizeOf(m).Labels > maxColumns {
		return errTooManyColumns()
	}
	w.addVariables()
	rest := m
	if system != nil {
		w.addSystem(system)
		rest = system.Rest
	}
	if rest != nil {
		if err := w.addFactors(rest); err != nil {
			return err
		}
	}
	if math.IsInf(m.Constant(), 1) || system != nil && math.IsInf(system.Constant, 1) {
		w.endRow(1, 1)
	} else {
		w.constant.Add(m.Constant())
	}
	if len(w.costs) == 0 {
		w.helper(0)
	}
	if err := w.rows.flush(); err != nil {
		return err
	}
	return w.print(out, rows.Bytes())
}

func errTooManyColumns() error {
	return fmt.Errorf("the program would have over %d columns, which is the limit: keep the model as .mrf", maxColumns)
}

func (w *lpWriter) addVariables() {
	counts := w.model.LabelCounts()
	for v, labels := range counts {
		if labels == 2 {
			labels = 1
		}
		w.first = append(w.first, int32(len(w.owner)))
		for range labels {
			w.owner = append(w.owner, int32(v))
		}
	}
	w.first = append(w.first, int32(len(w.owner)))
	w.costs, w.amounts = make([]float64, len(w.owner)), make([]float64, len(w.owner))
	for v := range int32(len(counts)) {
		for label, cost := range w.model.Unary(v) {
			if math.IsInf(cost, 1) {
				w.add(v, int32(label), 1)
				w.endRow(0, 0)
			} else {
				w.charge(v, int32(label), cost)
			}
		}
		if counts[v] != 2 {
			for label := range counts[v] {
				w.add(v, label, 1)
			}
			w.endRow(1, 1)
		}
	}
}

func (w *lpWriter) addSystem(s *linear.System) {
	for row := range int32(s.Len()) {
		literals, amounts := s.Row(row)
		for i, literal := range literals {
			v, isFirst := slices.BinarySearch(s.First, literal)
			if !isFirst {
				v--
			}
			w.add(int32(v), literal-s.First[v], amounts[i])
		}
		w.endRow(s.Low[row], s.High[row])
	}
}

// column returns how a label is written: it holds where start + sign * column is 1.
func (w *lpWriter) column(v, label int32) (column int32, start, sign float64) {
	if w.model.LabelCounts()[v] != 2 {
		return w.first[v] + label, 0, 1
	}
	return w.first[v], float64(1 - label), float64(2*label - 1)
}

// charge adds the cost of a label to the objective.
func (w *lpWriter) charge(v, label int32, cost float64) {
	column, start, sign := w.column(v, label)
	w.constant.Add(start * cost)
	w.costs[column] += sign * cost
}

// helper returns a new column, which is continuous and not negative.
func (w *lpWriter) helper(cost float64) int32 {
	w.costs, w.amounts = append(w.costs, cost), append(w.amounts, 0)
	return int32(len(w.costs) - 1)
}

// add puts what a label adds into the open row.
func (w *lpWriter) add(v, label int32, amount float64) {
	column, start, sign := w.column(v, label)
	w.shift.Add(start * amount)
	w.addColumn(column, sign*amount)
}

func (w *lpWriter) addColumn(column int32, amount float64) {
	if w.amounts[column] == 0 {
		w.used = append(w.used, column)
	}
	w.amounts[column] += amount
}

// endRow writes the open row. One with two limits is written twice, since not every reader takes a range.
func (w *lpWriter) endRow(low, high float64) {
	slices.Sort(w.used)
	columns := slices.DeleteFunc(slices.Compact(w.used), func(column int32) bool { return w.amounts[column] == 0 })
	if len(columns) == 0 {
		columns = append(columns, 0)
		if len(w.costs) == 0 {
			w.helper(0)
		}
	}
	side := func(relation string, limit float64) {
		if !math.IsInf(limit, 0) {
			w.made++
			w.rows.text(" c").text(strconv.Itoa(w.made)).text(": ")
			for i, column := range columns {
				w.term(w.rows, i, w.amounts[column], column)
			}
			w.rows.text(relation).number(limit - w.shift.Value()).line()
		}
	}
	if low == high {
		side("= ", low)
	} else {
		side(">= ", low)
		side("<= ", high)
	}
	for _, column := range columns {
		w.amounts[column] = 0
	}
	w.used, w.shift = w.used[:0], mrf.Sum{}
}

// termsOnLine keeps lines within the 255 characters that some readers allow.
const termsOnLine = 5

func signed(p *printer, x float64) *printer {
	if x < 0 {
		return p.text("- ").number(-x)
	}
	return p.text("+ ").number(x)
}

func (w *lpWriter) term(p *printer, position int, amount float64, column int32) {
	if position > 0 && position%termsOnLine == 0 {
		p.line().text("   ")
	}
	w.name(signed(p, amount), column)
}

func (w *lpWriter) name(p *printer, column int32) *printer {
	if int(column) >= len(w.owner) {
		return p.text("y").integers(int(column) - len(w.owner))
	}
	v := w.owner[column]
	if w.model.LabelCounts()[v] == 2 {
		return p.text("x").integers(int(v))
	}
	return p.text("x").text(strconv.Itoa(int(v))).text("_").integers(int(column - w.first[v]))
}

func (w *lpWriter) print(out io.Writer, rows []byte) error {
	p := newPrinter(out)
	p.text("\\ xV is 1 where variable V has its second label of two, and xV_L where it has label L. Both count from 0.\nMinimize\n energy: ")
	for column, cost := range w.costs {
		w.term(p, column, cost, int32(column))
	}
	if constant := w.constant.Value(); constant != 0 {
		signed(p.line().text("   "), constant)
	}
	if err := p.line().text("Subject To\n").flush(); err != nil {
		return err
	}
	if _, err := out.Write(rows); err != nil {
		return err
	}
	if len(w.free) > 0 {
		p.text("Bounds\n")
	}
	for _, column := range w.free {
		w.name(p.text(" "), column).text("free\n")
	}
	p.text("Binaries\n")
	for column := range w.owner {
		w.name(p.text(" "), int32(column)).line()
	}
	for _, column := range w.integral {
		w.name(p.text(" "), column).line()
	}
	return p.text("End\n").flush()
}
