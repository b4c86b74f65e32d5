// Package grammar turns the text of the modelling language into a syntax tree, and back.
//
// Declarations and statements are participle rules (rules.go). Expressions have a precedence parser
// of their own (expr.go), which bounds the height of a tree so that later passes may recurse freely.
// Every node knows the source text that it came from, so any pass can report an [Error] with a caret.
// The package knows no names, shapes or values: those belong to package dsl.
package grammar
