// Package examples holds the example models, for programs that run from any folder.
package examples

import "embed"

// Files holds each example as NAME.mrf.
//
//go:embed *.mrf
var Files embed.FS
