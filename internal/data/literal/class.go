package literal

import (
	"math"
	"strconv"
)

// Class is a set of classes of value, told apart by the types that can hold
// them. Destinations store these bits, so their values never change.
type Class uint32

// The classes.
const (
	Bool      Class = 1 << iota
	Int             // an integer that a float holds too
	WideInt         // an integer beyond 2^53, within int64
	HugeInt         // an integer beyond int64
	Fraction        // a fraction that a float holds
	Exact           // a number that a float would change, or a source's decimal
	NonFinite       // NaN or ±Infinity
	Text
	Date
	LocalTime  // a date and time without a zone
	UTCTime    // a date and time in UTC
	OffsetTime // a date and time with another offset
	Bytes
	Object // a closed object
	List   // a closed list

	Numbers = Int | WideInt | HugeInt | Fraction | Exact | NonFinite
	Times   = Date | LocalTime | UTCTime | OffsetTime
	Texts   = Text | Times | Bytes
	Closed  = Object | List
)

// AllAmong reports whether c has no class beyond the allowed ones.
func (c Class) AllAmong(allowed Class) bool { return c&^allowed == 0 }

const (
	// SafeDigits is the most significant digits that always survive a float.
	SafeDigits = 15
	// FloatDigits is the most significant digits that programs print for a float.
	FloatDigits = 17
	// MoneyDecimals is the most decimals of an amount that must not change.
	MoneyDecimals = 4
)

// MaxExactInt is the largest integer up to which a float holds every one.
const MaxExactInt = 1 << 53

// Classify returns the class of the JSON number text, which n was parsed from.
func (n Number) Classify(text []byte) Class {
	if n.Integer {
		return n.classifyInteger(text)
	}
	digits := n.Significant()
	if digits > FloatDigits {
		return Exact
	}
	// Trying a float is slow, so it is done only where a change is both possible
	// and harmful: near the ends of a float's range, and for long amounts of money.
	const safeExponent = 300
	extreme := n.point > safeExponent || n.point < -safeExponent
	longAmount := digits > SafeDigits && n.Scale() <= MoneyDecimals
	if (extreme || longAmount) && !n.survivesFloat(text) {
		return Exact
	}
	return Fraction
}

func (n Number) classifyInteger(text []byte) Class {
	if n.point <= SafeDigits {
		return Int
	}
	value, err := strconv.ParseInt(string(text), 10, 64)
	switch {
	case err != nil:
		return HugeInt
	case value > MaxExactInt || value < -MaxExactInt:
		return WideInt
	default:
		return Int
	}
}

// survivesFloat reports whether a program could have printed n from a float:
// in its shortest form or, unless n looks like money, with as many digits as n has.
func (n Number) survivesFloat(text []byte) bool {
	f := Float64(text)
	if math.IsInf(f, 0) {
		return false
	}
	var buf [32]byte
	shortest := strconv.AppendFloat(buf[:0], f, 'e', -1, 64)
	if n.Equal(ParseNumber(shortest)) {
		return true
	}
	looksLikeMoney := n.Decimals > 0 && n.Scale() <= MoneyDecimals
	if looksLikeMoney {
		return false
	}
	asLong := strconv.AppendFloat(buf[:0], f, 'e', n.Significant()-1, 64)
	return n.Equal(ParseNumber(asLong))
}
