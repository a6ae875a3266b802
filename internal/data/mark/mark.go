// Package mark adds to JSON text what JSON cannot say.
//
// Every source hands its records to the engine as lines of JSON. A typed source,
// such as Parquet, would lose on the way that a string is a date or that a number
// is a decimal. So it puts a mark right before the value: the byte [Byte] and a
// letter. With ^ for that byte, a date and a decimal(18,2) look like this:
//
//	{"day":^t"2024-05-01","price":^d180219.90}
//
// Two more marks stand at the start of a line, for templates and for bad records.
// Byte is a control character, so valid JSON never holds it. The parser accepts
// marks only in text that a source has rendered, and never in input from outside.
package mark

import (
	"encoding/base64"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/unnest/unnest/internal/data/literal"
)

// Byte starts every mark.
const Byte = 1

const (
	// Size is the length of every mark but that of a decimal.
	Size = 2
	// DecimalSize is the length of a decimal's mark, with its precision and scale.
	DecimalSize = Size + 4
)

// The letters that follow [Byte].
const (
	// Time marks a string that holds an ISO date or time.
	Time = 't'
	// Bytes marks a string that holds base64.
	Bytes = 'b'
	// Decimal is followed by two digits of precision, two of scale, and a number.
	Decimal = 'd'
	// Template starts a line whose record gives no row, only columns, their order
	// and the types that they have while they hold nothing else.
	Template = 's'
	// Bad starts a line that stands for a bad record. A string with the cause follows.
	Bad = '!'
)

// AppendDate appends the date of t.
func AppendDate(dst []byte, t time.Time) []byte { return appendTime(dst, t, literal.Date) }

// AppendTimestamp appends the date and time of t in UTC, as one without a zone.
func AppendTimestamp(dst []byte, t time.Time) []byte { return appendTime(dst, t, literal.LocalTime) }

// AppendInstant appends t as an instant.
func AppendInstant(dst []byte, t time.Time) []byte { return appendTime(dst, t, literal.UTCTime) }

func appendTime(dst []byte, t time.Time, class literal.Class) []byte {
	dst = append(dst, Byte, Time, '"')
	dst = literal.AppendTime(dst, t, class)
	return append(dst, '"')
}

// AppendBytes appends binary data.
func AppendBytes(dst, data []byte) []byte {
	dst = append(dst, Byte, Bytes, '"')
	dst = base64.StdEncoding.AppendEncode(dst, data)
	return append(dst, '"')
}

// AppendDecimal appends the mark for a decimal, whose JSON number must follow.
// precision and scale are from 0 to 99.
func AppendDecimal(dst []byte, precision, scale int) []byte {
	return append(dst, Byte, Decimal,
		byte('0'+precision/10), byte('0'+precision%10), byte('0'+scale/10), byte('0'+scale%10))
}

// AppendTemplate appends the mark for a template, whose record must follow.
func AppendTemplate(dst []byte) []byte { return append(dst, Byte, Template) }

// AppendBad appends a whole line that stands for a bad record.
func AppendBad(dst []byte, cause string) []byte {
	dst = append(dst, Byte, Bad)
	dst, _ = jsontext.AppendQuote(dst, cause) // Invalid UTF-8 becomes U+FFFD.
	return append(dst, '\n')
}
