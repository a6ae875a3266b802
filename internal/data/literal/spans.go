package literal

import (
	"math"

	"github.com/unnest/unnest/internal/data/swar"
)

// The functions of this file convert a column at a time. The caller lists where
// each number lies in its data as a span, and each span is replaced by the bits of
// the number's value. Whole words are loaded, so the data must have 64 bytes of
// capacity behind the last span.

// Span packs the place of a text that starts within the first 4 GiB of its data.
func Span(start, length int) uint64 { return uint64(start)<<32 | uint64(length) }

// SpanText returns the text of a [Span].
func SpanText(data []byte, span uint64) []byte {
	start, length := span>>32, span&math.MaxUint32
	return data[start : start+length]
}

// Int64s is [Int64] for each span.
func Int64s(data []byte, spans []uint64) { convert(data, spans, shortInts, anyInts) }

// Float64s is [Float64] for each span.
func Float64s(data []byte, spans []uint64) { convert(data, spans, shortFloats, anyFloats) }

// Float64sTelling is [Float64s], and tells of some stretches of spans before it converts
// them. All the others have only digits, a point and a sign, and at most 16 characters.
func Float64sTelling(data []byte, spans []uint64, tell func(from, to int)) {
	convert(data, spans, shortFloats, func(data []byte, stretch []uint64) {
		from := cap(spans) - cap(stretch)
		tell(from, from+len(stretch))
		anyFloats(data, stretch)
	})
}

// convert uses the vector form for as long as the numbers are short. Long numbers
// tend to come together, so after one the portable form takes a stretch.
func convert(data []byte, spans []uint64, short func([]byte, []uint64) int, portable func([]byte, []uint64)) {
	const stretch = 32
	for len(spans) > 0 {
		done := short(data, spans)
		spans = spans[done:]
		if len(spans) == 0 {
			return
		}
		done = min(stretch, len(spans))
		portable(data, spans[:done])
		spans = spans[done:]
	}
}

// window is the start of a number and whatever follows it. Its fixed size spares
// each load a bounds check.
type window [48]byte

func (w *window) word(at uint) uint64 { return swar.Load(w[at&31:]) }

// cutSign returns the number at a span without its sign, which is 1 for minus.
func cutSign(data []byte, span uint64) (text *window, length, sign uint) {
	start := uint(span >> 32)
	sign = signOf(data[start])
	start += sign
	return (*window)(data[start : start+uint(len(window{}))]), uint(uint32(span)) - sign, sign
}

func anyInts(data []byte, spans []uint64) {
	for i, span := range spans {
		text, length, sign := cutSign(data, span)
		var value uint64
		switch {
		case length <= 8:
			value = firstDigits(text.word(0), length)
		case length <= 16:
			value = firstDigits(text.word(0), length-8)*1e8 + eightDigits(text.word(length-8))
		default:
			value = firstDigits(text.word(0), length-16)*1e16 +
				eightDigits(text.word(length-16))*1e8 +
				eightDigits(text.word(length-8))
		}
		spans[i] = signedInt(value, sign)
	}
}

func anyFloats(data []byte, spans []uint64) {
	for i := 0; i < len(spans); i++ {
		i += plainFloats(data, spans[i:])
		if i < len(spans) {
			spans[i] = math.Float64bits(Float64(SpanText(data, spans[i])))
		}
	}
}

// plainFloats converts spans for as long as they are only digits and a point, fit
// 64 bits, and have that point in their first word. It returns their count.
//
// A number of one, two or three words is read as an integer without its point,
// and then divided by a power of ten.
func plainFloats(data []byte, spans []uint64) int {
	for i, span := range spans {
		text, length, sign := cutSign(data, span)
		first := text.word(0)
		nonDigits := ^first & digitBits

		if length <= 8 {
			nonDigits &= firstBytes(length)
			several := nonDigits & (nonDigits - 1)
			letters := first >> 2 & nonDigits // Letters have bit 6, and a point has not.
			if several|letters != 0 {
				return i
			}
			throughPoint := nonDigits<<4 - min(nonDigits, 1) // It is empty without a point.
			digits := firstDigits(dropPoint(first, throughPoint), length)
			decimals := max(0, int(length)-1-swar.First(nonDigits))
			spans[i] = signedFloat(float64(int64(digits))/exactTens[decimals&15], sign)
			continue
		}

		point := uint(swar.First(nonDigits))
		if point == 8 || text[point&7] != '.' || length > 24 {
			return i
		}
		throughPoint := nonDigits&-nonDigits<<4 - 1
		first = dropPoint(first, throughPoint) | '0'
		digits := eightDigits(first)
		decimals := length - 1 - point
		second := text.word(8)

		if length <= 16 {
			if !allDigits(first & (second | ^firstBytes(length-8))) {
				return i
			}
			digits = digits*tens[(length-8)&15] + firstDigits(second, length-8)
			spans[i] = signedFloat(float64(int64(digits))/exactTens[decimals&15], sign)
			continue
		}

		tooLong := digits >= tens[(maxDigits+8-length)&15]
		if tooLong || !allDigits(first&second&text.word(length-8)) {
			return i
		}
		digits = digits*1e8 + eightDigits(second)
		digits = digits*tens[(length-16)&15] + firstDigits(text.word(16), length-16)
		// A plain division would do for some, but that branch could not be predicted.
		spans[i] = signedFloat(longQuotient(digits, decimals), sign)
	}
	return len(spans)
}

// dropPoint moves the digits before a point onto it, which leaves a zero byte in
// front. throughPoint is a mask of those digits and the point.
func dropPoint(word, throughPoint uint64) uint64 { return word&^throughPoint | word<<8&throughPoint }
