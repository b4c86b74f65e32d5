package display

import "strings"

// Panel is anything that Of can show, with a caption.
type Panel struct {
	Caption string
	Value   any
}

// Row shows panels side by side.
type Row []Panel

// Display implements Displayer.
func (r Row) Display() (Bundle, error) { return Of(r) }

func (r Row) view() (view, error) {
	text, parts, err := arrange(r)
	return view{text, flow(parts)}, err
}

// Column shows panels one above another. A column of rows is a figure with several lines.
type Column []Panel

// Display implements Displayer.
func (c Column) Display() (Bundle, error) { return Of(c) }

func (c Column) view() (view, error) {
	text, parts, err := arrange(c)
	return view{text, column(parts)}, err
}

func arrange(panels []Panel) (text string, parts []part, err error) {
	var texts []string
	for _, panel := range panels {
		v, err := viewOf(panel.Value)
		if err != nil {
			return "", nil, err
		}
		if panel.Caption != "" {
			v = view{panel.Caption + ": " + v.text, stack{heading(panel.Caption), v.body()}}
		}
		texts, parts = append(texts, v.text), append(parts, v.body())
	}
	return strings.Join(texts, "\n"), parts, nil
}
