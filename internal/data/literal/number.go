package literal

import (
	"bytes"
	"math/bits"
	"strconv"
)

// maxExponent caps exponents, far beyond any type, so that sums cannot overflow.
const maxExponent = 1 << 28

// Number is a JSON number taken apart. It refers to the text that it came from.
type Number struct {
	Negative bool
	// Integer is set where the text has no point and no exponent.
	Integer bool
	// Decimals counts the digits written after the point, less the exponent.
	Decimals int
	// The significant digits are those of head and then those of tail, without
	// zeros at either end. They are two slices because a point stood between them.
	head, tail []byte
	// point is the position of the decimal point, counted in digits from the
	// first significant one. It is 2 for 12.5, 4 for 1200 and -1 for 0.05.
	point int
}

// ParseNumber takes apart text, which must be a JSON number but may have
// leading zeros.
func ParseNumber(text []byte) Number {
	n := Number{Negative: text[0] == '-', Integer: true}
	if n.Negative {
		text = text[1:]
	}

	// Only the letter of an exponent comes after the digits in ASCII.
	dot, end := -1, 0
	for ; end < len(text) && text[end] <= '9'; end++ {
		if text[end] == '.' {
			dot = end
		}
	}
	exponent := 0
	if end < len(text) {
		exponent, _ = strconv.Atoi(string(text[end+1:])) // Out of range, it gives the nearest int.
		exponent = max(-maxExponent, min(exponent, maxExponent))
		n.Integer = false
	}
	n.head = text[:end]
	if dot >= 0 {
		n.head, n.tail = text[:dot], text[dot+1:end]
		n.Integer = false
	}
	n.Decimals = max(0, len(n.tail)-exponent)

	// Drop the zeros in front, which may go on after the point, and those behind.
	n.head = bytes.TrimLeft(n.head, "0")
	n.point = len(n.head) + exponent
	if len(n.head) == 0 {
		rest := bytes.TrimLeft(n.tail, "0")
		n.point -= len(n.tail) - len(rest)
		n.tail = rest
	}
	n.tail = bytes.TrimRight(n.tail, "0")
	if len(n.tail) == 0 {
		n.head = bytes.TrimRight(n.head, "0")
	}
	if n.Significant() == 0 {
		n.point = 0
	}
	return n
}

// Significant counts the digits from the first that is not zero to the last.
func (n Number) Significant() int { return len(n.head) + len(n.tail) }

// Digits counts the digits that the value needs before the point.
func (n Number) Digits() int { return max(0, n.point) }

// Scale counts the digits that the value needs after the point.
func (n Number) Scale() int { return max(0, n.Significant()-n.point) }

// digit returns the i-th digit, counted from the first significant one.
func (n Number) digit(i int) byte {
	switch {
	case i < 0 || i >= n.Significant():
		return '0'
	case i < len(n.head):
		return n.head[i]
	default:
		return n.tail[i-len(n.head)]
	}
}

// Equal reports whether two numbers have one value.
func (n Number) Equal(m Number) bool {
	if n.Significant() != m.Significant() || n.point != m.point {
		return false
	}
	for i := range n.Significant() {
		if n.digit(i) != m.digit(i) {
			return false
		}
	}
	return n.Negative == m.Negative || n.Significant() == 0
}

// Scaled returns the value times 10^scale, which must be a whole number of at
// most 38 digits, as the two halves of a 128-bit integer in two's complement.
func (n Number) Scaled(scale int) (hi int64, lo uint64) {
	var upper uint64
	for i := range n.point + scale {
		overflow, tenfold := bits.Mul64(lo, 10)
		var carry uint64
		lo, carry = bits.Add64(tenfold, uint64(n.digit(i)-'0'), 0)
		upper = upper*10 + overflow + carry
	}
	if n.Negative {
		var borrow uint64
		lo, borrow = bits.Sub64(0, lo, 0)
		upper = -upper - borrow
	}
	return int64(upper), lo
}

// AppendFixed appends the value without an exponent and with scale digits
// after the point, which must be at least [Number.Scale].
func (n Number) AppendFixed(dst []byte, scale int) []byte {
	if n.Negative && n.Significant() > 0 {
		dst = append(dst, '-')
	}
	for i := min(0, n.point-1); i < n.point+scale; i++ {
		if i == n.point {
			dst = append(dst, '.')
		}
		dst = append(dst, n.digit(i))
	}
	return dst
}

// Shift returns the value times 10^places.
func (n Number) Shift(places int) Number {
	if n.Significant() > 0 {
		n.point += places
	}
	return n
}

// Round returns the nearest value with at most scale digits after the point. Of
// two that are equally near, it takes the one whose last digit is even.
func (n Number) Round(scale int) Number {
	if n.Scale() <= scale {
		return n
	}
	kept := n.point + scale
	// The zero in front takes a carry.
	digits := []byte{'0'}
	for i := range kept {
		digits = append(digits, n.digit(i))
	}
	next := n.digit(kept)
	isHalf := next == '5' && n.Significant() == kept+1
	isOdd := (n.digit(kept-1)-'0')%2 == 1
	if next >= '5' && (!isHalf || isOdd) {
		last := len(digits) - 1
		for ; digits[last] == '9'; last-- {
			digits[last] = '0'
		}
		digits[last]++
	}
	rounded := ParseNumber(digits).Shift(-scale)
	rounded.Negative = n.Negative
	return rounded
}

// AppendScaled appends unscaled divided by 10^scale, with that many digits after the point.
func AppendScaled(dst []byte, unscaled int64, scale int) []byte {
	start := len(dst)
	dst = strconv.AppendInt(dst, unscaled, 10)
	if unscaled < 0 {
		start += len("-")
	}
	return PlacePoint(dst, start, scale)
}

// PlacePoint puts a point before the last so many of the digits that text has from start
// on, if that is any. It adds the zeros that must stand before them.
func PlacePoint(text []byte, start, scale int) []byte {
	if scale == 0 {
		return text
	}
	zeros := scale + 1 - (len(text) - start)
	if zeros > 0 {
		text = append(text, make([]byte, zeros)...)
		copy(text[start+zeros:], text[start:])
		for i := range zeros {
			text[start+i] = '0'
		}
	}
	point := len(text) - scale
	text = append(text, 0)
	copy(text[point+1:], text[point:])
	text[point] = '.'
	return text
}
