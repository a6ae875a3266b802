package mend

import (
	"bytes"
	"iter"

	"github.com/unnest/unnest/internal/data/scan"
)

// prefixedLines mends the whole lines of a log, and returns where they end.
func (m *Mender) prefixedLines() int {
	all, ended := m.src, m.ended
	opening := append(scan.AppendQuoted([]byte("{"), []byte(m.options.LinePrefix)), ':')
	start := 0
	if m.grammar.inBadLine {
		start = m.restOfBadLine(0)
	}
	for line, endsInCR := range logLines(all[start:]) {
		if !ended && !endsInCR && !bytes.HasSuffix(line, []byte{'\n'}) {
			break
		}
		// Each line is a text of its own, so that a fault cannot reach the next.
		end := start + len(bytes.TrimRight(line, scan.WhiteSpace))
		if end > start {
			m.src = all[:end]
			m.ended = true
			m.prefixedLine(start, opening)
		}
		start += len(line)
		if endsInCR {
			m.src = all
			m.beginEdit(start - 1)
			m.out = append(m.out, '\n')
			m.endEdit(start)
		}
	}
	m.src = all
	return start
}

// logLines is like [bytes.Lines], but a CR that other text than an LF follows ends a line too.
func logLines(text []byte) iter.Seq2[[]byte, bool] {
	return func(yield func(line []byte, endsInCR bool) bool) {
		for line := range bytes.Lines(text) {
			for {
				size := bytes.IndexByte(line, '\r') + 1
				if size == 0 || size == len(line) || line[size] == '\n' {
					break
				}
				if !yield(line[:size], true) {
					return
				}
				line = line[size:]
			}
			if !yield(line, false) {
				return
			}
		}
	}
}

// prefixedLine makes the prefix of the line at start the first member of its record.
func (m *Mender) prefixedLine(start int, opening []byte) {
	prefix, _, hasRecord := bytes.Cut(m.src[start:], []byte{'{'})
	afterBrace := start + len(prefix) + 1
	prefix = bytes.Trim(prefix, scan.WhiteSpace)

	m.beginEdit(start)
	m.out = append(m.out, opening...)
	if len(prefix) == 0 {
		m.out = append(m.out, "null"...)
	} else {
		m.appendQuoted(prefix)
	}
	if !hasRecord {
		m.out = append(m.out, '}')
		m.endEdit(len(m.src))
		return
	}
	comma := len(m.out)
	m.out = append(m.out, ',')
	m.endEdit(afterBrace)

	if m.options.Lenient {
		m.restOfRecord(afterBrace)
	}
	m.copyTo(len(m.src))
	if bytes.HasPrefix(bytes.TrimLeft(m.out[comma+1:], scan.WhiteSpace), []byte{'}'}) {
		m.out[comma] = ' ' // The record has no members of its own.
	}
}

// restOfRecord mends a line from p on, which is just inside its first brace.
func (m *Mender) restOfRecord(p int) {
	// The zero keeps the scanner from running on into the next line.
	end := len(m.src)
	hidden := m.in.At(end)
	m.in.Set(end, 0)
	m.grammar = grammar{open: append(m.grammar.open[:0], '}'), next: anEntryOrCloser, stopAtFault: true}
	m.tokens(p)
	m.in.Set(end, hidden)
}
