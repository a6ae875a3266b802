package mend

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/unnest/unnest/internal/data/scan"
)

// This file reads text in quotes.

// longestWithLines is how far the end of a text with a raw line break is looked
// for. A lost quote must not hold up all the records after it.
const longestWithLines = 4 << 20

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// text takes the text whose opening quote is at p.
func (m *Mender) text(p int) int {
	if m.src[p] == '"' {
		if end, _ := m.in.String(p); end != scan.Refused && m.isUTF8(p, end) {
			return end
		}
	}
	if end := m.requote(p); end != faulty {
		return end
	}
	end := m.textEnd(p)
	if end < 0 {
		return end
	}
	if m.src[p] == '\'' {
		m.Counts[SingleQuotes]++
	}
	m.beginEdit(p)
	m.appendText(m.src[p+1:end-1], m.src[p])
	m.endEdit(end)
	return end
}

// requote takes a text in single quotes that needs only double ones, as most of Python's do.
// It changes them where they stand, so that the text is copied along with its neighbours.
func (m *Mender) requote(p int) int {
	if m.src[p] != '\'' {
		return faulty
	}
	last := p + 1
	for !endsRequoting[m.in.At(last)] {
		last++
	}
	if m.in.At(last) != '\'' || !m.isUTF8(p, last) {
		return faulty
	}
	m.Counts[SingleQuotes]++
	m.src[p], m.src[last] = '"', '"'
	shift := len(m.out) - m.copied
	if m.requoted > m.copied && !slices.Contains(m.src[m.requoted:p], '"') {
		m.edits[len(m.edits)-1].End = last + 1 + shift
	} else {
		m.edits = append(m.edits, Edit{Start: p + shift, End: last + 1 + shift, Requoted: true})
	}
	m.requoted = last + 1
	return last + 1
}

// endsRequoting has the quotes, and the bytes that may not stand as they are between double ones.
var endsRequoting = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '\\' || isQuote(byte(c))
	}
	return table
}()

// textEnd returns the end of the text at p, if all of it can be mended.
func (m *Mender) textEnd(p int) int {
	const longestEscape = len(`\U0001F600`)
	quote := m.src[p]
	hasLines := false
	for i := p + 1; i < len(m.src); i++ {
		switch c := m.src[i]; {
		case hasLines && (i-p > longestWithLines || len(m.grammar.open) == 0):
			return faulty
		case c == quote && hasLines:
			return m.endOfLines(i + 1)
		case c == quote:
			return i + 1
		case c == '\n':
			hasLines = true
		case c == '\\':
			size, _ := readEscape(m.src[i:])
			if size == 0 && len(m.src)-i < longestEscape {
				return m.cutShort()
			}
			if size == 0 {
				return faulty
			}
			i += size - 1
		}
	}
	return m.cutShort()
}

// endOfLines returns end if a text with line breaks can end there. In a line of
// NDJSON that was cut short, the next quote is one that opens the next record's key.
func (m *Mender) endOfLines(end int) int {
	next := m.nextToken(end)
	if next == unfinished {
		return next
	}
	if c := m.in.At(next); c == ',' || c == ':' || scan.ClosesContainer(c) {
		return end
	}
	return faulty
}

// inJSON is the character that readEscape gives for an escape that JSON has too.
const inJSON = -1

// readEscape returns the size of the escape that text starts with, or 0 if it is
// none, and the character that it stands for.
func readEscape(text []byte) (size int, char rune) {
	if len(text) < len(`\n`) {
		return 0, 0
	}
	switch text[1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return len(`\n`), inJSON
	case '\'':
		return len(`\'`), '\''
	case 'u':
		size, _ = readHexEscape(text, len(`\u00e9`))
		return size, inJSON
	case 'x':
		return readHexEscape(text, len(`\xe9`))
	case 'U':
		return readHexEscape(text, len(`\U000000e9`))
	}
	return 0, 0
}

func readHexEscape(text []byte, size int) (int, rune) {
	if len(text) < size {
		return 0, 0
	}
	code, err := strconv.ParseUint(string(text[len(`\x`):size]), 16, 32)
	if err != nil || code > utf8.MaxRune {
		return 0, 0
	}
	return size, rune(code)
}

// appendText appends as a JSON string what stood between two such quotes.
func (m *Mender) appendText(body []byte, quote byte) {
	m.out = append(m.out, '"')
	for {
		plain := scan.PlainPrefix(body)
		m.appendUTF8(body[:plain])
		body = body[plain:]
		if len(body) == 0 {
			break
		}
		size, char := 1, rune(body[0])
		if char == '\\' {
			size, char = readEscape(body)
		}
		switch {
		case char == inJSON:
			m.out = append(m.out, body[:size]...)
		case body[0] < ' ':
			m.Counts[ControlCharacter]++
			m.appendCharacter(char)
		case body[0] == '\\' && body[1] != quote:
			m.Counts[Escape]++
			m.appendCharacter(char)
		default:
			m.appendCharacter(char) // It is a quote inside single quotes.
		}
		body = body[size:]
	}
	m.out = append(m.out, '"')
}

// appendCharacter appends a character as it may stand in a JSON string.
func (m *Mender) appendCharacter(char rune) {
	switch {
	case char == '"' || char == '\\':
		m.out = append(m.out, '\\', byte(char))
	case char < ' ' || !utf8.ValidRune(char):
		m.out = fmt.Appendf(m.out, `\u%04x`, char)
	default:
		m.out = utf8.AppendRune(m.out, char)
	}
}

// appendUTF8 appends text with U+FFFD for each byte that is not UTF-8.
func (m *Mender) appendUTF8(text []byte) {
	m.out = append(m.out, m.toUTF8(text)...)
}

// appendQuoted appends text that has no escapes as a JSON string.
func (m *Mender) appendQuoted(text []byte) {
	m.out = scan.AppendQuoted(m.out, m.toUTF8(text))
}

func (m *Mender) toUTF8(text []byte) []byte {
	if !m.options.Lenient || utf8.Valid(text) {
		return text
	}
	replacement := []byte(string(utf8.RuneError))
	valid := []byte(string(bytes.Runes(text)))
	m.Counts[BadByte] += int64(bytes.Count(valid, replacement) - bytes.Count(text, replacement))
	return valid
}
