package jq

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Glob returns a test for a pattern in which * stands for any number of
// characters, / as well, and ? for any one.
func Glob(pattern string) func(text []byte) bool {
	if !IsGlob(pattern) {
		return func(text []byte) bool { return string(text) == pattern }
	}
	if !strings.Contains(pattern, "?") && utf8.ValidString(pattern) {
		parts := bytes.Split([]byte(pattern), []byte("*"))
		return func(text []byte) bool { return hasInOrder(text, parts) }
	}
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD"))
	// The first pair keeps a quoted backslash from being read as quoting a wildcard.
	expression := strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`).Replace(quoted)
	return regexp.MustCompile(`(?s)^` + expression + `$`).Match
}

// hasInOrder reports whether text starts with the first of two or more parts, ends with the
// last, and has the others between them. That is several times as fast as an expression.
func hasInOrder(text []byte, parts [][]byte) bool {
	last := len(parts) - 1
	text, ok := bytes.CutPrefix(text, parts[0])
	for i := 1; ok && i < last; i++ {
		_, text, ok = bytes.Cut(text, parts[i])
	}
	return ok && bytes.HasSuffix(text, parts[last])
}

// IsGlob reports whether pattern holds a wildcard.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?") }
