package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/source/internal/value"
)

var littleEndian = binary.LittleEndian

// lengthSize is the size of the length that stands before a PLAIN value of
// varying size, before the runs of levels, and after the footer.
const lengthSize = 4

// renderer appends one value, given as PLAIN stores it.
type renderer func(dst, raw []byte) []byte

// leaf is what the schema says of a column.
type leaf struct {
	path     string
	physical format.Type
	// logical is nil for a column that has no annotation.
	logical format.LogicalTypeValue
	// width is the bytes of a value, with one for a boolean, or 0 where a length
	// stands before each.
	width int
	// maxDefinition is the level of a value that is not null, and maxRepetition
	// counts the lists around it.
	maxDefinition, maxRepetition uint8

	// floor is the lowest definition level that tells anything. A lower one only says that
	// the column has nothing in a row, and is not kept; see [schema.setFloors].
	floor uint8
	// standsAlone says that it is a member of the record or of a split struct.
	standsAlone bool

	render renderer
	// word is set where the values need not be rendered.
	word value.Word
	// text says that the values are strings, each behind its length.
	text bool
	// untyped says that only the values can tell the type.
	untyped bool
	// raw says that a variant reads the bytes, so that they are never rendered.
	raw bool
	// keyBytes is about what the key adds to a rendered value.
	keyBytes int
}

func newLeaf(e format.SchemaElement, at place) (*leaf, error) {
	l := &leaf{
		path:          strings.Join(at.path, "."),
		physical:      e.Type.V,
		logical:       logicalType(e),
		maxDefinition: at.definition,
		maxRepetition: at.repetition,
		keyBytes:      len(e.Name) + len(`"":,`),
	}
	l.width, l.render = physicalType(e)
	if l.render == nil {
		return nil, fmt.Errorf("%w: column %q has no known type", errSchema, l.path)
	}
	l.word = physicalWords[l.physical]
	if t, ok := l.logical.(*format.DecimalType); ok {
		d := value.Decimal{Precision: int(t.Precision), Scale: int(t.Scale)}
		l.renderAs(d.AppendBytes)
		if l.isInteger() || l.isBytes() {
			l.word = d.Word()
		}
		if l.isInteger() {
			l.render = func(dst, raw []byte) []byte { return d.AppendInt(dst, integer(raw)) }
		}
		return l, d.Check()
	}
	if l.isInteger() {
		l.annotateInteger()
	} else {
		l.annotateBytes(e)
	}
	if _, ok := l.logical.(*format.NullType); ok {
		l.untyped = true
	}
	return l, nil
}

var physicalWords = map[format.Type]value.Word{
	format.Boolean: value.BoolWord, format.Int32: value.SignedWord, format.Int64: value.SignedWord,
	format.Int96: value.TimestampWord(time.Microsecond, false), format.Float: value.FloatWord, format.Double: value.FloatWord,
}

// physicalType returns the width of a column and the renderer that it has
// without an annotation. The renderer is nil for a type that is not known.
func physicalType(e format.SchemaElement) (width int, render renderer) {
	switch e.Type.V {
	case format.Boolean:
		return 1, func(dst, raw []byte) []byte { return strconv.AppendBool(dst, raw[0] != 0) }
	case format.Int32:
		return 4, appendSigned
	case format.Int64:
		return 8, appendSigned
	case format.Int96:
		return 12, func(dst, raw []byte) []byte { return mark.AppendTimestamp(dst, int96Time(raw)) }
	case format.Float:
		return 4, func(dst, raw []byte) []byte {
			return mark.AppendFloat(dst, float64(math.Float32frombits(littleEndian.Uint32(raw))), 64)
		}
	case format.Double:
		return 8, func(dst, raw []byte) []byte {
			return mark.AppendFloat(dst, math.Float64frombits(littleEndian.Uint64(raw)), 64)
		}
	case format.ByteArray:
		return 0, mark.AppendBytes
	case format.FixedLenByteArray:
		if e.TypeLength.V > 0 && e.TypeLength.V <= encoding.MaxFixedLenByteArraySize {
			return int(e.TypeLength.V), mark.AppendBytes
		}
	}
	return 0, nil
}

func (l *leaf) isInteger() bool { return l.physical == format.Int32 || l.physical == format.Int64 }

func (l *leaf) isBytes() bool {
	return l.physical == format.ByteArray || l.physical == format.FixedLenByteArray
}

