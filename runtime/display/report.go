package display

import "strings"

// Report is a title, some tables and some notes, one under another.
type Report struct {
	Title  string
	Tables []Table
	Notes  []string
}

// Display implements Displayer.
func (r Report) Display() (Bundle, error) { return show(r) }

func (r Report) view() (view, error) {
	texts, parts := []string{r.Title}, stack{heading(r.Title)}
	for _, table := range r.Tables {
		v, err := table.view()
		if err != nil {
			return view{}, err
		}
		texts, parts = append(texts, "\n"+v.text), append(parts, v.body())
	}
	for _, text := range r.Notes {
		texts, parts = append(texts, "note: "+text), append(parts, note(phrase{text: text}))
	}
	return view{strings.Join(texts, "\n"), parts}, nil
}
