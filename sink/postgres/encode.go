package postgres

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/table"
)

const (
	// bufferBytes bounds what an encoder prepares ahead. A null takes four
	// bytes here and none in a batch, so a sparse batch can grow a thousandfold.
	bufferBytes = 2 << 20

	// A field starts with its length in four bytes. A null has the length -1.
	lengthBytes = 4
	nullLength  = math.MaxUint32

	// PostgreSQL counts time from the year 2000, which is so long after 1970.
	epochDays   = 10957
	epochMicros = epochDays * 86400 * 1e6

	// nulReplacement stands in for NUL, which PostgreSQL's text cannot hold.
	nulReplacement = "\uFFFD"
)

var bigEndian = binary.BigEndian

// encoder turns batches into the rows of binary COPY.
type encoder struct {
	writer *writer
	batch  *row.Batch
	// next is where the first row that is not encoded yet starts in the batch.
	next int
	// out holds the rows that are ready to send.
	out []byte
	// cells and digits are room for one row and for one decimal.
	cells  []table.Cell
	digits []byte
}

func (e *encoder) Encode(b *table.Batch) error {
	e.batch = (*row.Batch)(b)
	e.next = 0
	e.fill()
	return nil
}

// Flush sends what Encode prepared, and then the rest of a batch that did not fit.
func (e *encoder) Flush() error {
	for len(e.out) > 0 {
		if err := e.writer.send(e.out); err != nil {
			return err
		}
		e.fill()
	}
	return nil
}

// fill replaces out with the next rows. A row is its number of fields, and then the fields.
func (e *encoder) fill() {
	out := e.out[:0]
	columns := e.writer.table.Columns
	for e.next < len(e.batch.Data()) && len(out) < bufferBytes {
		rowStart := e.next
		e.next = row.Scatter(e.batch, e.next, e.cells)
		if size := e.next - rowStart; size > bufferBytes {
			// Growing by steps would copy a large row, and leave that copy as garbage.
			out = slices.Grow(out, size+size/64)
		}
		out = bigEndian.AppendUint16(out, uint16(len(columns)))
		for i, cell := range e.cells {
			if cell.IsNull() {
				out = bigEndian.AppendUint32(out, nullLength)
				continue
			}
			// The length is filled in once it is known.
			out = bigEndian.AppendUint32(out, 0)
			start := len(out)
			if e.writer.isJSONB[i] {
				out = e.startJSONB(out, cell.Text)
			}
			out = e.appendValue(out, cell, &columns[i].Type)
			bigEndian.PutUint32(out[start-lengthBytes:], uint32(len(out)-start))
		}
	}
	e.out = out
}

// appendValue appends a cell in the binary form of its column's type.
func (e *encoder) appendValue(dst []byte, cell table.Cell, t *table.Type) []byte {
	switch t.Kind {
	case table.Int64:
		return bigEndian.AppendUint64(dst, uint64(cell.Int64()))
	case table.Float64:
		return bigEndian.AppendUint64(dst, math.Float64bits(cell.Float64()))
	case table.Bool:
		if cell.Bool() {
			return append(dst, 1)
		}
		return append(dst, 0)
	case table.Decimal:
		e.digits = cell.AppendDecimal(e.digits[:0], t.Scale)
		return appendNumeric(dst, e.digits)
	case table.Date:
		return bigEndian.AppendUint32(dst, uint32(cell.Days()-epochDays))
	case table.Timestamp, table.TimestampTZ:
		return bigEndian.AppendUint64(dst, uint64(cell.Micros()-epochMicros))
	case table.Bytes:
		return cell.AppendBytes(dst)
	case table.JSON:
		return e.appendJSON(dst, cell.Text)
	default:
		return e.appendText(dst, cell)
	}
}

// appendText replaces each NUL, which only a cell with TagText can hold.
func (e *encoder) appendText(dst []byte, cell table.Cell) []byte {
	text := cell.Text
	if cell.Tag != table.TagText {
		return append(dst, text...)
	}
	for {
		i := bytes.IndexByte(text, 0)
		if i < 0 {
			return append(dst, text...)
		}
		dst = append(dst, text[:i]...)
		dst = append(dst, nulReplacement...)
		e.writer.nuls.Add(1)
		text = text[i+1:]
	}
}

// appendJSON replaces the escape for NUL. The type json would store it, but
// then refuses every operator on that value.
func (e *encoder) appendJSON(dst, text []byte) []byte {
	const escapedNUL = `\u0000`
	for {
		before, after, found := bytes.Cut(text, []byte(escapedNUL))
		dst = append(dst, before...)
		if !found {
			return dst
		}
		// After an odd number of backslashes, the one here is itself escaped.
		backslashes := len(before) - len(bytes.TrimRight(before, `\`))
		if backslashes%2 == 1 {
			dst = append(dst, escapedNUL...)
		} else {
			dst = append(dst, nulReplacement...)
			e.writer.nuls.Add(1)
		}
		text = after
	}
}

// appendNumeric appends a number, written without an exponent, as a numeric. That
// is a header and then digits in base 10,000, grouped from the point outwards.
// The server strips groups of zeros at both ends.
func appendNumeric(dst, text []byte) []byte {
	const (
		groupDigits  = 4
		negativeSign = 0x4000
	)
	var sign uint16
	if text[0] == '-' {
		sign, text = negativeSign, text[1:]
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	wholeGroups := (len(whole) + groupDigits - 1) / groupDigits
	fractionGroups := (len(fraction) + groupDigits - 1) / groupDigits

	// The header has the number of groups, the first one's power of 10,000, the sign and the scale.
	dst = bigEndian.AppendUint16(dst, uint16(wholeGroups+fractionGroups))
	dst = bigEndian.AppendUint16(dst, uint16(wholeGroups-1))
	dst = bigEndian.AppendUint16(dst, sign)
	dst = bigEndian.AppendUint16(dst, uint16(len(fraction)))

	for first := -wholeGroups * groupDigits; first < fractionGroups*groupDigits; first += groupDigits {
		var group uint16
		for place := first; place < first+groupDigits; place++ {
			group = group*10 + digitAt(whole, fraction, place)
		}
		dst = bigEndian.AppendUint16(dst, group)
	}
	return dst
}

// digitAt returns a number's digit at a place, where 0 is the first place after
// the point and -1 the last before it. Beyond the written digits there are zeros.
func digitAt(whole, fraction []byte, place int) uint16 {
	switch {
	case place < -len(whole) || place >= len(fraction):
		return 0
	case place < 0:
		return uint16(whole[len(whole)+place] - '0')
	default:
		return uint16(fraction[place] - '0')
	}
}
