package arrow

import (
	"fmt"
	"strconv"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/source/internal/value"
)

// extensionOf looks in the metadata too, which is where an extension type stays
// unless the program has registered it.
func extensionOf(field arrow.Field) value.Extension {
	if t, ok := field.Type.(arrow.ExtensionType); ok {
		return value.Extension{Name: t.ExtensionName(), Metadata: t.Serialize()}
	}
	name, _ := field.Metadata.GetValue(ipc.ExtensionTypeKeyName)
	metadata, _ := field.Metadata.GetValue(ipc.ExtensionMetadataKeyName)
	return value.Extension{Name: name, Metadata: metadata}
}

// renderExtension returns nil unless the extension type of a field changes what
// the values of a mean.
func renderExtension(extension value.Extension, a arrow.Array) (renderer, error) {
	integer, err := extension.Integer()
	if err != nil {
		return nil, err
	}
	switch a := a.(type) {
	case *array.Int8:
		if integer != nil {
			return func(dst []byte, i int) []byte { return integer(dst, int64(a.Value(i))) }, nil
		}
	case *array.Int64:
		if integer != nil {
			return func(dst []byte, i int) []byte { return integer(dst, a.Value(i)) }, nil
		}
	case *array.FixedSizeBinary:
		if wide := extension.Wide(); wide != nil && a.DataType().(*arrow.FixedSizeBinaryType).ByteWidth == 16 {
			return func(dst []byte, i int) []byte { return wide(dst, a.Value(i)) }, nil
		}
	}
	return nil, nil
}

func signed[T int8 | int16 | int32 | int64](values []T) renderer {
	return func(dst []byte, i int) []byte { return strconv.AppendInt(dst, int64(values[i]), 10) }
}

func unsigned[T uint8 | uint16 | uint32 | uint64](values []T) renderer {
	return func(dst []byte, i int) []byte { return strconv.AppendUint(dst, uint64(values[i]), 10) }
}

func floats[T float32 | float64](values []T) renderer {
	return func(dst []byte, i int) []byte { return mark.AppendFloat(dst, float64(values[i]), 64) }
}

// renderScalar returns the renderer for an array that has no arrays inside it.
func renderScalar(field arrow.Field, a arrow.Array) (renderer, error) {
	extension := extensionOf(field)
	extended, err := renderExtension(extension, a)
	if err != nil {
		return nil, fmt.Errorf("field %q: %w", field.Name, err)
	}
	if extended != nil {
		return extended, nil
	}
	switch a := a.(type) {
	case *array.Null:
		return appendNull, nil
	case *array.Boolean:
		return func(dst []byte, i int) []byte { return strconv.AppendBool(dst, a.Value(i)) }, nil
	case *array.Int8:
		return signed(a.Values()), nil
	case *array.Int16:
		return signed(a.Values()), nil
	case *array.Int32:
		return signed(a.Values()), nil
	case *array.Int64:
		return signed(a.Values()), nil
	case *array.Uint8:
		return unsigned(a.Values()), nil
	case *array.Uint16:
		return unsigned(a.Values()), nil
	case *array.Uint32:
		return unsigned(a.Values()), nil
	case *array.Uint64:
		return unsigned(a.Values()), nil
	case *array.Float16:
		return func(dst []byte, i int) []byte { return mark.AppendFloat(dst, value.Half(a.Value(i).Uint16()), 64) }, nil
	case *array.Float32:
		return floats(a.Values()), nil
	case *array.Float64:
		return floats(a.Values()), nil
	case interface{ Value(int) string }: // Strings, in any of their layouts.
		appendText := scan.AppendQuoted
		if extension.IsJSON() {
			appendText = value.AppendJSON
		}
		return func(dst []byte, i int) []byte {
			// The string is only read, so it need not be copied.
			text := a.Value(i)
			return appendText(dst, unsafe.Slice(unsafe.StringData(text), len(text)))
		}, nil
	case interface{ Value(int) []byte }: // Likewise for bytes.
		return func(dst []byte, i int) []byte { return mark.AppendBytes(dst, a.Value(i)) }, nil
	}
	if _, ok := a.DataType().(arrow.DecimalType); ok {
		d := decimalOf(a)
		return renderDecimal(d, a), d.Check()
	}
	if r := renderTime(a); r != nil {
		return r, nil
	}
	return nil, fmt.Errorf("field %q: cannot read the Arrow type %s", field.Name, a.DataType())
}

func renderDecimal(d value.Decimal, a arrow.Array) renderer {
	switch a := a.(type) {
	case *array.Decimal32:
		return func(dst []byte, i int) []byte { return d.AppendInt(dst, int64(a.Value(i))) }
	case *array.Decimal64:
		return func(dst []byte, i int) []byte { return d.AppendInt(dst, int64(a.Value(i))) }
	case *array.Decimal128:
		return func(dst []byte, i int) []byte {
			n := a.Value(i)
			return d.AppendWords(dst, uint64(n.HighBits()), n.LowBits())
		}
	}
	return func(dst []byte, i int) []byte {
		words := a.(*array.Decimal256).Value(i).Array() // The lowest comes first.
		return d.AppendWords(dst, words[3], words[2], words[1], words[0])
	}
}

// renderTime returns nil for an array of anything but dates, times and their spans.
func renderTime(a arrow.Array) renderer {
	var unit time.Duration
	if t, ok := a.DataType().(arrow.TemporalWithUnit); ok {
		unit = t.TimeUnit().Multiplier()
	}
	switch a := a.(type) {
	case *array.Date32:
		return func(dst []byte, i int) []byte { return value.AppendDate(dst, int64(a.Value(i))) }
	case *array.Date64:
		return func(dst []byte, i int) []byte { return value.AppendDateMillis(dst, int64(a.Value(i))) }
	case *array.Timestamp:
		instant := a.DataType().(*arrow.TimestampType).TimeZone != ""
		return func(dst []byte, i int) []byte { return value.AppendTimestamp(dst, int64(a.Value(i)), unit, instant) }
	case *array.Time32:
		return func(dst []byte, i int) []byte { return value.AppendTimeOfDay(dst, int64(a.Value(i)), unit) }
	case *array.Time64:
		return func(dst []byte, i int) []byte { return value.AppendTimeOfDay(dst, int64(a.Value(i)), unit) }
	case *array.Duration:
		return func(dst []byte, i int) []byte { return value.AppendPeriod(dst, 0, 0, int64(a.Value(i)), unit) }
	case *array.MonthInterval:
		return func(dst []byte, i int) []byte { return value.AppendPeriod(dst, int64(a.Value(i)), 0, 0, time.Second) }
	case *array.DayTimeInterval:
		return func(dst []byte, i int) []byte {
			p := a.Value(i)
			return value.AppendPeriod(dst, 0, int64(p.Days), int64(p.Milliseconds), time.Millisecond)
		}
	case *array.MonthDayNanoInterval:
		return func(dst []byte, i int) []byte {
			p := a.Value(i)
			return value.AppendPeriod(dst, int64(p.Months), int64(p.Days), p.Nanoseconds, time.Nanosecond)
		}
	}
	return nil
}