// annotateInteger applies the logical type of an integer column. One that is
// unknown or does not suit integers is passed over, as the format asks.
func (l *leaf) annotateInteger() {
	switch t := l.logical.(type) {
	case *format.IntType:
		if !t.IsSigned {
			l.render, l.word = appendUnsigned, value.UnsignedWord
		}
	case *format.DateType:
		l.render = func(dst, raw []byte) []byte { return value.AppendDate(dst, integer(raw)) }
		l.word = value.DateWord
	case *format.TimeType:
		if t.Unit.Value != nil {
			unit := t.Unit.Value.Duration()
			l.renderIntegers(func(dst []byte, n int64) []byte { return value.AppendTimeOfDay(dst, n, unit) })
		}
	case *format.TimestampType:
		if t.Unit.Value != nil {
			unit := t.Unit.Value.Duration()
			l.render = func(dst, raw []byte) []byte { return value.AppendTimestamp(dst, integer(raw), unit, t.IsAdjustedToUTC) }
			l.word = value.TimestampWord(unit, t.IsAdjustedToUTC)
		}
	}
}

// annotateBytes does the same for a column of bytes.
func (l *leaf) annotateBytes(e format.SchemaElement) {
	if !l.isBytes() {
		return
	}
	switch l.logical.(type) {
	case *format.StringType, *format.EnumType:
		l.render = scan.AppendQuoted
		l.text = l.physical == format.ByteArray
	case *format.JsonType:
		l.render = value.AppendJSON
		l.untyped = true
	case *format.UUIDType:
		if l.width == 16 {
			l.render = value.AppendUUID
		}
	case *format.Float16Type:
		if l.width == 2 {
			l.render = func(dst, raw []byte) []byte { return mark.AppendFloat(dst, value.Half(littleEndian.Uint16(raw)), 64) }
		}
	case nil:
		// An interval has only the old kind of annotation.
		if l.width == 12 && e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval {
			l.render = appendInterval
		}
	}
}

// renderAs gives the values a meaning that only a renderer knows.
func (l *leaf) renderAs(render renderer) { l.render, l.word = render, value.Word{} }

// renderIntegers is [leaf.renderAs] for an integer column.
func (l *leaf) renderIntegers(render value.IntRenderer) {
	l.renderAs(func(dst, raw []byte) []byte { return render(dst, integer(raw)) })
}

// integer reads a signed integer of 4 or 8 bytes.
func integer(raw []byte) int64 {
	if len(raw) == 4 {
		return int64(int32(littleEndian.Uint32(raw)))
	}
	return int64(littleEndian.Uint64(raw))
}

func appendSigned(dst, raw []byte) []byte { return strconv.AppendInt(dst, integer(raw), 10) }

func appendUnsigned(dst, raw []byte) []byte {
	if len(raw) == 4 {
		return strconv.AppendUint(dst, uint64(littleEndian.Uint32(raw)), 10)
	}
	return strconv.AppendUint(dst, littleEndian.Uint64(raw), 10)
}

// julianEpoch is the Julian day number of 1970-01-01.
const julianEpoch = 2440588

// int96Time reads the nanoseconds of a day, and then its Julian day number.
func int96Time(raw []byte) time.Time {
	const microsPerDay = secondsPerDay * 1_000_000
	nanos, days := integer(raw[:8]), integer(raw[8:])-julianEpoch
	// Spark finds the day in 64 bits of microseconds, which overflow after the year
	// 287,000. The same overflow here brings back the time that it was given.
	micros := days*microsPerDay + nanos/1000
	return time.Unix(micros/1_000_000, micros%1_000_000*1000+nanos%1000)
}

func appendInterval(dst, raw []byte) []byte {
	months, days, millis := littleEndian.Uint32(raw), littleEndian.Uint32(raw[4:]), littleEndian.Uint32(raw[8:])
	return value.AppendPeriod(dst, int64(months), int64(days), int64(millis), time.Millisecond)
}

// appendSample appends a value of the column's type.
func (l *leaf) appendSample(dst []byte) []byte {
	raw := make([]byte, l.width)
	if l.physical == format.Int96 {
		// Day zero lies before the years that a timestamp column can hold.
		littleEndian.PutUint32(raw[8:], julianEpoch)
	}
	return l.render(dst, raw)
}

// cut returns the first of some PLAIN values, and the others.
func (l *leaf) cut(plain []byte) (raw, rest []byte) {
	if l.width > 0 {
		return plain[:l.width], plain[l.width:]
	}
	end := lengthSize + int(littleEndian.Uint32(plain))
	return plain[lengthSize:end], plain[end:]
}

// whole counts how many of the first n PLAIN values are all there, and returns their size.
func (l *leaf) whole(plain []byte, n int) (count, size int) {
	if l.width > 0 {
		count = min(n, len(plain)/l.width)
		return count, count * l.width
	}
	for ; count < n; count++ {
		end := size + l.sizeOfFirst(plain[size:])
		if end > len(plain) {
			break
		}
		size = end
	}
	return count, size
}

// sizeOfFirst returns the bytes that the first PLAIN value takes, as far as plain tells.
func (l *leaf) sizeOfFirst(plain []byte) int {
	switch {
	case l.width > 0:
		return l.width
	case len(plain) < lengthSize:
		return lengthSize
	default:
		return lengthSize + int(littleEndian.Uint32(plain))
	}
}
