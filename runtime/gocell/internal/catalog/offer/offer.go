// Package offer lists the packages that cells may use. After a change, run go generate ./runtime/gocell/...
package offer

import (
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"
)

// Quench is the import path of the product's own API.
const Quench = "github.com/quench-mrf/quench/runtime/quench"

// DocsFile is where the catalog keeps the doc comments of that API.
const DocsFile = "data/docs.json.gz"

// Paths lists the import paths. Of two packages with one name, the first is the one that needs no import.
func Paths() []string {
	return strings.Fields(`bufio bytes cmp compress/gzip container/heap container/list context encoding/base64
		encoding/binary encoding/csv encoding/hex encoding/json errors fmt hash/fnv image image/color image/draw
		image/jpeg image/png io io/fs iter log maps math math/big math/bits math/cmplx math/rand math/rand/v2 os os/exec
		path path/filepath reflect regexp runtime slices sort strconv strings sync sync/atomic text/tabwriter time
		unicode unicode/utf8 gonum.org/v1/gonum/floats gonum.org/v1/gonum/mat gonum.org/v1/gonum/stat ` + Quench)
}

// Name returns the name of the package at an import path.
func Name(importPath string) string { return path.Base(strings.TrimSuffix(importPath, "/v2")) }

// Offered reports whether cells may use a name of a listed package.
func Offered(importPath, name string) bool {
	if importPath == "runtime" { // most of it acts on the kernel's process
		return slices.Contains(strings.Fields(`Error GC GOARCH GOMAXPROCS GOOS Goexit Gosched KeepAlive MemStats NumCPU
			NumGoroutine ReadMemStats Version`), name)
	}
	return token.IsExported(name)
}

// DataFile returns where the catalog keeps a package's export data.
func DataFile(importPath string) string {
	if strings.Contains(importPath, ".") {
		importPath = Name(importPath)
	}
	return "data/" + strings.ReplaceAll(importPath, "/", "_") + ".gz"
}

// DocKey returns the key of an object's doc comment. The owner is the type of a field or method, or else empty.
func DocKey(object types.Object, owner string) string {
	return object.Pkg().Path() + "." + owner + "." + object.Name()
}
