package array

// Column is one column of a table with a header. It has Words, Numbers or both, with one entry for each row.
type Column struct {
	Name    string    `json:"name"`
	Words   []string  `json:"words,omitempty"`   // each cell as it is written, without quotes or spaces around it
	Numbers []float64 `json:"numbers,omitempty"` // nil unless every cell is a number

	// Missing is nil unless a cell is empty, or is a mark such as NA among numbers. It is for whoever uses the column to report.
	Missing error `json:"-"`
	// NotNumbers says why Numbers is nil. Where the column is from a file, both errors name the file and the line.
	NotNumbers error `json:"-"`
}

// Len returns the number of rows.
func (c *Column) Len() int { return max(len(c.Words), len(c.Numbers)) }
