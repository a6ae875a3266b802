package draft

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/row"
	"github.com/unnest/unnest/internal/data/swar"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/table"
)

// spellings is what it takes, beside the values of one column in one batch, to get their
// cells back. Each value has a code of one byte, and a few have extra bytes too.
//
//	Type       The code says
//	string     the cell's tag, and whether it is in the slot for {} and []
//	int64      nothing, as only -0 is spelled in another way than its value prints
//	float64    the length of the text, which tells how many decimals it has; or 0, for the shortest
//	decimal    nothing, as most have just the decimals of their type
//	timestamp  the separator, the zone and the number of decimals
//
// Booleans and dates have only one spelling.
type spellings struct {
	codes, extra []byte
}

const (
	// verbatim is the code of a value whose whole text is among the extra bytes.
	verbatim = 0xff
	// inEmptySlot is added to a tag.
	inEmptySlot = 0x08
	// longFloat is added to the number of decimals of a float that has more digits than
	// are sure to survive. An extra byte then has the last two.
	longFloat = 0x40
	// shortFloat is the most characters of a number whose digits all survive in a float.
	shortFloat = literal.SafeDigits + len(".")
	// timeFormShift is the position of a time's separator and zone, above its decimals.
	timeFormShift = 4
)

// A time's form is the index of its separator, plus that of its zone times the separators.
const (
	separators = "Tt "
	dateSize   = len(time.DateOnly)
	timeSize   = len(time.DateTime)
)

var zones = [...]string{"", "Z", "z", "+00:00", "-00:00"}

// note sets the code of each span of data, and reports whether it has also parsed them.
func (s *spellings) note(c Column, data []byte, spans []uint64) (isParsed bool) {
	switch c.Type.Kind {
	case table.String:
		s.noteTags(c, data, spans)
	case table.Int64:
		s.noteIntegers(data, spans)
	case table.Decimal:
		s.noteDecimals(c.Type.Scale, data, spans)
	case table.Float64:
		s.noteFloats(data, spans)
		return true
	case table.Timestamp, table.TimestampTZ:
		for i, span := range spans {
			s.noteTime(i, literal.SpanText(data, span))
		}
	default:
		s.codes = s.codes[:0]
	}
	return false
}

// noteUsual notes that all values are spelled as a typed source prints them.
func (s *spellings) noteUsual(kind table.Kind) {
	var code byte
	switch kind {
	case table.String:
		code = byte(table.TagText)
	case table.TimestampTZ:
		code = byte(slices.Index(zones[:], "Z") * len(separators) << timeFormShift)
	}
	s.codes, s.extra = append(s.codes[:0], code), s.extra[:0]
}

// noteDecimals notes those that are not printed with just the decimals of their type.
func (s *spellings) noteDecimals(scale int, data []byte, spans []uint64) {
	clear(s.codes)
	var buffer [32]byte
	for i, span := range spans {
		text := literal.SpanText(data, span)
		if !bytes.Equal(text, literal.AppendScaled(buffer[:0], literal.Scaled64(text, scale), scale)) {
			s.noteVerbatim(i, text)
		}
	}
}

func (s *spellings) noteVerbatim(i int, text []byte) {
	s.codes[i] = verbatim
	s.extra = appendSized(s.extra, text)
}

// codeOfTag takes plain text for any text, which nothing after a draft tells apart.
// So the codes of most columns are all the same.
var codeOfTag = [8]byte{
	table.TagBool: byte(table.TagBool), table.TagNumber: byte(table.TagNumber), table.TagNonFinite: byte(table.TagNonFinite),
	table.TagPlain: byte(table.TagText), table.TagText: byte(table.TagText), table.TagJSON: byte(table.TagJSON),
}

func (s *spellings) noteTags(c Column, data []byte, spans []uint64) {
	if c.OnlyText {
		s.codes = append(s.codes[:0], byte(table.TagText))
		return
	}
	codes := s.codes[:len(spans)]
	for i, span := range spans {
		slot, tag := row.HeadOf(data, vector.SpanStart(span), vector.SpanLength(span))
		code := codeOfTag[tag&7]
		if int32(slot) == c.EmptySlot {
			code |= inEmptySlot
		}
		codes[i] = code
	}
}

func (s *spellings) noteIntegers(data []byte, spans []uint64) {
	const minusZero = '-' | '0'<<8
	clear(s.codes)
	data = data[:len(data)+1] // A text of one digit may be the last.
	for i, span := range spans {
		if binary.LittleEndian.Uint16(data[vector.SpanStart(span):]) == minusZero {
			s.noteVerbatim(i, literal.SpanText(data, span))
		}
	}
}

// noteFloats parses the spans too, since that finds the few that need a closer look.
func (s *spellings) noteFloats(data []byte, spans []uint64) {
	codes := s.codes[:len(spans)]
	for i, span := range spans {
		codes[i] = byte(span)
	}
	literal.Float64sTelling(data, spans, func(from, to int) {
		for i := from; i < to; i++ {
			s.noteFloat(i, literal.SpanText(data, spans[i]))
		}
	})
}

// noteFloat mends the code of a float, unless its length is all that it takes.
func (s *spellings) noteFloat(i int, text []byte) {
	isPlain := !hasLetter(text)
	if isPlain && len(text) <= shortFloat {
		return
	}
	point := pointOf(text)
	decimals := len(text) - point - 1
	// A float column has no more than 17 digits that count, but any number of zeros may follow them.
	if !isPlain || point < 0 || decimals < 2 || decimals >= longFloat || text[len(text)-1] == '0' {
		s.noteVerbatim(i, text)
		return
	}
	s.codes[i] = longFloat + byte(decimals)
	s.extra = append(s.extra, 10*(text[len(text)-2]-'0')+text[len(text)-1]-'0')
}

