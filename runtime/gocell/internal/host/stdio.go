package host

import (
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"reflect"
	"strings"
	"sync"
)

// In a cell, os.Stdin, os.Stdout and os.Stderr are closed files that only stand for the notebook's streams. Their
// methods are overridden, and inside an interface they are swapped for the stream. Unlike pipes, this keeps all
// output in order, and asks for input only when a cell reads.
type stdio struct {
	stdin, stdout, stderr *stream
	writing               sync.Mutex
}

type stream struct {
	io.Reader
	writer   io.Writer
	writing  *sync.Mutex
	name     string
	standIn  *os.File
	variable *os.File // a cell may assign another file to it
}

func (s *stream) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.writer.Write(p)
}

func (*stream) Close() error { return nil }

func (s *stdio) connect(stdin io.Reader, stdout, stderr io.Writer) {
	open := func(name string, r io.Reader, w io.Writer) *stream {
		if r == nil {
			r = strings.NewReader("")
		}
		if w == nil {
			w = io.Discard
		}
		file, err := os.Open(os.DevNull)
		if err != nil || file.Close() != nil {
			file = new(os.File)
		}
		return &stream{r, w, &s.writing, name, file, file}
	}
	s.stdin, s.stdout, s.stderr = open("/dev/stdin", stdin, nil), open("/dev/stdout", nil, stdout), open("/dev/stderr", nil, stderr)
}

// resolve returns the stream that a file stands for, or else the file.
func (s *stdio) resolve(file *os.File) io.ReadWriteCloser {
	for _, stream := range [...]*stream{s.stdin, s.stdout, s.stderr} {
		if file == stream.standIn {
			return stream
		}
	}
	return file
}

func (s *stdio) disguise(v reflect.Value, iface reflect.Type) reflect.Value {
	if v.Type() == reflect.TypeFor[*os.File]() && reflect.TypeFor[*stream]().Implements(iface) {
		return reflect.ValueOf(s.resolve(v.Interface().(*os.File)))
	}
	return v
}

func undisguise(v reflect.Value) reflect.Value {
	if v.Type() == reflect.TypeFor[*stream]() {
		return reflect.ValueOf(v.Interface().(*stream).standIn)
	}
	return v
}

// Overrides returns what replaces parts of the library in cells: functions and the addresses of variables by
// "path.Name", and methods, with the receiver as first parameter, by "path.Type.Name".
func (r *Runtime) Overrides() map[string]any {
	all := r.stdio.overrides()
	for _, more := range []map[string]any{r.logOverrides(), r.blockingOverrides(), r.memoryOverrides()} {
		maps.Copy(all, more)
	}
	return all
}

func (s *stdio) overrides() map[string]any {
	in := func() io.Reader { return s.resolve(s.stdin.variable) }
	out := func() io.Writer { return s.resolve(s.stdout.variable) }
	return map[string]any{
		"os.Stdin": &s.stdin.variable, "os.Stdout": &s.stdout.variable, "os.Stderr": &s.stderr.variable,
		"os.Args":             &[]string{"quench"},
		"os.File.Read":        func(f *os.File, p []byte) (int, error) { return s.resolve(f).Read(p) },
		"os.File.Write":       func(f *os.File, p []byte) (int, error) { return s.resolve(f).Write(p) },
		"os.File.WriteString": func(f *os.File, text string) (int, error) { return io.WriteString(s.resolve(f), text) },
		"os.File.Close":       func(f *os.File) error { return s.resolve(f).Close() },
		"os.File.Name": func(f *os.File) string {
			if stream, ok := s.resolve(f).(*stream); ok {
				return stream.name
			}
			return f.Name()
		},
		"os.File.Sync": func(f *os.File) error {
			if _, ok := s.resolve(f).(*stream); ok {
				return nil
			}
			return f.Sync()
		},
		"fmt.Print":   func(a ...any) (int, error) { return fmt.Fprint(out(), a...) },
		"fmt.Println": func(a ...any) (int, error) { return fmt.Fprintln(out(), a...) },
		"fmt.Printf":  func(format string, a ...any) (int, error) { return fmt.Fprintf(out(), format, a...) },
		"fmt.Scan":    func(a ...any) (int, error) { return fmt.Fscan(in(), a...) },
		"fmt.Scanln":  func(a ...any) (int, error) { return fmt.Fscanln(in(), a...) },
		"fmt.Scanf":   func(format string, a ...any) (int, error) { return fmt.Fscanf(in(), format, a...) },
	}
}

// An exit is a cell's attempt to end the process. As in Go, deferred calls do not run.
type exit int

func (e exit) Error() string {
	return fmt.Sprintf("exit status %d: the cell has ended, and the kernel goes on", int(e))
}

func isExit(p *Panic) bool {
	_, ok := p.Value.(exit)
	return ok
}

func (r *Runtime) logOverrides() map[string]any {
	std := log.New(r.stdio.stderr, "", log.LstdFlags)
	fatal := func(l *log.Logger, text string) { l.Print(text); r.abort(exit(1)) }
	return map[string]any{
		"os.Exit":     func(code int) { r.abort(exit(code)) },
		"log.Default": func() *log.Logger { return std },
		"log.Print":   std.Print, "log.Printf": std.Printf, "log.Println": std.Println, "log.Output": std.Output,
		"log.Panic": std.Panic, "log.Panicf": std.Panicf, "log.Panicln": std.Panicln,
		"log.Flags": std.Flags, "log.Prefix": std.Prefix, "log.Writer": std.Writer,
		"log.SetFlags": std.SetFlags, "log.SetPrefix": std.SetPrefix, "log.SetOutput": std.SetOutput,
		"log.Fatal":          func(a ...any) { fatal(std, fmt.Sprint(a...)) },
		"log.Fatalln":        func(a ...any) { fatal(std, fmt.Sprintln(a...)) },
		"log.Fatalf":         func(format string, a ...any) { fatal(std, fmt.Sprintf(format, a...)) },
		"log.Logger.Fatal":   func(l *log.Logger, a ...any) { fatal(l, fmt.Sprint(a...)) },
		"log.Logger.Fatalln": func(l *log.Logger, a ...any) { fatal(l, fmt.Sprintln(a...)) },
		"log.Logger.Fatalf":  func(l *log.Logger, format string, a ...any) { fatal(l, fmt.Sprintf(format, a...)) },
	}
}

// Print returns the built-in print, or println.
func (r *Runtime) Print(line bool) Op {
	return func(in []reflect.Value) []reflect.Value {
		words := make([]string, len(in))
		for i, v := range in {
			words[i] = fmt.Sprint(v)
		}
		if line {
			fmt.Fprintln(r.stdio.stderr, strings.Join(words, " "))
		} else {
			fmt.Fprint(r.stdio.stderr, strings.Join(words, ""))
		}
		return nil
	}
}
