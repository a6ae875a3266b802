package partition

import (
	"bytes"
	"slices"
	"time"

	"github.com/unnest/unnest/internal/data/conform"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/table"
)

// KindOf returns the type of a column that holds times cut to a unit.
func KindOf(unit plan.Unit) table.Kind {
	switch unit {
	case plan.Year:
		return table.Int64
	case plan.Day:
		return table.Date
	default:
		return table.String
	}
}

// appendTime appends a time cut to a unit, as 2031, 2031-03, 2031-03-01 or
// 2031-03-01T07. It reports false for a value that is no time.
//
// It goes by the value and not by its column's type. So the partition of a record
// does not depend on which other records came in the same run.
func appendTime(dst []byte, value table.Cell, unit plan.Unit) (_ []byte, isTime bool) {
	text := value.Text
	if value.Tag == table.TagJSON {
		text = bytes.Trim(text, `"`) // A time among objects has got quotes.
	}
	var buffer [len("2006-01-02T15:04:05.999999999Z")]byte
	class := literal.ClassifyText(text)
	if class == literal.Text || class == literal.OffsetTime {
		instant, ok := readTime(text)
		if !ok {
			return dst, false
		}
		text = literal.AppendTime(buffer[:0], instant, literal.UTCTime)
	}

	date := text[:len(time.DateOnly)]
	switch {
	case unit == plan.Year:
		return append(dst, bytes.TrimLeft(date[:len("2006")], "0")...), true
	case unit == plan.Month:
		return append(dst, date[:len("2006-01")]...), true
	case unit == plan.Day:
		return append(dst, date...), true
	case class == literal.Date:
		return append(append(dst, date...), "T00"...), true
	default:
		dst = append(append(dst, date...), 'T')
		return append(dst, text[len("2006-01-02T"):len("2006-01-02T15")]...), true
	}
}

// readTime reads a time in any spelling of ISO 8601 that a declared column takes.
// One without an offset counts as UTC.
func readTime(text []byte) (time.Time, bool) {
	var buffer [64]byte
	if shorter, _ := conform.CutNanos(buffer[:0], text); len(shorter) > 0 {
		text = shorter
	}
	if instant, ok := conform.Instant(text); ok {
		return instant, true
	}
	return conform.Instant(append(slices.Clip(text), 'Z'))
}
