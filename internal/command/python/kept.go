package python

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/internal/govalue"
)

// Interloper's class only moves values: a tuple or a datetime comes back as it was
// given, at any depth and whatever else its column holds. So in a call for [Rows],
// each value that JSON lacks passes through the pipeline as a string:
//
//	keptPrefix, its pickle in base64, a space, and its JSON if it is a scalar
//
// The way back copies the pickle out again. The JSON serves where the value is a key.
// A user's text that starts with the prefix is wrapped too, so none is mistaken.

// keptPrefix is a code point that Unicode sets aside for a program's own use.
const keptPrefix = "\uFDD0"

func isKept(text []byte) bool { return bytes.HasPrefix(text, []byte(keptPrefix)) }

// keepTop wraps the value on top of the stack, whose pickle has just ended.
func (t *transcoder) keepTop() {
	top := len(t.stack) - 1
	kept := base64.StdEncoding.AppendEncode([]byte(keptPrefix), t.code[t.stack[top].code:t.at])
	kept = append(kept, ' ')
	if plain := t.value(top); !scan.OpensContainer(plain[0]) {
		kept = govalue.Unmark(kept, plain)
	}
	t.text = append(scan.AppendQuoted(t.text[:t.stack[top].text], kept), ',')
}

// plainOfKept returns the JSON in a wrapped value that has its quotes. It is empty for a container.
func plainOfKept(quoted []byte) []byte {
	_, plain, _ := bytes.Cut(govalue.Unquote(quoted), []byte(" "))
	return slices.Clone(plain)
}

// appendKept appends the pickle in a wrapped value.
func appendKept(dst, text []byte) []byte {
	encoded, _, _ := bytes.Cut(text[len(keptPrefix):], []byte(" "))
	dst, _ = base64.StdEncoding.AppendDecode(dst, encoded) // Only keepTop has written it.
	return dst
}
