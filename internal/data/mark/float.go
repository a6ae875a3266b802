package mark

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// AppendFloat appends a float of 32 or 64 bits so that it stays one even when it is
// whole. It has a shortcut for the floats that were once decimals of a few digits, as
// most in real data were.
func AppendFloat(dst []byte, f float64, width int) []byte {
	// Nine digits before the point and six after it make 15, and no two decimals of
	// 15 digits are the same float. So if such a decimal gives f, it is f's shortest.
	const limit, million = 1e9, 1e6
	size := math.Abs(f)
	isSmall := size < limit // This is false for NaN too.
	if !isSmall || width != 64 {
		return appendAnyFloat(dst, f, width)
	}
	millionths := int64(size*million + 0.5)
	if float64(millionths)/million != size {
		return appendAnyFloat(dst, f, width)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	dst = strconv.AppendInt(dst, millionths/million, 10)

	// The point and all six decimals are stored as one word, and the zeros at the
	// end are then cut off. Those are the high bytes. One decimal always stays.
	const asciiZeros = 0x303030303030
	digits := sixDigits(uint64(millionths % million))
	decimals := (bits.Len64(digits|1) + 7) / 8
	end := len(dst) + 1 + decimals
	return binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)<<8|'.')[:end]
}

// sixDigits returns the digits of a number below a million, each in a byte and
// the first in the lowest.
func sixDigits(n uint64) uint64 {
	// Three pairs of digits, in 16 bits each, are divided by ten at once: below 100,
	// x*103>>10 is x/10. The mask drops what one pair has shifted into the next.
	const lowNibbles = 0x000f_000f_000f
	pairs := n/10000 | (n/100%100)<<16 | (n%100)<<32
	tens := (pairs * 103 >> 10) & lowNibbles
	ones := pairs - 10*tens
	return tens | ones<<8
}

func appendAnyFloat(dst []byte, f float64, width int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs != 0 && (abs < 1e-6 || abs >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, width)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, width), ".0"...)
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, width)
	}
}
