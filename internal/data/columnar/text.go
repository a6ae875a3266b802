package columnar

import (
	"math"
	"strconv"
	"time"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/table"
)

// AppendJSON appends the value with that index as its source would render it.
func (v *Values) AppendJSON(dst []byte, index int) []byte {
	switch v.Type.Kind {
	case table.JSON:
		return append(dst, v.Text(index)...)
	case table.String:
		return scan.AppendQuoted(dst, v.Text(index))
	case table.Date, table.Timestamp, table.TimestampTZ:
		dst = append(dst, mark.Byte, mark.Time, '"')
		return append(v.AppendWord(dst, v.Values[index]), '"')
	case table.Decimal:
		dst = mark.AppendDecimal(dst, v.Type.Precision, v.Type.Scale)
	}
	return v.AppendWord(dst, v.Values[index])
}

// AppendWord appends the text of the cell of a value that is no span.
func (v *Values) AppendWord(dst []byte, word uint64) []byte {
	const secondsPerDay = 24 * 60 * 60
	n := int64(word)
	switch v.Type.Kind {
	case table.Bool:
		return strconv.AppendBool(dst, n != 0)
	case table.Float64:
		return mark.AppendFloat(dst, math.Float64frombits(word), 64)
	case table.Decimal:
		return literal.AppendScaled(dst, n, v.Type.Scale)
	case table.Date:
		return literal.AppendTime(dst, time.Unix(n*secondsPerDay, 0).UTC(), literal.Date)
	case table.Timestamp:
		return literal.AppendTime(dst, time.UnixMicro(n), literal.LocalTime)
	case table.TimestampTZ:
		return literal.AppendTime(dst, time.UnixMicro(n), literal.UTCTime)
	default:
		return strconv.AppendInt(dst, n, 10)
	}
}

// tagOf returns the tag of the cells of a kind of values.
func tagOf(kind table.Kind) table.Tag {
	switch kind {
	case table.String:
		return table.TagText
	case table.Bool:
		return table.TagBool
	case table.Date, table.Timestamp, table.TimestampTZ:
		return table.TagPlain
	default:
		return table.TagNumber
	}
}
