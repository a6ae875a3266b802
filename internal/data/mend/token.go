package mend

import (
	"bytes"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/scan"
)

// This file reads the tokens of lenient text, apart from those in quotes.

// comment leaves out a comment. One with a line break still parts two lines.
func (m *Mender) comment(p int) int {
	end := m.commentEnd(p)
	switch {
	case end < 0:
		return end
	case bytes.IndexByte(m.src[p:end], '\n') >= 0:
		return m.replace(Comment, p, end, "\n")
	default:
		return m.replace(Comment, p, end, " ")
	}
}

func (m *Mender) commentEnd(p int) int {
	rest := m.src[p:]
	switch {
	case len(rest) < len("//"):
		return m.cutShort()
	case rest[1] == '/':
		if length := bytes.IndexAny(rest, "\r\n"); length >= 0 {
			return p + length
		}
		if m.ended {
			return len(m.src)
		}
		return unfinished
	case rest[1] != '*':
		return faulty
	case m.grammar.noCommentEnds:
		return m.cutShort()
	}
	length := bytes.Index(rest[len("/*"):], []byte("*/"))
	if length < 0 {
		m.grammar.noCommentEnds = true
		return m.cutShort()
	}
	return p + length + len("/**/")
}

// nextToken looks past white space and comments. It never finds a fault.
func (m *Mender) nextToken(p int) int {
	for {
		p = m.in.Space(p)
		if p == len(m.src) && !m.ended {
			return unfinished
		}
		if m.in.At(p) != '/' {
			return p
		}
		switch end := m.commentEnd(p); end {
		case unfinished:
			return end
		case faulty:
			return p
		default:
			p = end
		}
	}
}

// wordEnd returns the end of the name or number at p.
func (m *Mender) wordEnd(p int) int {
	end := p
	for isWordByte(m.in.At(end)) {
		end++
	}
	switch {
	case end == p:
		return faulty
	case end == len(m.src) && !m.ended:
		return unfinished
	default:
		return end
	}
}

func isWordByte(c byte) bool {
	isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c >= utf8.RuneSelf
	return isLetter || scan.IsDigit(c) || c == '_' || c == '$' || c == '-' || c == '+' || c == '.'
}

var pythonWords = map[string]string{"True": "true", "False": "false", "None": "null"}

// word takes a value that has no quotes.
func (m *Mender) word(p int) int {
	end := m.wordEnd(p)
	if end < 0 {
		return end
	}
	if m.in.Value(p, 0) == end {
		return end
	}
	if json, ok := pythonWords[string(m.src[p:end])]; ok {
		return m.replace(PythonWord, p, end, json)
	}
	return faulty
}

// bareKey takes a key that has no quotes. Only a colon shows a word to be one.
func (m *Mender) bareKey(p int) int {
	end := m.wordEnd(p)
	if end < 0 {
		return end
	}
	colon := m.nextToken(end)
	if colon == unfinished {
		return colon
	}
	if m.in.At(colon) != ':' {
		return faulty
	}
	m.Counts[BareKey]++
	m.beginEdit(p)
	m.appendQuoted(m.src[p:end])
	m.endEdit(end)
	return end
}