// hasLetter reports whether a number has an exponent, or is NaN or an infinity.
func hasLetter(number []byte) bool {
	const letterBits = 0x40 * swar.Ones // No digit, point or sign has that bit.
	if len(number) < swar.Size {
		return slices.ContainsFunc(number, func(c byte) bool { return c > '9' })
	}
	// The last word overlaps the one before it.
	union := swar.Load(number[len(number)-swar.Size:])
	for ; len(number) > swar.Size; number = number[swar.Size:] {
		union |= swar.Load(number)
	}
	return union&letterBits != 0
}

// pointOf returns the place of a number's point, or -1. Most have it in their first word.
func pointOf(number []byte) int {
	if len(number) >= swar.Size {
		points := swar.Matches(swar.Load(number), '.')
		if points != 0 {
			return swar.First(points)
		}
	}
	return bytes.IndexByte(number, '.')
}

func (s *spellings) noteTime(i int, text []byte) {
	zone := 0
	switch last := text[len(text)-1]; {
	case last == 'Z':
		zone = 1
	case last == 'z':
		zone = 2
	case len(text) == timeSize:
	case text[len(text)-len("+00:00")] == '+':
		zone = 3
	case text[len(text)-len("-00:00")] == '-':
		zone = 4
	}
	decimals := max(0, len(text)-timeSize-len(zones[zone])-len("."))
	if decimals >= 1<<timeFormShift {
		s.noteVerbatim(i, text)
		return
	}
	separator := 0
	for text[dateSize] != separators[separator] {
		separator++
	}
	s.codes[i] = byte((separator+zone*len(separators))<<timeFormShift | decimals)
}

// cell returns value i of v as the cell that it came from, and the slot of that. It must
// be called for each value in turn. A new text is appended to buffer, which is empty.
func (s *spellings) cell(buffer []byte, c Column, v *vector.Vector, i int) (_ table.Cell, slot int32) {
	var code byte
	if len(s.codes) > 0 {
		code = s.codes[min(i, len(s.codes)-1)]
	}
	word := v.Values[i]
	switch kind := c.Type.Kind; {
	case !c.Spelled && vector.UsesSpans(c.Type):
		return vector.SpanCell(buffer, c.Type, literal.SpanText(v.Data, word)), c.Slot
	case !c.Spelled:
		return vector.WordCell(buffer, c.Type, word), c.Slot
	case kind == table.String:
		cell := table.Cell{Tag: table.Tag(code &^ inEmptySlot), Text: literal.SpanText(v.Data, word)}
		if code&inEmptySlot != 0 {
			return cell, c.EmptySlot
		}
		return cell, c.Slot
	case code == verbatim:
		cell := vector.WordCell(buffer, c.Type, word) // This tells the tag.
		cell.Text, s.extra = cutSized(s.extra)
		return cell, c.Slot
	case kind == table.Float64:
		return table.Cell{Tag: table.TagNumber, Text: s.appendFloat(buffer, math.Float64frombits(word), code)}, c.Slot
	case kind == table.Timestamp || kind == table.TimestampTZ:
		return table.Cell{Tag: table.TagPlain, Text: appendTime(buffer, int64(word), code)}, c.Slot
	default:
		return vector.WordCell(buffer, c.Type, word), c.Slot
	}
}

func (s *spellings) appendFloat(dst []byte, f float64, code byte) []byte {
	if code == 0 {
		return mark.AppendFloat(dst, f, 64)
	}
	if code < longFloat {
		whole := len(strconv.AppendInt(dst, int64(math.Abs(f)), 10))
		if math.Signbit(f) {
			whole += len("-")
		}
		return strconv.AppendFloat(dst, f, 'f', max(0, int(code)-whole-len(".")), 64)
	}
	lastTwo := int64(s.extra[0])
	s.extra = s.extra[1:]
	decimals := int(code - longFloat)

	// Printed with as many decimals, the float is at most 12 away in the last of 17 digits.
	var digits int64
	for _, c := range strconv.AppendFloat(dst, math.Abs(f), 'f', decimals, 64) {
		if c != '.' {
			digits = 10*digits + int64(c-'0')
		}
	}
	digits += (lastTwo-digits%100+150)%100 - 50

	var room [20]byte
	text := strconv.AppendInt(room[:0], digits, 10)
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	whole := len(text) - decimals
	if whole > 0 {
		dst = append(append(dst, text[:whole]...), '.')
		return append(dst, text[whole:]...)
	}
	dst = append(dst, "0."...)
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, text...)
}

func appendTime(dst []byte, micros int64, code byte) []byte {
	form := int(code >> timeFormShift)
	decimals := int(code) - form<<timeFormShift
	// This has no zeros at the end of its decimals.
	dst = literal.AppendTime(dst, time.UnixMicro(micros), literal.LocalTime)
	dst[dateSize] = separators[form%len(separators)]
	if decimals > 0 && len(dst) == timeSize {
		dst = append(dst, '.')
	}
	for decimals > 0 && len(dst) < timeSize+len(".")+decimals {
		dst = append(dst, '0')
	}
	return append(dst, zones[form/len(separators)]...)
}
