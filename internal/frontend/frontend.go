// Package frontend defines what a running cell may ask of whoever runs it: Jupyter, or the runner of notebook files.
package frontend

// Frontend is a cell's way to its user. It is safe for concurrent use, and may be used after the cell has ended.
type Frontend interface {
	// Stream adds text to "stdout" or "stderr".
	Stream(name, text string)
	// Display adds an output, given by MIME type. Update replaces one that was given an id.
	Display(id string, data map[string]string)
	Update(id string, data map[string]string)
	// Clear removes the cell's outputs so far.
	Clear()
	// Page shows help that is not among the cell's outputs.
	Page(text string)
	// ReadLine asks the user for a line, and returns io.EOF if there is no one to ask.
	ReadLine() (string, error)
}

// Console is a Frontend that its user can leave.
type Console interface {
	// Exit asks it to close once the cell has ended.
	Exit()
}
