package shred

import (
	"math"
	"slices"

	"github.com/unnest/unnest/internal/data/columnar"
	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/vector"
	"github.com/unnest/unnest/internal/pipeline/plan"
	"github.com/unnest/unnest/internal/pipeline/profile"
	"github.com/unnest/unnest/table"
)

// knowsAll reports whether none of the values of a column would tell n anything new, or
// be changed by a rule. It answers as [node.hasHad] would for the text of each.
func (n *node) knowsAll(v *columnar.Values, p *plan.Plan) bool {
	if n.ruled {
		return false
	}
	switch v.Type.Kind {
	case table.String:
		isEmpty := func(span uint64) bool { return vector.SpanLength(span) == 0 }
		return n.passes&literal.Text != 0 && (!p.NullEmptyTexts || !slices.ContainsFunc(v.Values, isEmpty))
	case table.Bool:
		return n.passes&literal.Bool != 0
	case table.Date:
		return n.passes&literal.Date != 0
	case table.Timestamp:
		return n.passes&literal.LocalTime != 0
	case table.TimestampTZ:
		return n.passes&literal.UTCTime != 0
	case table.Int64:
		return n.knowsIntegers(v.Values)
	case table.Float64:
		return n.knowsFloats(v)
	case table.Decimal:
		_, greatest := magnitudes(v.Values)
		digits := max(int32(v.Type.Precision), digitsOf(greatest))
		return n.hasHad(literal.Exact, digits-int32(v.Type.Scale), int32(v.Type.Scale))
	default:
		return false
	}
}

func (n *node) knowsIntegers(words []uint64) bool {
	least, greatest := magnitudes(words)
	var classes literal.Class
	if least <= literal.MaxExactInt {
		classes |= literal.Int
	}
	if greatest > literal.MaxExactInt {
		classes |= literal.WideInt
	}
	return classes.AllAmong(n.passes) && digitsOf(greatest) <= n.digits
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

// knowsFloats prints only those whose decimals it cannot bound in a cheaper way.
func (n *node) knowsFloats(v *columnar.Values) bool {
	// Even a whole float is printed with a decimal.
	if n.passes&literal.Fraction == 0 || n.scale == 0 {
		return false
	}
	const exactPowers = 22 // A float holds the powers of ten up to this one.
	limit := math.Pow10(min(int(n.digits), exactPowers))
	factor := math.Pow10(min(int(n.scale), exactPowers))
	// From this size on, even all the digits of a float make no more decimals than n has
	// had. It is a little more than the power of ten, which may have been rounded down.
	largeEnough := 1.001 * math.Pow10(literal.FloatDigits-1-int(n.scale))
	var buffer [32]byte
	for _, word := range v.Values {
		f := math.Float64frombits(word)
		size := math.Abs(f)
		// If a number with that many decimals gives the float, its shortest form has no more.
		if size < limit && (size > largeEnough || math.RoundToEven(size*factor)/factor == size) {
			continue
		}
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return false
		}
		has := profile.OfNumber(v.AppendWord(buffer[:0], word))
		if !n.hasHad(has.Classes, has.Digits, has.Scale) {
			return false
		}
	}
	return true
}
