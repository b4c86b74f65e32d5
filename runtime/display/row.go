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
func (r Row) Display() (Bundle, error) {
	var texts, fragments []string
	for _, panel := range r {
		b, err := Of(panel.Value)
		if err != nil {
			return nil, err
		}
		if panel.Caption == "" {
			texts, fragments = append(texts, b.Text()), append(fragments, b.HTML())
			continue
		}
		texts = append(texts, panel.Caption+": "+b.Text())
		fragments = append(fragments, "<div><b>"+escapeHTML(panel.Caption)+"</b></div>"+b.HTML())
	}
	return Bundle{MIMEText: strings.Join(texts, "\n"), MIMEHTML: sideBySide(fragments...)}, nil
}
