package text

import (
	"bytes"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

// csvSyntax is the [syntax] of CSV and TSV.
type csvSyntax struct {
	sorter
	delimiter byte
	// delimiters holds all the delimiters of one row, so that one copy from it
	// writes any number of empty fields.
	delimiters []byte
	// formulaStarts holds the first bytes of text that may need an escape. It is
	// empty where formulas are written bare.
	formulaStarts byteSet
	// escaped counts the formulas that got an escape.
	escaped int64
}

func newCSVSyntax(format CSV, columns int) *csvSyntax {
	// A row without columns is an empty line, the same as a row of one null.
	fields := max(1, columns)
	s := &csvSyntax{sorter: newSorter(fields), delimiter: format.delimiter()}
	if !format.BareFormulas {
		s.formulaStarts = formulaStarts
	}
	s.delimiters = padded(bytes.Repeat([]byte{s.delimiter}, fields-1))
	return s
}

func (s *csvSyntax) appendRows(out *output, b *row.Batch, at, limit int) int {
	next := s.appendOrdinaryRows(out, b, at, limit)
	if next > at {
		return next
	}
	return s.appendRow(out, b, at)
}

// appendRow encodes the row at b.Data()[at] and returns the start of the next. It
// takes any row on any processor, and the assembly must agree with it.
func (s *csvSyntax) appendRow(out *output, b *row.Batch, at int) int {
	columns, next := s.load(b, at)
	huge := next-at > hugeRow
	buf := out.buf
	previous := int32(0)
	for _, column := range columns {
		buf = appendShort(buf, s.delimiters[previous:column])
		previous = column

		tag, text := s.take(b, column)
		isText := tag >= table.TagPlain
		if !isText && !huge {
			// Nulls, booleans and numbers need neither quotes nor an escape.
			buf = appendShort(buf, text)
			continue
		}
		quoted := isText && s.needsQuotes(tag, text)
		if quoted {
			buf = append(buf, '"')
		}
		if len(text) > 0 && s.formulaStarts[text[0]] && isFormula(text) {
			buf = append(buf, '\'')
			s.escaped++
		}
		switch {
		case huge:
			out.buf = buf
			writeHugeField(out, text)
			buf = out.buf
		case quoted:
			buf = appendDoublingQuotes(buf, text)
		default:
			buf = appendShort(buf, text)
		}
		if quoted {
			buf = append(buf, '"')
		}
	}
	buf = append(buf, s.delimiters[previous:]...)
	buf = append(buf, '\n')
	out.buf = buf
	return next
}

func (s *csvSyntax) needsQuotes(tag table.Tag, text []byte) bool {
	// Empty text is quoted to tell it from null.
	if len(text) == 0 || bytes.IndexByte(text, s.delimiter) >= 0 {
		return true
	}
	// The tag of plain text vouches that it has no quote or line break.
	if tag == table.TagPlain {
		return false
	}
	return bytes.IndexByte(text, '"') >= 0 || bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0
}

// writeHugeField writes the inside of a field a piece at a time.
func writeHugeField(out *output, text []byte) {
	for piece := range slices.Chunk(text, pieceSize) {
		out.buf = appendDoublingQuotes(out.buf, piece)
		out.flushIfFull()
	}
}

// appendDoublingQuotes appends text with each of its quotes written twice.
func appendDoublingQuotes(dst, text []byte) []byte {
	for {
		quote := bytes.IndexByte(text, '"')
		if quote < 0 {
			return append(dst, text...)
		}
		dst = appendShort(dst, text[:quote+1])
		dst = append(dst, '"')
		text = text[quote+1:]
	}
}
