package unwrap

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/internal/data/scan"
)

// This file has the forms of single values.

// scalar returns the text of a string, or any other scalar as it stands.
func (u *Unwrapper) scalar(p int) (text []byte, end int) {
	first := u.in.At(p)
	if scan.OpensContainer(first) {
		return nil, scan.Refused
	}
	if _, end := usualText(u.in.Text, p); end != scan.Refused {
		return u.in.Slice(p+1, end-1), end
	}
	end = u.in.Value(p, 0)
	switch {
	case end == scan.Refused:
		return nil, end
	case first == '"':
		text, _ = u.in.Unquoted(p, end, &u.unquoted)
		return text, end
	default:
		return u.in.Slice(p, end), end
	}
}

// numeral returns a JSON number, NaN or an infinity, which may be in quotes.
// whole says that it is a number with neither a point nor an exponent.
func (u *Unwrapper) numeral(p int) (text []byte, whole bool, end int) {
	quoted := u.in.At(p) == '"'
	if quoted {
		p++
	}
	end, point, _ := u.in.Number(p)
	whole = end == point
	if first := u.in.At(p); end == scan.Refused && (first == 'N' || first == 'I' || first == '-') {
		end = u.in.Literal(p)
	}
	switch {
	case end == scan.Refused:
		return nil, false, end
	case !quoted:
		return u.in.Slice(p, end), whole, end
	case u.in.At(end) == '"':
		return u.in.Slice(p, end), whole, end + 1
	default:
		return nil, false, scan.Refused
	}
}

// isFinite tells the numbers among numerals from NaN and the infinities.
func isFinite(numeral []byte) bool { return scan.IsDigit(numeral[len(numeral)-1]) }

func text(u *Unwrapper, p int) int {
	if u.in.At(p) != '"' {
		return scan.Refused
	}
	return u.verbatim(p)
}

func boolean(u *Unwrapper, p int) int {
	if first := u.in.At(p); first != 't' && first != 'f' {
		return scan.Refused
	}
	return u.verbatim(p)
}

// null is any of those scalars, as they stand in JSON.
func null(spellings ...string) form {
	return func(u *Unwrapper, p int) int {
		_, end := u.scalar(p)
		if end == scan.Refused || !slices.Contains(spellings, string(u.in.Slice(p, end))) {
			return scan.Refused
		}
		u.out = append(u.out, "null"...)
		return end
	}
}

// number is a number whose type follows from its digits, as in any JSON.
func number(u *Unwrapper, p int) int {
	digits, _, end := u.numeral(p)
	if end == scan.Refused || !isFinite(digits) {
		return scan.Refused
	}
	u.put(digits)
	return end
}

func integer(u *Unwrapper, p int) int {
	digits, whole, end := u.numeral(p)
	if !whole {
		return scan.Refused
	}
	u.put(digits)
	return end
}

// float stays one even where it is whole.
func float(u *Unwrapper, p int) int {
	digits, whole, end := u.numeral(p)
	if end == scan.Refused {
		return end
	}
	u.put(digits)
	if whole {
		u.out = append(u.out, ".0"...)
	}
	return end
}

// decimal keeps its digits, with the zeros at their end.
func decimal(u *Unwrapper, p int) int {
	const largestScale = 99 // A mark has two digits for it. The parser measures more by itself.
	digits, _, end := u.numeral(p)
	if end == scan.Refused {
		return end
	}
	if isFinite(digits) {
		scale := 0
		if !bytes.ContainsAny(digits, "eE") {
			scale = min(literal.ParseNumber(digits).Decimals, largestScale)
		}
		u.out = mark.AppendDecimal(u.out, scale, scale)
	}
	u.put(digits)
	return end
}

// instant is a time as in RFC 3339. Its offset says nothing more than the instant.
func instant(u *Unwrapper, p int) int {
	written, end := u.scalar(p)
	if end == scan.Refused || u.in.At(p) != '"' {
		return scan.Refused
	}
	// A time that is already written as it would be here need not be read.
	const wholeSeconds = len("2006-01-02T15:04:05Z")
	isCanonical := len(written) >= wholeSeconds && written[len(time.DateOnly)] == 'T' && written[len(written)-1] == 'Z' &&
		(len(written) == wholeSeconds || written[len(written)-2] != '0')
	if isCanonical && literal.ClassifyText(written) == literal.UTCTime {
		u.appendTime(written)
		return end
	}
	var t time.Time
	err := t.UnmarshalText(written)
	if err != nil {
		// Older tools of MongoDB write the offset without a colon.
		t, err = time.Parse("2006-01-02T15:04:05Z0700", string(written))
	}
	if err != nil {
		return scan.Refused
	}
	u.out = mark.AppendInstant(u.out, t)
	return end
}

// appendTime appends a valid date or time with its mark.
func (u *Unwrapper) appendTime(written []byte) {
	u.out = append(u.out, mark.Byte, mark.Time, '"')
	u.out = append(u.out, written...)
	u.out = append(u.out, '"')
}

// epochMillis is an instant in milliseconds since 1970.
func epochMillis(u *Unwrapper, p int) int {
	digits, _, end := u.numeral(p)
	millis, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil {
		return scan.Refused
	}
	u.out = mark.AppendInstant(u.out, time.UnixMilli(millis))
	return end
}

// decode returns the bytes that the string at p holds as base64.
func (u *Unwrapper) decode(p int) (data []byte, end int) {
	encoded, end := u.scalar(p)
	if end == scan.Refused || u.in.At(p) != '"' {
		return nil, scan.Refused
	}
	var err error
	u.decoded, err = base64.StdEncoding.AppendDecode(u.decoded[:0], encoded)
	if err != nil {
		return nil, scan.Refused
	}
	return u.decoded, end
}

func binary(u *Unwrapper, p int) int {
	data, end := u.decode(p)
	u.out = mark.AppendBytes(u.out, data)
	return end
}

// mongoBinary is an object with base64 and a subtype in hex, under those keys. A
// UUID becomes its usual text, so that it equals one that was written as $uuid.
func mongoBinary(dataKey, subtypeKey string) form {
	const generic, uuid, uuidSize = 0, 4, 16
	return func(u *Unwrapper, p int) int {
		values, end := u.pair(p, dataKey, subtypeKey)
		if end == scan.Refused {
			return end
		}
		data, dataEnd := u.decode(values[0])
		hex, _ := u.scalar(values[1])
		subtype, err := strconv.ParseUint(string(hex), 16, 8)
		switch {
		case dataEnd == scan.Refused || err != nil:
			return scan.Refused
		case subtype == uuid && len(data) == uuidSize:
			u.out = fmt.Appendf(u.out, `"%x-%x-%x-%x-%x"`, data[:4], data[4:6], data[6:8], data[8:10], data[10:])
			return end
		case subtype != generic:
			u.Counts.Details++
		}
		u.out = mark.AppendBytes(u.out, data)
		return end
	}
}
