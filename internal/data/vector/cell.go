package vector

import (
	"encoding/base64"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/table"
)

// WordCell returns a cell for a value that a vector of type t holds as a word. Its
// text is appended to buffer, which should be empty.
func WordCell(buffer []byte, t table.Type, word uint64) table.Cell {
	v := int64(word)
	switch t.Kind {
	case table.Bool:
		return table.Cell{Tag: table.TagBool, Text: strconv.AppendBool(buffer, v != 0)}
	case table.Float64:
		return floatCell(buffer, math.Float64frombits(word))
	case table.Decimal:
		return table.Cell{Tag: table.TagNumber, Text: literal.AppendScaled(buffer, v, t.Scale)}
	case table.Date:
		const secondsPerDay = 24 * 60 * 60
		return timeCell(buffer, time.Unix(v*secondsPerDay, 0), literal.Date)
	case table.Timestamp:
		return timeCell(buffer, time.UnixMicro(v), literal.LocalTime)
	case table.TimestampTZ:
		return timeCell(buffer, time.UnixMicro(v), literal.UTCTime)
	default:
		return table.Cell{Tag: table.TagNumber, Text: strconv.AppendInt(buffer, v, 10)}
	}
}

// SpanCell is [WordCell] for the bytes of a span. The cell of a text points to them.
func SpanCell(buffer []byte, t table.Type, value []byte) table.Cell {
	switch t.Kind {
	case table.Bytes:
		return table.Cell{Tag: table.TagPlain, Text: base64.StdEncoding.AppendEncode(buffer, value)}
	case table.Decimal:
		return decimalCell(buffer, fromTwosComplement(value), t.Scale)
	case table.JSON:
		return table.Cell{Tag: table.TagJSON, Text: value}
	default:
		return table.Cell{Tag: table.TagText, Text: value}
	}
}

func floatCell(buffer []byte, v float64) table.Cell {
	switch {
	case math.IsNaN(v):
		return table.Cell{Tag: table.TagNonFinite, Text: append(buffer, "NaN"...)}
	case math.IsInf(v, 1):
		return table.Cell{Tag: table.TagNonFinite, Text: append(buffer, "Infinity"...)}
	case math.IsInf(v, -1):
		return table.Cell{Tag: table.TagNonFinite, Text: append(buffer, "-Infinity"...)}
	default:
		return table.Cell{Tag: table.TagNumber, Text: strconv.AppendFloat(buffer, v, 'g', -1, 64)}
	}
}

// timeCell returns a null for a time outside the years that every reader takes. An
// offset from UTC can move a time there.
func timeCell(buffer []byte, t time.Time, class literal.Class) table.Cell {
	t = t.UTC()
	if t.Year() < 1 || t.Year() > 9999 {
		return table.Cell{}
	}
	return table.Cell{Tag: table.TagPlain, Text: literal.AppendTime(buffer, t, class)}
}

// decimalCell returns the cell of unscaled divided by 10^scale.
func decimalCell(buffer []byte, unscaled *big.Int, scale int) table.Cell {
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	text := new(big.Rat).SetFrac(unscaled, divisor).FloatString(scale)
	return table.Cell{Tag: table.TagNumber, Text: append(buffer, text...)}
}

// fromTwosComplement reads a signed big-endian integer.
func fromTwosComplement(b []byte) *big.Int {
	v := new(big.Int).SetBytes(b)
	if int8(b[0]) < 0 {
		modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*len(b)))
		v.Sub(v, modulus)
	}
	return v
}
