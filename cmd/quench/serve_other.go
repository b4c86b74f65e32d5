//go:build !unix

package main

import "os"

func requests() *os.File { return os.Stdin }
