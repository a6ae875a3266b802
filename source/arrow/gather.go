package arrow

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/source/internal/value"
	"github.com/unnest/unnest/table"
)

// gather replaces each of v.Values, which is a position in a that is not null, with the
// value there, and sets the type. It reports false if the values must be rendered.
func gather(a arrow.Array, v *columnar.Values, room *columnar.Room) bool {
	switch a := a.(type) {
	case *array.Dictionary:
		if a.Dictionary().NullN() > 0 {
			return false
		}
		_, ok := gatherWords(a.Indices(), v.Values)
		return ok && gather(a.Dictionary(), v, room)
	case *array.String:
		return gatherTexts(a.Data(), a.ValueOffsets(), v)
	case *array.LargeString:
		return gatherTexts(a.Data(), a.ValueOffsets(), v)
	case *array.StringView:
		for i, at := range v.Values {
			text := a.Value(int(at))
			v.Values[i] = literal.Span(len(room.Text), len(text))
			room.Text = append(room.Text, text...)
		}
		v.Type.Kind, v.Data = table.String, room.Text
		return len(v.Data) <= math.MaxUint32 && value.ValidTexts(v.Data, v.Values)
	}
	word, ok := gatherWords(a, v.Values)
	v.Type = word.Type
	return ok && word.Type.Kind != 0 && word.Convert(v.Values)
}

// gatherTexts leaves the strings where they lie, in the buffer after those of nulls and offsets.
func gatherTexts[T int32 | int64](data arrow.ArrayData, offsets []T, v *columnar.Values) bool {
	buffer := data.Buffers()[2]
	if buffer == nil || buffer.Len() > math.MaxUint32 {
		return false
	}
	v.Type.Kind, v.Data = table.String, buffer.Bytes()[:buffer.Len():buffer.Len()]
	for i, at := range v.Values {
		start, end := int(offsets[at]), int(offsets[at+1])
		if start < 0 || end < start || end > len(v.Data) {
			return false
		}
		v.Values[i] = literal.Span(start, end-start)
	}
	return value.ValidTexts(v.Data, v.Values)
}

// gatherWords is [gather] for values that fit 64 bits.
func gatherWords(a arrow.Array, words []uint64) (_ value.Word, ok bool) {
	switch a := a.(type) {
	case *array.Boolean:
		for i, at := range words {
			words[i] = 0
			if a.Value(int(at)) {
				words[i] = 1
			}
		}
		return value.BoolWord, true
	case *array.Int8:
		return value.SignedWord, integers(a.Values(), words)
	case *array.Int16:
		return value.SignedWord, integers(a.Values(), words)
	case *array.Int32:
		return value.SignedWord, integers(a.Values(), words)
	case *array.Int64:
		return value.SignedWord, integers(a.Values(), words)
	case *array.Uint8:
		return value.UnsignedWord, integers(a.Values(), words)
	case *array.Uint16:
		return value.UnsignedWord, integers(a.Values(), words)
	case *array.Uint32:
		return value.UnsignedWord, integers(a.Values(), words)
	case *array.Uint64:
		return value.UnsignedWord, integers(a.Values(), words)
	case *array.Float32:
		return value.FloatWord, floatBits(a.Values(), words)
	case *array.Float64:
		return value.FloatWord, floatBits(a.Values(), words)
	case *array.Date32:
		return value.DateWord, integers(a.Values(), words)
	case *array.Timestamp:
		t := a.DataType().(*arrow.TimestampType)
		return value.TimestampWord(t.Unit.Multiplier(), t.TimeZone != ""), integers(a.Values(), words)
	case *array.Decimal32:
		return decimalOf(a).Word(), integers(a.Values(), words)
	case *array.Decimal64:
		return decimalOf(a).Word(), integers(a.Values(), words)
	case *array.Decimal128:
		for i, at := range words {
			n := a.Value(int(at))
			words[i] = n.LowBits()
			if n.HighBits() != int64(n.LowBits())>>63 {
				return value.Word{}, false
			}
		}
		return decimalOf(a).Word(), true
	}
	return value.Word{}, false
}

// decimalOf returns the type of an array of decimals.
func decimalOf(a arrow.Array) value.Decimal {
	t := a.DataType().(arrow.DecimalType)
	return value.Decimal{Precision: int(t.GetPrecision()), Scale: int(t.GetScale())}
}

// integers and floatBits replace positions with values, and always succeed.
func integers[T ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64](values []T, words []uint64) bool {
	for i, at := range words {
		words[i] = uint64(values[at])
	}
	return true
}

func floatBits[T float32 | float64](values []T, words []uint64) bool {
	for i, at := range words {
		words[i] = math.Float64bits(float64(values[at]))
	}
	return true
}
