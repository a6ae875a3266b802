package value

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
	"strconv"

	"github.com/unnest/unnest/internal/data/literal"
	"github.com/unnest/unnest/internal/data/mark"
	"github.com/unnest/unnest/table"
)

// Decimal is the type of a decimal number. A negative scale stands for zeros
// after the stored digits.
type Decimal struct{ Precision, Scale int }

const (
	// maxMarkedDigits is the highest precision that a mark can state.
	maxMarkedDigits = 99
	// maxDigits keeps a corrupt scale from making each number a flood of zeros.
	maxDigits = 100 * maxMarkedDigits
)

// Check refuses a type that no number has.
func (d Decimal) Check() error {
	if d.Precision < 1 || max(d.Precision, d.Scale, -d.Scale) > maxDigits {
		return fmt.Errorf("invalid type decimal(%d,%d)", d.Precision, d.Scale)
	}
	return nil
}

// AppendInt appends the decimal whose digits are those of unscaled.
func (d Decimal) AppendInt(dst []byte, unscaled int64) []byte {
	var digits [20]byte
	return d.appendDigits(dst, strconv.AppendInt(digits[:0], unscaled, 10))
}

// AppendBytes takes the digits from a big-endian integer in two's complement.
func (d Decimal) AppendBytes(dst, unscaled []byte) []byte {
	// Most values fit in an int64, however many bytes their type has.
	n, fits := Narrow(unscaled)
	if !fits {
		return d.appendDigits(dst, signedBig(unscaled).Append(nil, 10))
	}
	return d.AppendInt(dst, n)
}

// Narrow returns a big-endian integer in two's complement, if an int64 holds it.
func Narrow(bigEndian []byte) (n int64, fits bool) {
	if isNegative(bigEndian) {
		n = -1
	}
	for _, b := range bigEndian {
		hasRoom := n == n<<8>>8 // The top byte only repeats the sign.
		if !hasRoom {
			return 0, false
		}
		n = n<<8 | int64(b)
	}
	return n, true
}

// Word returns what an int64 with the digits of such a decimal stands for.
func (d Decimal) Word() Word {
	if d.Precision < 1 || d.Scale < 0 || d.Scale > d.Precision || d.Precision > table.MaxPrecision {
		return Word{}
	}
	return Word{Type: table.Type{Kind: table.Decimal, Precision: d.Precision, Scale: d.Scale}}
}

func isNegative(bigEndian []byte) bool { return len(bigEndian) > 0 && bigEndian[0] >= 0x80 }

// signedBig reads a big-endian integer in two's complement.
func signedBig(bigEndian []byte) *big.Int {
	n := new(big.Int).SetBytes(bigEndian)
	if isNegative(bigEndian) {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bigEndian))))
	}
	return n
}

// AppendWords takes the digits from 64-bit words, the highest first.
func (d Decimal) AppendWords(dst []byte, words ...uint64) []byte {
	unscaled := make([]byte, 0, 32)
	for _, word := range words {
		unscaled = binary.BigEndian.AppendUint64(unscaled, word)
	}
	return d.AppendBytes(dst, unscaled)
}

// appendDigits appends the mark, and the digits with the point in its place.
func (d Decimal) appendDigits(dst, digits []byte) []byte {
	scale, zerosAfter := max(d.Scale, 0), max(-d.Scale, 0)
	precision := max(d.Precision+zerosAfter, scale)
	if precision <= maxMarkedDigits {
		dst = mark.AppendDecimal(dst, precision, scale)
	}
	if digits[0] == '-' {
		dst = append(dst, '-')
		digits = digits[1:]
	}
	start := len(dst)
	dst = append(dst, digits...)
	if digits[0] != '0' { // JSON allows no "000".
		dst = append(dst, bytes.Repeat([]byte("0"), zerosAfter)...)
	}
	return literal.PlacePoint(dst, start, scale)
}
