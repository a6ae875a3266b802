package xlsx

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
)

// startsLikeFormula reports whether Excel would run text once a user edits it.
func startsLikeFormula(text []byte) bool {
	return len(text) > 0 && strings.IndexByte("=+-@", text[0]) >= 0
}

// textCell writes an inline string, which is never a formula.
func (s *sheet) textCell(column int, text []byte, look style) error {
	// Text has no more UTF-16 units than bytes, so most of it needs no count.
	if len(text) > maxCellLength && excelLength(text) > maxCellLength {
		return cellTooLong(s.table, s.row-1, column, text)
	}
	if s.sampling {
		s.widths.fitText(column, text)
	}

	s.startCell(column, look)
	s.add(` t="inlineStr"><is>`)
	var hasControls bool
	if runLength(text) == len(text) {
		s.buf, hasControls = appendTextElement(s.buf, text)
	} else {
		s.buf, hasControls = appendRuns(s.buf, text)
	}
	s.add("</is></c>")

	if hasControls {
		s.changes.count(controlEscaped, column)
	}
	return nil
}

// appendRuns writes text that looks like one of Excel's escapes, _xHHHH_. It
// cuts each of those across two runs, which every reader joins again. Escaping
// the underscore as _x005F_ would also serve, but not every reader undoes that.
func appendRuns(dst, text []byte) (xml []byte, hasControls bool) {
	for len(text) > 0 {
		length := runLength(text)
		var found bool
		dst = append(dst, "<r>"...)
		dst, found = appendTextElement(dst, text[:length])
		dst = append(dst, "</r>"...)
		hasControls = hasControls || found
		text = text[length:]
	}
	return dst, hasControls
}

// runLength returns the length of text up to and including the underscore of
// the first thing that looks like an escape. Without one, that is all of text.
func runLength(text []byte) int {
	length := 0
	for {
		skipped := bytes.IndexByte(text[length:], '_')
		if skipped < 0 {
			return len(text)
		}
		underscore := length + skipped
		length = underscore + 1
		if looksEscaped(text[underscore:]) {
			return length
		}
	}
}

// looksEscaped reports whether text starts with _xHHHH. It does not ask for the
// closing underscore, which could come from a true escape that follows.
func looksEscaped(text []byte) bool {
	if len(text) < len("_xHHHH") || text[0] != '_' || text[1] != 'x' {
		return false
	}
	return len(bytes.Trim(text[2:6], "0123456789abcdefABCDEF")) == 0
}

// appendTextElement appends text as a t element. It reports whether the text
// has characters that XML cannot hold, which get Excel's own escape.
func appendTextElement(dst, text []byte) (xml []byte, hasControls bool) {
	// Excel trims white space unless it is told not to.
	if len(text) > 0 && (text[0] <= ' ' || text[len(text)-1] <= ' ') {
		dst = append(dst, `<t xml:space="preserve">`...)
	} else {
		dst = append(dst, "<t>"...)
	}

	copied := 0
	for i, c := range text {
		if isOrdinary(c) {
			continue
		}
		dst = append(dst, text[copied:i]...)
		copied = i + 1
		switch {
		case c == '<':
			dst = append(dst, "&lt;"...)
		case c == '>':
			dst = append(dst, "&gt;"...)
		case c == '&':
			dst = append(dst, "&amp;"...)
		case c == '\r': // A parser would turn a bare one into LF.
			dst = append(dst, "&#13;"...)
		case c < ' ' && c != '\t' && c != '\n':
			dst = fmt.Appendf(dst, "_x%04X_", c)
			hasControls = true
		case bytes.HasPrefix(text[i:], []byte("\uFFFE")), bytes.HasPrefix(text[i:], []byte("\uFFFF")):
			r, size := utf8.DecodeRune(text[i:])
			dst = fmt.Appendf(dst, "_x%04X_", r)
			copied = i + size
			hasControls = true
		default:
			dst = append(dst, c)
		}
	}
	dst = append(dst, text[copied:]...)
	return append(dst, "</t>"...), hasControls
}

// isOrdinary is a quick test for most of the bytes that need no escape. The
// byte 0xEF starts U+FFFE and U+FFFF, which XML forbids.
func isOrdinary(c byte) bool {
	if c > '>' {
		return c != 0xEF
	}
	return c >= ' ' && c < '<' && c != '&'
}
