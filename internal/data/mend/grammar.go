package mend

import (
	"bytes"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/scan"
)

// This file follows the structure of lenient text. Each function takes the start
// of a token and returns its end, or one of these two, and then changes nothing.
const (
	// faulty stands for a token that cannot be mended.
	faulty = scan.Refused
	// unfinished stands for a token that takes more text to judge.
	unfinished = -2
)

// grammar is how far the text has come in its structure.
type grammar struct {
	// open has the closing bracket of each open object and list.
	open []byte
	next expectation
	// inBadLine is set while the rest of a line with a fault is passed over.
	inBadLine bool
	// before is what [scan.LastOnLine] gives for the text before the pending one.
	before byte
	// inCall is set from the opening parenthesis of a call to its closing one.
	inCall bool
	// stopAtFault leaves all that follows a fault unread.
	stopAtFault bool

	// The rest holds for one stretch of text, and keeps its reading linear.

	// allUTF8 says that no part of it needs to be checked again.
	allUTF8 bool
	// refusedAt is where the strict grammar last refused a value.
	refusedAt int
	// noCommentEnds says that there is no further */.
	noCommentEnds bool
}

// expectation is what may come next.
type expectation uint8

const (
	aRecord         expectation = iota // at the top level, where a comma may stand too
	aRecordOnly                        // at the top level, after a comma or a scalar
	anEntryOrCloser                    // after an opening bracket or a comma
	aColon
	aValue
	aCommaOrCloser
)

// tokens mends the text from p on, and returns how far it got.
func (m *Mender) tokens(p int) int {
	g := &m.grammar
	g.allUTF8 = utf8.Valid(m.src[p:])
	g.refusedAt = 0
	g.noCommentEnds = false
	for p < len(m.src) {
		if g.inBadLine {
			p = m.restOfBadLine(p)
			continue
		}
		p = m.in.Space(p)
		if p == len(m.src) {
			break
		}
		end := m.token(p)
		if end == unfinished || end == faulty && g.stopAtFault {
			break
		}
		if end == faulty {
			m.recoverAt(p)
			continue
		}
		p = end
	}
	g.before = scan.LastOnLine(m.src[:p], g.before)
	return p
}

// recoverAt goes on after a fault at p. Only NDJSON can be read past one, so a
// new record starts with the next line. A fault at the very start of a line is
// that the line before was cut short.
func (m *Mender) recoverAt(p int) {
	g := &m.grammar
	startsLine := scan.LastOnLine(m.src[:p], g.before) == 0
	g.inBadLine = !startsLine || len(g.open) == 0
	g.open = g.open[:0]
	g.next = aRecord
}

func (m *Mender) restOfBadLine(p int) int {
	length := bytes.IndexByte(m.src[p:], '\n')
	if length < 0 {
		return len(m.src)
	}
	m.grammar.inBadLine = false
	return p + length
}

// token takes whatever may stand at p.
func (m *Mender) token(p int) int {
	g := &m.grammar
	c := m.src[p]
	switch {
	case c == '/':
		return m.comment(p)
	case len(g.open) == 0:
		return m.topLevel(p)
	case g.next == aValue:
		return m.value(p)
	case g.next == aColon:
		if c != ':' {
			return faulty
		}
		g.next = aValue
		return p + 1
	case c == g.closer():
		g.open = g.open[:len(g.open)-1]
		g.endValue(true)
		return p + 1
	case g.next == aCommaOrCloser:
		return m.comma(p)
	case g.closer() == '}':
		return m.key(p)
	default:
		return m.value(p)
	}
}

func (g *grammar) closer() byte { return g.open[len(g.open)-1] }

// endValue notes that a value has ended. At the top level no comma may follow a
// scalar, or else a line of CSV would pass for several records.
func (g *grammar) endValue(isContainer bool) {
	switch {
	case len(g.open) > 0:
		g.next = aCommaOrCloser
	case isContainer:
		g.next = aRecord
	default:
		g.next = aRecordOnly
	}
}

// topLevel takes a record, or what may stand between two.
func (m *Mender) topLevel(p int) int {
	g := &m.grammar
	c := m.src[p]
	if (c == ',' || c == ';') && g.next == aRecord {
		g.next = aRecordOnly
		// The line break lets each record be rejected by itself.
		return m.replace(RecordComma, p, p+1, "\n")
	}
	if c == ')' {
		return m.parenthesis(p)
	}
	if end := m.statement(p); end != faulty {
		return end
	}
	return m.value(p)
}

// comma takes the comma after an entry, and leaves it out if no entry follows.
func (m *Mender) comma(p int) int {
	if m.src[p] != ',' {
		return faulty
	}
	next := m.nextToken(p + 1)
	if next == unfinished {
		return next
	}
	m.grammar.next = anEntryOrCloser
	if m.in.At(next) == m.grammar.closer() {
		m.replace(TrailingComma, p, p+1, " ")
	}
	return p + 1
}

func (m *Mender) key(p int) int {
	var end int
	if isQuote(m.src[p]) {
		end = m.text(p)
	} else {
		end = m.bareKey(p)
	}
	if end >= 0 {
		m.grammar.next = aColon
	}
	return end
}

func (m *Mender) value(p int) int {
	var end int
	switch c := m.src[p]; {
	case scan.OpensContainer(c):
		return m.container(p)
	case isQuote(c):
		end = m.text(p)
	default:
		end = m.word(p)
	}
	if end >= 0 {
		m.grammar.endValue(false)
	}
	return end
}

// container passes over a valid object or list at the speed of the strict
// grammar, and goes into any other.
func (m *Mender) container(p int) int {
	g := &m.grammar
	if p >= g.refusedAt {
		end := m.in.Value(p, 0)
		if end != scan.Refused && m.isUTF8(p, end) {
			g.endValue(true)
			return end
		}
		g.refusedAt = end
		if end == scan.Refused {
			g.refusedAt = m.in.Stop
		}
	}
	g.open = append(g.open, scan.Closer(m.src[p]))
	g.next = anEntryOrCloser
	return p + 1
}

func (m *Mender) isUTF8(start, end int) bool {
	return m.grammar.allUTF8 || utf8.Valid(m.src[start:end])
}

// cutShort is the result for a token that the text ends in.
func (m *Mender) cutShort() int {
	if m.ended {
		return faulty
	}
	return unfinished
}
