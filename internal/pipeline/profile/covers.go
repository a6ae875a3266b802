package profile

import (
	"math"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/table"
)

// CoversWords reports whether a column holds words, none of whose texts would add to v.
func (v Values) CoversWords(column *columnar.Values) bool {
	switch t := column.Type; t.Kind {
	case table.Bool:
		return v.Classes&literal.Bool != 0
	case table.Date:
		return v.Classes&literal.Date != 0
	case table.Timestamp:
		return v.Classes&literal.LocalTime != 0
	case table.TimestampTZ:
		return v.Classes&literal.UTCTime != 0
	case table.Int64:
		return v.coversIntegers(column.Values)
	case table.Float64:
		return v.coversFloats(column)
	case table.Decimal:
		_, greatest := magnitudes(column.Values)
		digits := max(int32(t.Precision), digitsOf(greatest))
		return v.covers(Values{Classes: literal.Exact, Digits: digits - int32(t.Scale), Scale: int32(t.Scale)})
	default:
		return false
	}
}

// covers reports whether one value would add nothing to v.
func (v Values) covers(one Values) bool {
	return v.Classes&one.Classes != 0 && one.Digits <= v.Digits && one.Scale <= v.Scale
}

func (v Values) coversIntegers(words []uint64) bool {
	least, greatest := magnitudes(words)
	var classes literal.Class
	if least <= literal.MaxExactInt {
		classes |= literal.Int
	}
	if greatest > literal.MaxExactInt {
		classes |= literal.WideInt
	}
	return classes.AllAmong(v.Classes) && digitsOf(greatest) <= v.Digits
}

// magnitudes returns the least and the greatest size of some signed integers.
func magnitudes(words []uint64) (least, greatest uint64) {
	least = math.MaxUint64
	for _, word := range words {
		sign := uint64(int64(word) >> 63)
		size := word ^ sign - sign
		least, greatest = min(least, size), max(greatest, size)
	}
	return least, greatest
}

// digitsOf counts the digits of a number, of which zero has none.
func digitsOf(n uint64) (digits int32) {
	for ; n > 0; n /= 10 {
		digits++
	}
	return digits
}

// coversFloats prints only those whose decimals it cannot bound in a cheaper way.
func (v Values) coversFloats(column *columnar.Values) bool {
	// Even a whole float is printed with a decimal.
	if v.Classes&literal.Fraction == 0 || v.Scale == 0 {
		return false
	}
	const exactPowers = 22 // A float holds the powers of ten up to this one.
	limit := math.Pow10(min(int(v.Digits), exactPowers))
	factor := math.Pow10(min(int(v.Scale), exactPowers))
	// From this size on, even all the digits of a float make no more decimals than v has
	// had. It is a little more than the power of ten, which may have been rounded down.
	largeEnough := 1.001 * math.Pow10(literal.FloatDigits-1-int(v.Scale))
	var buffer [32]byte
	for _, word := range column.Values {
		f := math.Float64frombits(word)
		size := math.Abs(f)
		// If a number with that many decimals gives the float, its shortest form has no more.
		if size < limit && (size > largeEnough || math.RoundToEven(size*factor)/factor == size) {
			continue
		}
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return false
		}
		if !v.covers(OfNumber(column.AppendWord(buffer[:0], word))) {
			return false
		}
	}
	return true
}
