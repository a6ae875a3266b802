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
	if prefix, ok := strings.CutSuffix(pattern, "*"); ok && !IsGlob(prefix) && utf8.ValidString(prefix) {
		start := []byte(prefix)
		return func(text []byte) bool { return bytes.HasPrefix(text, start) }
	}
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD"))
	// The first pair keeps a quoted backslash from being read as quoting a wildcard.
	expression := strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`).Replace(quoted)
	return regexp.MustCompile(`(?s)^` + expression + `$`).Match
}

// IsGlob reports whether pattern holds a wildcard.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?") }
