package mend

import (
	"bytes"
	"fmt"

	"github.com/unnest/unnest/internal/data/scan"
)

// This file mends texts that are all at hand.

// upToFault returns lenient text mended as far as its first fault.
func upToFault(parts ...[]byte) (mended []byte, edits Edits, m *Mender) {
	m = New(Options{Lenient: true})
	m.grammar.stopAtFault = true
	for _, part := range parts {
		m.Add(part)
	}
	mended, edits = m.Mend(nil, nil, true)
	return mended, edits, m
}

// Container returns the JSON for a cell or text that is one lenient object or
// list, and nothing else. Prose such as [see note] or {name} is none, and gives nil.
func Container(text []byte) (json []byte, counts Counts) {
	text = bytes.Trim(text, scan.WhiteSpace)
	if !isBracketed(text) {
		return nil, Counts{}
	}
	json, _, m := upToFault(text)
	if m.Pending() > 0 || !isBracketed(json) || !scan.Valid(json) {
		return nil, Counts{}
	}
	return json, m.Counts
}

func isBracketed(text []byte) bool {
	return len(text) > 1 && scan.OpensContainer(text[0]) && text[len(text)-1] == scan.Closer(text[0])
}

// Advise returns the cause of the fault at text[at], and adds to it if lenient
// reading would mend that fault. context is JSON that leads to where text starts,
// such as `[` for an item of a list.
func Advise(cause error, context string, text []byte, at int) error {
	const reach = 64 << 10 // The token with the fault must end within it.
	_, edits, _ := upToFault([]byte(context), text[:min(len(text), at+reach)])
	if len(edits) == 0 || edits[0].Start > len(context)+at {
		return cause
	}
	return fmt.Errorf("%w; option `lenient` reads such text, and so does option `auto`", cause)
}
