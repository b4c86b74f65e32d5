// Package journal keeps the finished runs of a sweep in a JSON Lines file that survives a kill.
//
// Each line is an object whose key "run" identifies it. Every change locks the file, first reads what other processes
// have added, and writes one whole line. So any number of sweeps may share a journal, and it holds no run twice.
// The only bytes ever removed are those of a torn line at the end.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// syncEvery bounds the work that a power cut loses, without making short runs wait for the disk.
const syncEvery = time.Second

// Journal is safe for concurrent use. It holds no file open between calls.
type Journal struct {
	path string

	mu        sync.Mutex
	labeled   map[string]bool // for each run, whether its line has labels
	spellings map[string][]string
	seen      fs.FileInfo
	end       position
	synced    time.Time
	memory    bytes.Buffer // the lines, where there is no path
}

// Open reads the journal at path, or creates it. With an empty path the journal is in memory.
func Open(path string) (*Journal, error) {
	j := &Journal{path: path, labeled: map[string]bool{}, spellings: map[string][]string{}}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s cannot be a sweep's journal: it is not a regular file", path)
	}
	return j, j.locked(func(*os.File) error { return nil })
}

// Has reports whether a run is recorded, with its labels if those are wanted.
func (j *Journal) Has(run string, labels bool) (found bool, err error) {
	j.mu.Lock()
	found = j.has(run, labels)
	j.mu.Unlock()
	if found {
		return true, nil
	}
	err = j.locked(func(*os.File) error {
		found = j.has(run, labels)
		return nil
	})
	return found, err
}

// Spellings returns the ways in which the lines that were read from the file spell out the options of a solver so named.
func (j *Journal) Spellings(solver string) []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.spellings[solver]
}

func (j *Journal) has(run string, labels bool) bool {
	labeled, found := j.labeled[run]
	return found && (labeled || !labels)
}

// Append records a line, which ends in a newline, unless the journal has its run already. It reports whether it did.
func (j *Journal) Append(line []byte) (added bool, err error) {
	entry, ok := parse(line)
	if !ok {
		return false, errors.New("this is not the record of a run")
	}
	err = j.locked(func(file *os.File) error {
		if j.has(entry.Run, entry.Labels != nil) {
			return nil
		}
		if err := j.write(file, line); err != nil {
			return err
		}
		j.labeled[entry.Run], added = entry.Labels != nil, true
		return nil
	})
	return added, err
}

func (j *Journal) write(file *os.File, line []byte) error {
	if file == nil {
		j.memory.Write(line)
		return nil
	}
	if _, err := file.WriteAt(line, j.end.offset); err != nil {
		_ = file.Truncate(j.end.offset) // failing that, the next reader drops the torn line
		return err
	}
	j.end = position{j.end.offset + int64(len(line)), j.end.line + 1}
	if time.Since(j.synced) < syncEvery {
		return nil
	}
	j.synced = time.Now()
	return file.Sync()
}

// Sync waits until every line is on the disk.
func (j *Journal) Sync() error {
	return j.locked(func(file *os.File) error {
		if file == nil {
			return nil
		}
		return file.Sync()
	})
}

// Each visits every record in order. A run comes twice where it was repeated for its labels.
func (j *Journal) Each(visit func(run string, line []byte) error) error {
	return j.locked(func(file *os.File) error {
		var source io.Reader = bytes.NewReader(j.memory.Bytes())
		if file != nil {
			source = io.NewSectionReader(file, 0, j.end.offset)
		}
		number := 0
		return eachLine(source, func(line []byte) error {
			number++
			if entry, ok := parse(line); ok {
				if err := visit(entry.Run, trim(line)); err != nil {
					return fmt.Errorf("%s:%d: %w; delete this line to make the run again", j.path, number, err)
				}
			}
			return nil
		})
	})
}

// Merge appends the records that another journal, which may still be growing, has from an offset on.
// It returns where to go on next time, and how many were new.
func (j *Journal) Merge(path string, from int64) (next int64, added int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return from, 0, err
	}
	defer file.Close()
	if _, err := file.Seek(from, io.SeekStart); err != nil {
		return from, 0, err
	}
	err = eachLine(file, func(line []byte) error {
		if _, ok := parse(line); !ok || !isEnded(line) {
			return io.EOF
		}
		isNew, err := j.Append(line)
		if isNew {
			added++
		}
		from += int64(len(line))
		return err
	})
	return from, added, err
}

// locked calls use once the journal knows all that the file holds, and while no other process can change it.
// A journal in memory passes nil.
func (j *Journal) locked(use func(*os.File) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.path == "" {
		return use(nil)
	}
	file, err := lockedfile.OpenFile(j.path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("the journal: %w", err)
	}
	if err = j.catchUp(file.File); err == nil {
		err = use(file.File)
	}
	return errors.Join(err, file.Close())
}
