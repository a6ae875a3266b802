// Package mend turns text that is nearly JSON into JSON, as it arrives.
//
// It reads two kinds of such text. Lenient text is JSON as people type it and as
// Python and JavaScript print it. A log has other text before each record, which
// becomes a member:
//
//	{a: 'x', /* so */ ok: True,}    {"a": "x",   "ok": true }
//	web-1 | {"ms":4}                {"from":"web-1 |","ms":4}
//
// Valid JSON passes as it is. So does what cannot be mended: the parser refuses
// it, and says why. Each change is kept as an [Edit], so that errors and rejects
// can show the text that the user wrote, at its own place.
package mend

import (
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/scan"
)

// Options says what to mend. The zero value mends nothing.
type Options struct {
	// Lenient mends each [Kind] of fault.
	Lenient bool
	// LinePrefix is the key for the text before each line's record, or "".
	LinePrefix string
}

// Mender mends one text, a part at a time. The result does not depend on where
// the parts end.
type Mender struct {
	// Counts tells what has been mended so far.
	Counts Counts

	options Options
	// pending has arrived, but what it is depends on text that has not.
	pending []byte
	grammar grammar
	pass
}

// pass is the state of one call of [Mender.Mend].
type pass struct {
	// in reads src, which is the pending text or one line of it.
	in  scan.Scanner
	src []byte
	// ended says that nothing follows src.
	ended bool
	// out has the mended form of src up to copied, and edits its changes.
	out    []byte
	edits  Edits
	copied int
	// requoted is the end of the last text that got double quotes. If that is not yet
	// copied, no other edit has followed.
	requoted int
}

// New returns a mender, or nil if the options mend nothing.
func New(o Options) *Mender {
	if o == (Options{}) {
		return nil
	}
	return &Mender{options: o}
}

// Add appends text that has arrived.
func (m *Mender) Add(text []byte) { m.pending = append(m.pending, text...) }

// Room returns an empty buffer for size bytes and their termination. It lies
// where Add will put them, so that Add need not copy.
func (m *Mender) Room(size int) []byte {
	m.pending = slices.Grow(m.pending, size+1+row.Pad)
	return m.pending[len(m.pending):]
}

// Pending returns the size of the text that has been added but not yet mended.
func (m *Mender) Pending() int { return len(m.pending) }

// PassLine has the rest of the line pass as it is, so that none of it is held back.
// A new record starts with the next line.
func (m *Mender) PassLine() { m.grammar = grammar{inBadLine: true} }

// Clone returns a mender that goes on from the same place by itself.
func (m *Mender) Clone() *Mender {
	clone := &Mender{options: m.options, pending: slices.Clone(m.pending), grammar: m.grammar}
	clone.grammar.open = slices.Clone(m.grammar.open)
	return clone
}

// Mend appends to dst as much of the text as can be mended by now, and to edits
// what it has changed there. ended says that no more text will be added.
func (m *Mender) Mend(dst []byte, edits Edits, ended bool) ([]byte, Edits) {
	m.pending = scan.Terminate(m.pending)
	m.pass = pass{in: scan.Scanner{Text: scan.Of(m.pending)}, src: m.pending, ended: ended, out: dst, edits: edits}
	var used int
	if m.options.LinePrefix != "" {
		used = m.prefixedLines()
	} else {
		used = m.tokens(0)
	}
	m.copyTo(used)
	m.pending = append(m.pending[:0], m.pending[used:]...)

	dst, edits = m.out, m.edits
	m.pass = pass{}
	return dst, edits
}

// copyTo passes the text up to end on as it is.
func (p *pass) copyTo(end int) {
	p.out = append(p.out, p.src[p.copied:end]...)
	p.copied = end
}

// beginEdit starts to replace the text from start on. What is then appended to
// out takes its place.
func (p *pass) beginEdit(start int) {
	p.copyTo(start)
	p.edits = append(p.edits, Edit{Start: len(p.out)})
}

// endEdit ends the replacement of the text up to end.
func (p *pass) endEdit(end int) {
	edit := &p.edits[len(p.edits)-1]
	edit.End = len(p.out)
	edit.Original = slices.Clone(p.src[p.copied:end])
	p.copied = end
}

// replace puts other text in the place of that from start to end, and returns end.
func (m *Mender) replace(kind Kind, start, end int, with string) int {
	m.Counts[kind]++
	m.beginEdit(start)
	m.out = append(m.out, with...)
	m.endEdit(end)
	return end
}
