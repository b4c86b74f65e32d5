package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// opening is how a sweep begins each line.
const opening = `{"run":"`

// position is a place between two lines.
type position struct {
	offset int64
	line   int
}

// entry is what the journal itself reads of a line.
type entry struct {
	Run    string    `json:"run"`
	Format int       `json:"format"`
	Labels *struct{} `json:"labels"`
	Solver string    `json:"solver"`
	Origin struct {
		Solver string `json:"solver"`
	} `json:"provenance"`
}

func parse(line []byte) (e entry, ok bool) {
	err := json.Unmarshal(trim(line), &e)
	return e, err == nil && e.Run != "" && e.Format > 0
}

// trim drops what an editor may put around a line.
func trim(line []byte) []byte { return bytes.Trim(line, "\ufeff\x1a \t\r\n") }

func isEnded(line []byte) bool { return bytes.HasSuffix(line, []byte("\n")) }

// eachLine passes on lines of any length, each with its newline, until visit fails. It takes io.EOF for "enough".
func eachLine(source io.Reader, visit func(line []byte) error) error {
	reader := bufio.NewReader(source)
	for {
		line, err := reader.ReadBytes('\n')
		if len(line) > 0 && (err == nil || errors.Is(err, io.EOF)) {
			err = visit(line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// catchUp reads the lines that are new, and leaves the file ending after a whole one.
func (j *Journal) catchUp(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if j.seen == nil || !os.SameFile(info, j.seen) || info.Size() < j.end.offset {
		j.seen, j.end = info, position{}
		clear(j.labeled)
	}
	if info.Size() == j.end.offset {
		return nil
	}
	at, whole, ended := j.end, j.end, true
	err = eachLine(io.NewSectionReader(file, at.offset, info.Size()-at.offset), func(line []byte) error {
		at = position{at.offset + int64(len(line)), at.line + 1}
		switch e, ok := parse(line); {
		case ok:
			j.labeled[e.Run] = j.labeled[e.Run] || e.Labels != nil
			if !slices.Contains(j.spellings[e.Solver], e.Origin.Solver) {
				j.spellings[e.Solver] = append(j.spellings[e.Solver], e.Origin.Solver)
			}
		case len(trim(line)) == 0:
		case j.isTorn(line):
			return nil
		default:
			return fmt.Errorf("%s:%d: this is not a run of a sweep, so the file is left as it is: name a new file, or a sweep's journal", j.path, at.line)
		}
		whole, ended = at, isEnded(line)
		return nil
	})
	switch {
	case err != nil:
	case whole.offset < info.Size():
		err = file.Truncate(whole.offset)
	case !ended:
		_, err = file.WriteAt([]byte("\n"), whole.offset)
		whole.offset++
	}
	if err == nil {
		j.end = whole
	}
	return err
}

// isTorn reports whether a line is what a kill or a power cut leaves of a record. With no record before it to show that
// the file is a journal, it must begin exactly as one does.
func (j *Journal) isTorn(line []byte) bool {
	text := trim(line)
	if json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage)) == nil { // it begins with something whole
		return false
	}
	if len(j.labeled) > 0 {
		return text[0] == '{' || text[0] == 0
	}
	return bytes.HasPrefix(text, []byte(opening)) || bytes.HasPrefix([]byte(opening), line)
}
