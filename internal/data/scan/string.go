package scan

import (
	"unsafe"

	"github.com/unnest/unnest/internal/data/swar"
)

// Inside a string a byte is special if it is a quote, a backslash or a control
// byte. All others are plain: they stand for themselves.

// The lengths of escapes.
const (
	letterEscapeSize  = len(`\n`)
	unicodeEscapeSize = len(`\u0000`)
)

// unescaped maps the letter after a backslash to its byte. It has 0 for u, and
// for letters that are no escape.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// hexValue maps a hex digit to its value, and every other byte to -1.
var hexValue = func() (table [256]int8) {
	for c := range table {
		table[c] = -1
	}
	for value := range int8(16) {
		table["0123456789abcdef"[value]] = value
		table["0123456789ABCDEF"[value]] = value
	}
	return table
}()

// hex returns the value of the four hex digits at p. If a byte is no hex digit,
// its -1 makes the result negative.
func (t Text) hex(p int) rune {
	return rune(hexValue[t.At(p)])<<12 |
		rune(hexValue[t.At(p+1)])<<8 |
		rune(hexValue[t.At(p+2)])<<4 |
		rune(hexValue[t.At(p+3)])
}

// specials marks the first special byte of word. Bytes after that one may be
// marked wrongly.
func specials(word uint64) uint64 {
	// Flipping bit 1 turns a quote into 0x20 and keeps the control bytes below
	// that, so one subtraction finds both. The other finds backslashes. A byte
	// that had its high bit before is part of a longer character.
	return (((word ^ 2*swar.Ones) - 0x21*swar.Ones) | ((word ^ '\\'*swar.Ones) - swar.Ones)) &^ word & swar.Highs
}

// Plain passes over bytes that stand for themselves in a string.
func (t Text) Plain(p int) int { return p + plain(unsafe.Add(t.base, p)) }

// plainPortable counts the plain bytes at src.
func plainPortable(src unsafe.Pointer) int {
	for p := 0; ; p += swar.Size {
		if marks := specials(Text{src}.Word(p)); marks != 0 {
			return p + swar.First(marks)
		}
	}
}

// String passes over the string whose opening quote is at p. The string is
// unusual if it has an escape that [AppendQuoted] might not write.
func (t Text) String(p int) (end int, unusual bool) {
	p = t.Plain(p + 1)
	for t.At(p) == '\\' {
		switch letter := t.At(p + 1); {
		case letter == 'u' && t.hex(p+2) >= 0:
			p += unicodeEscapeSize
			unusual = true
		case unescaped[letter] != 0:
			p += letterEscapeSize
			unusual = unusual || letter == '/'
		default:
			return Refused, false
		}
		// Escapes often come in a row, and then the call is saved.
		if t.At(p) != '\\' {
			p = t.Plain(p)
		}
	}
	if t.At(p) != '"' {
		return Refused, false
	}
	return p + 1, unusual
}
