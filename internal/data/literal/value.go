package literal

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/unnest/unnest/internal/data/swar"
)

// maxFives is the highest power of five that fits 63 bits.
const maxFives = 27

// Int64 returns the value of a JSON integer that fits.
func Int64(text []byte) int64 {
	sign := signOf(text[0])
	text = text[sign:]
	var value uint64
	for ; len(text) >= swar.Size; text = text[swar.Size:] {
		value = value*1e8 + eightDigits(swar.Load(text))
	}
	for _, c := range text {
		value = value*10 + uint64(c-'0')
	}
	return int64(signedInt(value, sign))
}

// Float64 returns the float nearest to a JSON number, NaN or ±Infinity.
func Float64(text []byte) float64 {
	digits, decimals, ok := splitDecimal(text)
	if ok && decimals >= 0 && decimals <= maxFives {
		magnitude := quotient(digits, uint(decimals))
		return math.Float64frombits(signedFloat(magnitude, signOf(text[0])))
	}
	value, _ := strconv.ParseFloat(string(text), 64) // Out of range, it gives an infinity.
	return value
}

// Scaled64 returns a JSON number times 10^scale, which must be a whole number
// of at most 18 digits.
func Scaled64(text []byte, scale int) int64 {
	digits, decimals, ok := splitDecimal(text)
	shift := scale - decimals
	if ok && shift >= 0 && shift < len(tens) {
		return int64(signedInt(digits*tens[shift], signOf(text[0])))
	}
	_, lo := ParseNumber(text).Scaled(scale)
	return int64(lo)
}

// splitDecimal returns the magnitude of a number as digits / 10^decimals. It
// refuses NaN and the infinities, and digits or exponents that are too long.
func splitDecimal(text []byte) (digits uint64, decimals int, ok bool) {
	fractionStart := 0
	i := int(signOf(text[0]))
	for ; i < len(text); i++ {
		if digit := text[i] - '0'; digit <= 9 {
			if digits >= 1e18 {
				return 0, 0, false
			}
			digits = digits*10 + uint64(digit)
			continue
		}
		if text[i] != '.' {
			break
		}
		// Fractions are often long, so take whole words while eight more digits fit.
		fractionStart = i + 1
		for ; i+1+swar.Size <= len(text) && digits < 1e11; i += swar.Size {
			word := swar.Load(text[i+1:])
			if !allDigits(word) {
				break
			}
			digits = digits*1e8 + eightDigits(word)
		}
	}
	if fractionStart > 0 {
		decimals = i - fractionStart
	}
	if i == len(text) {
		return digits, decimals, true
	}

	isExponent := text[i] == 'e' || text[i] == 'E'
	if !isExponent || len(text)-i > len("e+999") {
		return 0, 0, false
	}
	exponent := text[i+1:]
	if exponent[0] == '+' {
		exponent = exponent[1:]
	}
	return digits, decimals - int(Int64(exponent)), true
}

// quotient returns the float nearest to digits / 10^decimals, for at most
// maxFives decimals.
func quotient(digits uint64, decimals uint) float64 {
	if digits < MaxExactInt && decimals < uint(len(exactTens)) {
		// Both operands are exact, so the result is rounded only once.
		return float64(int64(digits)) / exactTens[decimals]
	}
	return longQuotient(digits, decimals)
}

// longQuotient is quotient for operands that a float does not hold. A power of
// ten is a power of five times a power of two. It divides by the first in
// integers, to 62 bits or more, and leaves the second to the float's exponent.
func longQuotient(digits uint64, decimals uint) float64 {
	fives := &powersOfFive[decimals]
	// Moving both operands to the top of their words keeps the most bits.
	shift := bits.LeadingZeros64(digits)
	digits <<= shift & 63
	mantissa, remainder := fives.divide(digits>>2, digits<<62)

	// Rounding only needs to know whether there is a remainder, in the lowest bit.
	mantissa |= (remainder | -remainder) >> 63
	return float64(int64(mantissa)) * powerOfTwo(fives.shift-shift-62-int(decimals))
}

// divisor is a number that was moved to the top of its word by shift bits.
type divisor struct {
	value uint64
	shift int
	// reciprocal is (2^128-1)/value, without the 2^64 that it always has.
	reciprocal uint64
}

var powersOfFive = func() (powers [maxFives + 1]divisor) {
	power := uint64(1)
	for i := range powers {
		d := &powers[i]
		d.shift = bits.LeadingZeros64(power)
		d.value = power << d.shift
		d.reciprocal, _ = bits.Div64(^d.value, math.MaxUint64, d.value)
		power *= 5
	}
	return powers
}()

// divide is [bits.Div64], which takes many processors several times as long. The
// method is from Möller and Granlund, "Improved division by invariant integers".
func (d *divisor) divide(high, low uint64) (quotient, remainder uint64) {
	quotient, fraction := bits.Mul64(d.reciprocal, high)
	fraction, carry := bits.Add64(fraction, low, 0)
	quotient += high + carry + 1
	remainder = low - quotient*d.value
	// The estimate is one too high about half the time, which no branch could predict.
	_, tooHigh := bits.Sub64(fraction, remainder, 0)
	quotient -= tooHigh
	remainder += d.value & -tooHigh
	if remainder >= d.value {
		return quotient + 1, remainder - d.value
	}
	return quotient, remainder
}

// powerOfTwo builds the float 2^exponent from its bits.
func powerOfTwo(exponent int) float64 {
	const bias, mantissaBits = 1023, 52
	return math.Float64frombits(uint64(bias+exponent) << mantissaBits)
}
