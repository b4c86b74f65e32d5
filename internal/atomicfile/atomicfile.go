// Package atomicfile replaces a file so that a reader, a failure or a crash finds the old content or the new, never a part.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// WriteFile replaces the file at path with content.
func WriteFile(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Write replaces the file at path with what fill writes. If anything fails, the old file stays.
// The writer is buffered and keeps its first error, so fill need not check each write.
//
// The file keeps its permissions, and a symbolic link keeps pointing to it.
// A device or a pipe, such as /dev/stdout, cannot be replaced and is written in place.
func Write(path string, fill func(io.Writer) error) error {
	var err error
	if old, absent := os.Stat(path); absent != nil {
		err = replace(followLinks(path), nil, fill)
	} else if old.Mode().IsRegular() {
		err = replace(followLinks(path), old, fill)
	} else {
		err = writeInPlace(path, fill)
	}
	// The system's error would name the temporary file, which the user never sees.
	switch failure := err.(type) { //nolint:errorlint // a wrapped error has a message of its own to keep
	case nil:
		return nil
	case *fs.PathError:
		err = failure.Err
	case *os.LinkError:
		err = failure.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// followLinks returns the file that path leads to, which need not exist yet.
func followLinks(path string) string {
	const mostLinks = 40
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path) // not cleaned: ".." after a link is not textual
			target = dir + target
		}
		path = target
	}
	return path
}

func replace(path string, old fs.FileInfo, fill func(io.Writer) error) (err error) {
	mode := fs.FileMode(0o666)
	if old != nil {
		if mode = old.Mode().Perm(); mode&0o222 == 0 {
			return errors.New("the file is read-only")
		}
	}
	dir, _ := filepath.Split(path)
	file, err := os.OpenFile(dir+".quench-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	renamed := false
	defer func() {
		if !renamed {
			file.Close()
			os.Remove(file.Name())
		}
	}()
	if old != nil {
		_ = file.Chmod(mode) // undoes the umask; some file systems have no modes
	}
	if err := buffered(file, fill); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	err = rename(file.Name(), path)
	renamed = err == nil
	return err
}

func writeInPlace(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := buffered(file, fill); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}

func buffered(file *os.File, fill func(io.Writer) error) error {
	w := bufio.NewWriterSize(file, 1<<16)
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}

// rename retries on Windows, where a virus scanner or an indexer briefly holds a file that it has just seen.
func rename(from, to string) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := os.Rename(from, to)
		if err == nil || runtime.GOOS != "windows" || pause > time.Second {
			return err
		}
		time.Sleep(pause)
	}
}
