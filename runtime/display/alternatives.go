package display

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
)

const (
	// MostPictured is how many solutions after the best are drawn, and MostChangesNamed how many of their changes are spelled.
	MostPictured, MostChangesNamed = 4, 3

	mostSolutions   = 20 // solutions in the table
	mostLeastSure   = 8  // sites in a table of margins
	visiblyChanged  = 200
	highestQuantile = 0.98 // of the margins, where their colour scale ends, so that a few huge ones do not flatten it
)

// Alternatives is what a Summary shows beyond one labeling.
type Alternatives struct {
	Listed, Proved bool // a list was asked for, and it is proved
	Solutions      []Solution
	Margins        []Margins
	Exact          bool // the margins are no mere bounds
}

// Solution is one labeling of a list.
type Solution struct {
	Energy    float64
	Reports   []Figure
	Changed   int      // in how many labels it differs from the first, or -1 if that is not known
	Changes   []string // a few of those
	Labelings []Labeling
}

// Margins is how much the energy must rise for each site of a variable to change.
type Margins struct {
	Sites    Labeling // whose Values are the margins
	SiteName func(site int) string
}

func (a Alternatives) view() (view, error) {
	var texts []string
	var parts stack
	if a.Listed {
		title, table := a.listTitle(), a.table()
		texts, parts = append(texts, title), append(parts, heading(title))
		if len(table.Rows) > 0 {
			texts, parts = append(texts, strings.TrimSuffix(table.Text(), "\n")), append(parts, table)
		}
		pictures, err := a.pictures()
		if err != nil {
			return view{}, err
		}
		if len(pictures) > 0 {
			parts = append(parts, pictures)
		}
	}
	if len(a.Margins) > 0 {
		title := "min-marginals, exact: the energy that it costs to change a label"
		if !a.Exact {
			title = "min-marginals, as lower bounds: changing a label costs this much energy at least"
		}
		var row flow
		for _, m := range a.Margins {
			if rank := len(m.Sites.Values.Shape); (rank == 2 || rank == 3) && len(m.Sites.Values.Data) > 0 {
				row = append(row, m.picture())
			}
		}
		table := a.leastSure()
		texts, parts = append(texts, title, strings.TrimSuffix(table.Text(), "\n")), append(parts, heading(title), append(row, table))
	}
	return view{strings.Join(texts, "\n"), parts}, nil
}

func (a Alternatives) listTitle() string {
	if a.Proved {
		return plural(len(a.Solutions), "solution") + ", proved"
	}
	return plural(len(a.Solutions), "solution") + ", not proved: there may be better ones"
}

func (a Alternatives) table() Table {
	t := Table{Header: []string{"solution", "energy", "above the best"}}
	if len(a.Solutions) == 0 {
		return t
	}
	for _, report := range a.Solutions[0].Reports {
		t.Header = append(t.Header, report.Name)
	}
	t.Header = append(t.Header, "changes")
	for place, s := range a.Solutions[:min(len(a.Solutions), mostSolutions)] {
		row := make([]any, len(t.Header))
		copy(row, []any{place + 1, s.Energy, rounded(max(s.Energy-a.Solutions[0].Energy, 0), 6)})
		for i, report := range s.Reports[:min(len(s.Reports), len(row)-4)] {
			row[3+i] = report.Value
		}
		if s.Changed > len(s.Changes) {
			row[len(row)-1] = plural(s.Changed, "label")
		} else if s.Changed > 0 {
			row[len(row)-1] = strings.Join(s.Changes, ", ")
		}
		t.Rows = append(t.Rows, row)
	}
	if rest := len(a.Solutions) - mostSolutions; rest > 0 {
		t.Rows = append(t.Rows, append([]any{fmt.Sprintf("%d more", rest)}, make([]any, len(t.Header)-1)...))
	}
	return t
}

// pictures draws the solutions whose changes the table does not spell, unless those are too few to see.
func (a Alternatives) pictures() (row flow, err error) {
	for place, s := range a.Solutions {
		sites := 0
		for _, l := range s.Labelings {
			sites += len(l.Values.Data)
		}
		if sites == 0 || s.Changed <= len(s.Changes) || s.Changed*visiblyChanged < sites {
			continue
		}
		panel := stack{heading(fmt.Sprint("solution ", place+1))}
		for _, l := range s.Labelings {
			v, err := l.view()
			if err != nil {
				return nil, err
			}
			panel = append(panel, v.body())
		}
		row = append(row, panel)
	}
	return row, nil
}

// leastSure lists the sites with the lowest margins.
func (a Alternatives) leastSure() Table {
	type entry struct {
		of     *Margins
		site   int
		margin float64
	}
	var least []entry
	for i := range a.Margins {
		m := &a.Margins[i]
		for site, margin := range m.Sites.Values.Data {
			if m.Sites.exists(site) && (len(least) < mostLeastSure || margin < least[len(least)-1].margin) {
				least = append(least, entry{m, site, margin})
				slices.SortStableFunc(least, func(a, b entry) int { return cmp.Compare(a.margin, b.margin) })
				least = least[:min(len(least), mostLeastSure)]
			}
		}
	}
	t := Table{Header: []string{"least sure", "margin"}}
	for _, e := range least {
		t.Rows = append(t.Rows, []any{e.of.SiteName(e.site), rounded(max(e.margin, 0), 6)})
	}
	return t
}

func (m Margins) picture() part {
	const samples = 4096
	values := m.Sites.Values
	some := []float64{0}
	for site := 0; site < len(values.Data); site += 1 + len(values.Data)/samples {
		if margin := values.Data[site]; finite(margin) && margin > 0 {
			some = append(some, margin)
		}
	}
	slices.Sort(some)
	high := cmp.Or(some[int(math.Ceil(highestQuantile*float64(len(some)-1)))], 1)
	s := rampScale(viridis, 0, high)
	colour := func(site int) color.NRGBA {
		if !m.Sites.exists(site) {
			return color.NRGBA{}
		}
		return s.colour(min(max(values.Data[site], 0), high))
	}
	picture := newBitmap("the margins of "+m.Sites.Name, someDrawing, func() image.Image { return paint(values.Shape, colour) })
	return m.Sites.explain(picture, slices.Concat(s.legend, []phrase{{text: "or more"}}, m.Sites.axesNote()))
}
