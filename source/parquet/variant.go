package parquet

import (
	"cmp"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/variant"

	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
	"github.com/unnest/unnest/source/internal/value"
)

// A variant, and each part that was shredded out of it, is a group with these
// fields: its value in a column of that type, and whatever did not fit there.
const (
	typedField   = "typed_value"
	encodedField = "value"
)

// metadataField holds the names that the encoded values of a variant refer to.
const metadataField = "metadata"

// becomeVariant turns a group into a variant, if it has the metadata of one.
func (n *node) becomeVariant() {
	metadata := n.child(metadataField)
	if metadata == nil || metadata.kind != leafKind {
		return
	}
	n.kind = variantKind
	metadata.leaf.raw = true
	n.keepVariantsRaw()
}

// keepVariantsRaw marks the columns below n that hold encoded variants.
func (n *node) keepVariantsRaw() {
	if encoded := n.child(encodedField); encoded != nil && encoded.kind == leafKind {
		encoded.leaf.raw = true
	}
	if typed := n.child(typedField); typed != nil {
		for _, part := range typed.children {
			part.keepVariantsRaw()
		}
	}
}

// encoded returns the bytes of the column n, if there is one and they are not null.
func (a *assembler) encoded(n *node) []byte {
	if n == nil || !a.reaches(n, n.defined) {
		return nil
	}
	return a.strips[n.first].nextPlain()
}

func (a *assembler) appendVariant(dst []byte, n *node) []byte {
	names, err := variant.DecodeMetadata(a.encoded(n.child(metadataField)))
	a.err = cmp.Or(a.err, err)
	dst, _ = a.appendShredded(dst, n, names)
	return dst
}

// appendShredded appends a variant or a part of one. It appends null for a value
// that is missing, and says so.
func (a *assembler) appendShredded(dst []byte, n *node, names variant.Metadata) (_ []byte, present bool) {
	// The caller has seen to it that a whole variant is not null.
	if n.kind != variantKind && !a.reaches(n, n.defined) {
		return append(dst, "null"...), false
	}
	var rest variant.Value
	raw := a.encoded(n.child(encodedField))
	if raw != nil {
		var err error
		rest, err = variant.Decode(names, raw)
		a.err = cmp.Or(a.err, err)
	}
	typed := n.child(typedField)
	if typed == nil || !a.reaches(typed, typed.defined) {
		return appendDecoded(dst, rest), raw != nil
	}
	switch typed.kind {
	case listKind:
		dst = append(dst, '[')
		for more := a.hasItems(typed); more; more = a.goesOn(typed) {
			dst, _ = a.appendShredded(dst, typed.children[0], names)
			dst = append(dst, ',')
		}
		return value.End(dst, ']'), true
	case structKind:
		dst = append(dst, '{')
		for _, member := range typed.children {
			start := len(dst)
			dst = append(dst, member.key...)
			dst, present = a.appendShredded(dst, member, names)
			if present {
				dst = append(dst, ',')
			} else {
				dst = dst[:start]
			}
		}
		// The members that have no column of their own are encoded.
		if rest.Basic() == variant.BasicObject {
			dst = appendFields(dst, rest)
		}
		return value.End(dst, '}'), true
	default:
		return a.appendValue(dst, typed), true
	}
}

// appendFields appends the members of an object, each with a comma after it.
func appendFields(dst []byte, object variant.Value) []byte {
	for _, field := range object.ObjectValue().Fields {
		dst = append(scan.AppendQuoted(dst, []byte(field.Name)), ':')
		dst = append(appendDecoded(dst, field.Value), ',')
	}
	return dst
}

// appendDecoded appends a value that was stored in the encoding of variants.
func appendDecoded(dst []byte, v variant.Value) []byte {
	switch v.Basic() {
	case variant.BasicObject:
		dst = append(dst, '{')
		return value.End(appendFields(dst, v), '}')
	case variant.BasicArray:
		dst = append(dst, '[')
		for _, item := range v.ArrayValue().Elements {
			dst = append(appendDecoded(dst, item), ',')
		}
		return value.End(dst, ']')
	case variant.BasicShortString:
		return scan.AppendQuoted(dst, []byte(v.Str()))
	default:
		return appendPrimitive(dst, v)
	}
}

func appendPrimitive(dst []byte, v variant.Value) []byte {
	t := v.Type()
	switch t {
	case variant.PrimitiveTrue, variant.PrimitiveFalse:
		return strconv.AppendBool(dst, v.BoolValue())
	case variant.PrimitiveInt8, variant.PrimitiveInt16, variant.PrimitiveInt32, variant.PrimitiveInt64:
		return strconv.AppendInt(dst, v.Int(), 10)
	case variant.PrimitiveFloat, variant.PrimitiveDouble:
		return mark.AppendFloat(dst, v.FloatValue(), 64)
	case variant.PrimitiveDecimal4:
		return value.Decimal{Precision: 9, Scale: int(v.Scale())}.AppendInt(dst, v.Int())
	case variant.PrimitiveDecimal8:
		return value.Decimal{Precision: 18, Scale: int(v.Scale())}.AppendInt(dst, v.Int())
	case variant.PrimitiveDecimal16:
		raw := v.Decimal16Value()
		return value.Decimal{Precision: 38, Scale: int(v.Scale())}.AppendWords(dst, littleEndian.Uint64(raw[8:]), littleEndian.Uint64(raw[:]))
	case variant.PrimitiveDate:
		return value.AppendDate(dst, v.Int())
	case variant.PrimitiveTime:
		return value.AppendTimeOfDay(dst, v.Int(), time.Microsecond)
	case variant.PrimitiveTimestamp, variant.PrimitiveTimestampNTZ:
		return value.AppendTimestamp(dst, v.Int(), time.Microsecond, t == variant.PrimitiveTimestamp)
	case variant.PrimitiveTimestampNanos, variant.PrimitiveTimestampNTZNanos:
		return value.AppendTimestamp(dst, v.Int(), time.Nanosecond, t == variant.PrimitiveTimestampNanos)
	case variant.PrimitiveString:
		return scan.AppendQuoted(dst, []byte(v.Str()))
	case variant.PrimitiveBinary:
		return mark.AppendBytes(dst, v.Bytes())
	case variant.PrimitiveUUID:
		id := v.UUIDValue()
		return value.AppendUUID(dst, id[:])
	}
	return append(dst, "null"...)
}
